# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP output for test scripts, on the host or in the guest.

tap_count=0
tap_failures=0

# note [TEXT]: TEXT or standard input, as a comment.
# shellcheck disable=SC2120
note() {
	if [ $# -gt 0 ]; then
		echo "$*"
	else
		cat
	fi | sed 's/^/# /'
}

pass() {
	echo "ok $((++tap_count)) - $1"
}

fail() {
	echo "not ok $((++tap_count)) - $1"
	((++tap_failures))
}

# check NAME COMMAND...: passes if COMMAND succeeds; else shows its output.
# COMMAND runs in this shell, so it may set variables.
check() {
	local name=$1 log status=0

	shift
	log=$(mktemp)
	"$@" >"$log" 2>&1 || status=$?
	if [ $status -eq 0 ]; then
		pass "$name"
	else
		fail "$name"
		tail -n 40 "$log" | note
	fi
	rm -f "$log"
	return $status
}

# require NAME COMMAND...: a check without which the rest would mean nothing.
require() {
	check "$@" && return
	echo "Bail out! $1"
	exit 1
}

# relay_tap FILE: adopt the results of another TAP producer, such as a test
# module. Its plan must agree with them.
relay_tap() {
	local line planned=none first=$tap_count

	while IFS= read -r line; do
		if [[ $line =~ ^(not )?ok\ [0-9]+\ (- )?(.*)$ ]]; then
			if [ -z "${BASH_REMATCH[1]}" ]; then
				pass "${BASH_REMATCH[3]}"
			else
				fail "${BASH_REMATCH[3]}"
			fi
		elif [[ $line =~ ^1\.\.([0-9]+) ]]; then
			planned=${BASH_REMATCH[1]}
		else
			echo "# ${line#\# }"
		fi
	done <"$1"
	[ "$planned" = $((tap_count - first)) ] ||
		fail "$((tap_count - first)) results came, but the plan was $planned"
}

done_testing() {
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}
