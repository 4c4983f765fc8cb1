# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The MTU table against OpenSM, with and without its quirk and our narrowing.

narrowed_count() {
	awk -v hca="madsim$1" '$1 == hca && $4 == "path_narrowed" { sum += $5; found = 1 }
		END { print sum; exit !found }' /sys/kernel/debug/madcore/counters
}

# port_gets COLUMN N: for its own paths. Only narrowing gives "tavor", and is counted.
port_gets() {
	local before after

	before=$(narrowed_count "$2") && answers_every_way "$1" "$2" "${NAMES[$2]}" far &&
		after=$(narrowed_count "$2") || return
	echo "path_narrowed went from $before to $after"
	if [ "$1" = tavor ]; then
		((after > before))
	else
		((after == before))
	fi
}

# expect SETTING TAVORS-COLUMN ORDINARY-COLUMN
expect() {
	require "mad_tavor can be set to $1" set_tavor "$1"
	check "$sm, $1: a Tavor port gets the column '$2'" port_gets "$2" "$TAVOR"
	check "$sm, $1: an ordinary port gets the column '$3'" port_gets "$3" "$ORDINARY"
}

# check_opensm COLUMN: what this OpenSM answers by itself where there is a Tavor.
check_opensm() {
	expect off "$1" opensm
	expect on tavor tavor
	expect auto tavor opensm
	check "$sm: a Tavor at the far end is left to the SA" \
		answers "$1" get "$ORDINARY" ordinary far-tavor
	check "$sm: a Tavor's query about other ports is left alone" \
		answers_every_way opensm "$TAVOR" ordinary far
}

# answers_are_allowed BITS FIRST-CODE LAST-CODE: under each selector. Some have no path.
answers_are_allowed() {
	local queries=() query selector code

	for selector in 0 1 2 3; do
		for ((code = $2; code <= $3; code++)); do
			printf -v query '%s:%x' "$1" $((selector << 6 | code))
			queries+=("$query")
		done
	done
	diff <(ask get "$ORDINARY" ordinary far "${queries[@]}" | sort -u) - <<<$'4\nnone'
}

ports_have_their_own_setting() {
	madctl set "madsim$TAVOR/1" tavor off && madctl set "madsim$ORDINARY/1" tavor on &&
		port_gets opensm "$TAVOR" && port_gets tavor "$ORDINARY" &&
		madctl set "madsim$TAVOR/1" tavor inherit && madctl set "madsim$ORDINARY/1" tavor inherit &&
		port_gets tavor "$TAVOR" && port_gets opensm "$ORDINARY"
}

sm="OpenSM with quirks"
require "$sm brings the fabric up" restart_sm TRUE
check_opensm quirk

sm=OpenSM
require "$sm brings the fabric up" restart_sm FALSE
check_opensm opensm
check "a port's own setting goes before the parameter" ports_have_their_own_setting
check "OpenSM's answers to rate selectors are allowed" answers_are_allowed c 2 22
check "OpenSM's answers to lifetime selectors are allowed" answers_are_allowed 30 29 33
