# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# Gives each of TARGETS its INPUTS.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh
# shellcheck source=tests/fuzz/libfuzzer.sh
. /madcore/tests/fuzz/libfuzzer.sh

# Inputs that the layer turned away at the door would pass too, so these must move.
DEEP_COUNTERS='sent received filter_tested redirect_followed'

load_all() {
	load_ours fuzz_blocks && load_core recv_queue_size=64 && load_umad && load_ours ib_madsim &&
		load_ours fuzz_wire
}

went_deep() {
	local name

	for name in $DEEP_COUNTERS; do
		grep -aq "^counters:.* $name " /out/*/log || ! echo "$name never moved" || return
	done
}

require "the modules load" load_all
for target in $TARGETS; do
	FUZZ_TARGET=$target fuzz /out "$target" "$INPUTS" fuzz-driver -max_len=8192 -rss_limit_mb=0
	check "$target: the kernel's coverage guided it" grep -aq '^blocks: [1-9]' "/out/$target/log"
done
[[ $TARGETS != *wire* ]] || check "the inputs got past the first checks" went_deep
finish
