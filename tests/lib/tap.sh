# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP output for test scripts, on the host or in the guest.

tap_count=0
tap_failures=0

# note [TEXT]: TEXT or standard input, as a comment.
# shellcheck disable=SC2120
note() {
	local line

	if [ $# -gt 0 ]; then
		note <<<"$*"
		return
	fi
	while IFS= read -r line || [ -n "$line" ]; do
		echo "# $line"
	done
}

pass() {
	echo "ok $((++tap_count)) - $1"
}

fail() {
	echo "not ok $((++tap_count)) - $1"
	((++tap_failures))
}

# check NAME COMMAND...: passes if COMMAND succeeds; else shows its output.
check() {
	succeeds_or_fails "$@" && pass "$1"
}

# require NAME COMMAND...: a step of the set-up. It is no test, and shows only if it fails.
require() {
	succeeds_or_fails "$@" || bail_out "$1"
}

# vital NAME COMMAND...: a check without which the rest would mean nothing.
vital() {
	check "$@" || bail_out "$1"
}

# COMMAND runs in this shell, so it may set variables. An emulated guest is slow to
# start a process, so this starts none of its own.
succeeds_or_fails() {
	local tap_log=${OUT:-/tmp}/.check-$BASHPID-${#FUNCNAME[@]} tap_status=0

	"${@:2}" >"$tap_log" 2>&1 || tap_status=$?
	if [ $tap_status -ne 0 ]; then
		fail "$1"
		tail -n 40 "$tap_log" | note
	fi
	return $tap_status
}

bail_out() {
	echo "Bail out! $1"
	exit 1
}

# wanted NAME...: whether to run the part that has these names. ONLY, if set, is a regular
# expression that must match the whole of one. tests/run fails if it matches no part.
wanted() {
	local name

	[ -n "${ONLY-}" ] || return 0
	for name; do
		[[ $name =~ ^($ONLY)$ ]] || continue
		echo "# Chosen: $1"
		return 0
	done
	return 1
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
