# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# One target's run, on the host or in the guest.

# run_libfuzzer FOLDER INPUTS COMMAND...
run_libfuzzer() {
	mkdir -p "$1/corpus" || return
	(cd "$1" && "${@:3}" -seed="$SEED" -runs="$2" -reload=0 -len_control=0 -timeout=600 corpus >log 2>&1) &&
		grep -q '^Done [0-9]* runs' "$1/log" && return
	grep -av '^#' "$1/log" | cut -c 1-200 | head -n 40
	return 1
}

# fuzz FOLDER TARGET INPUTS COMMAND...: the corpus, the log and any finding are in FOLDER/TARGET.
fuzz() {
	check "$2: $3 inputs find nothing" run_libfuzzer "$1/$2" "${@:3}" &&
		grep -aE '^(#[0-9]+.DONE|Done|made:|blocks:|counters:)' "$1/$2/log" | note
}
