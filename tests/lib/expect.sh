# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Judging a command by its output, on the host or in the guest.

# has_line PATTERN TEXT: as grep -E, which takes an emulated guest longer to start than to run.
has_line() {
	local lines line

	mapfile -t lines <<<"$2"
	for line in "${lines[@]}"; do
		[[ ! $line =~ $1 ]] || return 0
	done
	return 1
}

# prints PATTERN COMMAND...: COMMAND succeeds, and a line of its output matches.
prints() {
	local output status=0

	output=$("${@:2}" 2>&1) || status=$?
	echo "$output"
	[ $status -eq 0 ] && has_line "$1" "$output"
}

# gives EXPECTED COMMAND...: as its whole output.
gives() {
	local output

	output=$("${@:2}") || return
	diff <(echo "$1") <(echo "$output")
}

# complains PATTERN COMMAND...: COMMAND fails, and a line of its output matches.
complains() {
	local output status=0

	output=$("${@:2}" 2>&1) || status=$?
	echo "$output"
	[ $status -ne 0 ] && has_line "$1" "$output"
}

# prints_times COUNT PATTERN COMMAND...
prints_times() {
	local output count

	output=$("${@:3}") || return
	count=$(grep -acE -- "$2" <<<"$output")
	echo "$count lines match '$2'; expected $1"
	[ "$count" -eq "$1" ]
}
