# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For scripts on the host that prepare something and then start guests of their own.

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"
# shellcheck source=tests/lib/tap.sh
. "$TOP/tests/lib/tap.sh"
# shellcheck source=tests/lib/expect.sh
. "$TOP/tests/lib/expect.sh"

# The folders whose C files are not the product's kernel code.
NOT_PRODUCT=(stock sim kunit tests samples tools)
kbuild_args=()
MAX_BOOTS=3

# build_parts KERNEL FOLDER...: the product, the software HCA, and the modules and
# programs of these folders. Kbuild also gets the array kbuild_args.
build_parts() {
	local parts='core umad sim tests/lib' folder

	# This part changes ib_core, which other runs may be using.
	[ "$1" != debug ] || parts+=" kunit"
	parts=${PARTS:-$parts}
	for folder in "${@:2}"; do
		[[ " $parts " == *" $folder "* ]] || parts+=" $folder"
	done
	PARTS=$parts "$TOP/scripts/build-for" "$1" -s "${kbuild_args[@]}"
}

# build_program FOLDER [MAKE-ARG...]
build_program() {
	flock "$BUILD/bin" "$TOP/scripts/in-suite" bookworm \
		make -s --no-print-directory -C "$TOP/$1" O="$BUILD/bin" "${@:2}"
}

# boot_guest KERNEL OUT-DIR [VAR=value...] COMMAND...: scripts/guest, whose output comes
# when it has ended. A boot that the emulator spoilt does not count.
boot_guest() {
	local out=$2 boots status

	mkdir -p "$out"
	for ((boots = 1; ; boots++)); do
		status=0
		"$TOP/scripts/guest" "$@" >"$out/output" 2>&1 || status=$?
		if [ ! -f "$out/qemu-fault" ] || grep -aq '^not ok ' "$out/output" ||
		   [ $boots -eq $MAX_BOOTS ]; then
			break
		fi
		mv "$out/console.log" "$out.boot-$boots.log"
		echo "# $(<"$out/qemu-fault") and the run starts again; see $out.boot-$boots.log"
	done
	cat "$out/output"
	rm "$out/output"
	return $status
}

# relay_guest KERNEL OUT-DIR [VAR=value...] COMMAND...: boot_guest, whose TAP becomes
# part of ours. LABEL, if set, goes before the name of each test.
relay_guest() {
	local status=0

	mkdir -p "$2"
	boot_guest "$1" "$2" ${ONLY:+"ONLY=$ONLY"} "${@:3}" >"$2/guest.tap" || status=$?
	relay_tap <(sed -E "s/^(not )?ok [0-9]+ - /&${LABEL:+$LABEL: }/" "$2/guest.tap")
	check "${LABEL:+$LABEL: }the guest ends well, and its kernel never complains" test $status -eq 0
}

# For Kbuild's switches such as GCOV_PROFILE: y for an object of the product, else n.
only_for_product() {
	local others=("${NOT_PRODUCT[@]/#/\$(M)/}")

	echo "\$(if \$(filter ${others[*]/%//%} %.mod.o %.module-common.o,\$@),n,y)"
}

# switch_build NAME: from here on, build in $BUILD/NAME. It starts as a copy of the
# plain build for the debug kernel, so that only objects with new flags are compiled.
switch_build() {
	local release plain=$BUILD

	export BUILD=$plain/$1
	"$TOP/scripts/setup-kernel" debug || return
	release=$(<"$CACHE/kernels/debug/release")
	[ -d "$plain/$release" ] && [ ! -d "$BUILD/$release" ] || return 0

	mkdir -p "$BUILD"
	flock "$plain/$release/.lock" cp -a "$plain/$release" "$BUILD" || return
	find "$BUILD/$release" \( -name '*.mod' -o -name modules.order \) -delete
	find "$BUILD/$release" -name '.*.cmd' -exec sed -i "s|$plain/$release/|$BUILD/$release/|g" {} +
}
