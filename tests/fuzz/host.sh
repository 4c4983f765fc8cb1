# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Gives each parser HOST_INPUTS on the host, and each target in the guest
# GUEST_INPUTS, starting from SEED and from what earlier runs have left in OUT.
# TARGETS chooses some of either kind, apart by commas or spaces.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"
# shellcheck source=tests/fuzz/libfuzzer.sh
. "$TOP/tests/fuzz/libfuzzer.sh"

PARSERS='route rmpp notice path redirect'
IN_GUEST='wire umad netlink'

build_parsers() {
	local headers tree=$BUILD/parsers

	mkdir -p "$BUILD/bin" && "$TOP/scripts/setup-kernel" 6.12 &&
		headers=$(realpath "$CACHE/kernels/6.12/build") &&
		"$TOP/scripts/in-suite" bookworm "$TOP/scripts/probe-kernel" "$tree" "$headers" none &&
		make -s --no-print-directory -C "$TOP/tests/fuzz/parsers" O="$BUILD/bin" \
			KDIR="$headers" TREE="$tree"
}

build_driver() {
	local wrap=--wrap=__sanitizer_cov_trace_pc

	switch_build fuzz || return
	kbuild_args=(KCOV_INSTRUMENT="$(only_for_product)" CFLAGS_KCOV=-fsanitize-coverage=trace-pc
		     "LDFLAGS_ib_"{core,umad}".o=$wrap")
	PARTS='core umad sim tests/lib' build_parts debug tests/fuzz && build_program tests/fuzz/driver
}

parsers=() in_guest=()
TARGETS=${TARGETS:-$PARSERS $IN_GUEST}
for target in ${TARGETS//,/ }; do
	if [[ " $PARSERS " == *" $target "* ]]; then
		parsers+=("$target")
	elif [[ " $IN_GUEST " == *" $target "* ]]; then
		in_guest+=("$target")
	else
		die "there is no target '$target'" "There are: $PARSERS $IN_GUEST"
	fi
done

require "clang and libFuzzer are there" "$TOP/scripts/setup-host" guest fuzz
[ ${#parsers[@]} -eq 0 ] || require "the parsers build for the host" build_parsers
for target in "${parsers[@]}"; do
	fuzz "$OUT" "$target" "$HOST_INPUTS" "$BUILD/bin/fuzz-$target" -max_len=1100 -use_value_profile=1
done

if [ ${#in_guest[@]} -gt 0 ]; then
	require "the modules and the driver build" build_driver
	relay_guest debug "$OUT" APPEND=panic_on_warn=1 TIMEOUT=$((900 + GUEST_INPUTS)) SEED="$SEED" \
		TARGETS="${in_guest[*]}" INPUTS="$GUEST_INPUTS" \
		bash /madcore/tests/fuzz/guest.sh
fi
done_testing
