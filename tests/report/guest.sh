# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# madcore-report on each of STEPS. The reports stay in /out.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

# report NAME STATUS COMMAND...: COMMAND writes /out/NAME, and nothing to standard error.
report() {
	local status=0

	"${@:3}" >"/out/$1" 2>/tmp/errors || status=$?
	echo "$(<"/out/$1")$(</tmp/errors)"
	echo "The status was $status; expected $2."
	[[ $status == "$2" && ! -s /tmp/errors ]]
}

# says NAME PATTERN...: each matches a line of that report.
says() {
	local text pattern

	text=$(<"/out/$1")
	for pattern in "${@:2}"; do
		has_line "$pattern" "$text" && continue
		printf '%s\nNo line matches: %s\n' "$text" "$pattern"
		return 1
	done
}

# lacks NAME GREP-ARG...
lacks() {
	grep -ai "${@:2}" "/out/$1"
	[[ $? -eq 1 && -s /out/$1 ]]
}

equal_part() {
	sed -n '/^== Equal/,/^== Varies/p' "/out/$1"
}

agree() {
	says "$1" '^== Equal' '^Result: ' && diff <(equal_part "$1") <(equal_part "$2")
}

# The device of the HCA that has no SM.
find_client() {
	local dir

	for dir in /sys/class/infiniband/*; do
		(($(<"$dir/ports/1/cap_mask") & 2)) || client=${dir##*/}
	done
	[ -n "$client" ]
}

for step in ${STEPS//,/ }; do
	wanted "$step" || continue
	# shellcheck source=/dev/null
	. "/madcore/tests/report/$step.sh"
done
finish
