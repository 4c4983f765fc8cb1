# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Judging a command by its output, on the host or in the guest.

# prints PATTERN COMMAND...: COMMAND succeeds, and a line of its output matches.
prints() {
	local output status=0

	output=$("${@:2}" 2>&1) || status=$?
	echo "$output"
	[ $status -eq 0 ] && grep -aqE -- "$1" <<<"$output"
}

# complains PATTERN COMMAND...: COMMAND fails, and a line of its output matches.
complains() {
	local output status=0

	output=$("${@:2}" 2>&1) || status=$?
	echo "$output"
	[ $status -ne 0 ] && grep -aqE -- "$1" <<<"$output"
}

# prints_times COUNT PATTERN COMMAND...
prints_times() {
	local output count

	output=$("${@:3}") || return
	count=$(grep -acE -- "$2" <<<"$output")
	echo "$count lines match '$2'; expected $1"
	[ "$count" -eq "$1" ]
}
