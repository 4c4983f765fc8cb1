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

# build_parts KERNEL FOLDER...: the product, the software HCA, and the modules and
# programs of these folders. Kbuild also gets the array kbuild_args.
build_parts() {
	local parts='core umad sim tests/lib' folder

	# This part changes ib_core, which other runs may be using.
	[ "$1" != debug ] || parts+=" kunit"
	parts=${PARTS:-$parts}
	for folder in "${@:2}"; do
		[[ ! -f $TOP/$folder/Kbuild || " $parts " == *" $folder "* ]] || parts+=" $folder"
	done
	PARTS=$parts "$TOP/scripts/build-for" "$1" -s "${kbuild_args[@]}" || return
	for folder in "${@:2}"; do
		[ ! -d "$TOP/$folder/programs" ] || build_program "$folder/programs" || return
	done
}

# build_program FOLDER [MAKE-ARG...]
build_program() {
	flock "$BUILD/bin" make -s --no-print-directory -C "$TOP/$1" O="$BUILD/bin" "${@:2}"
}

# relay_guest KERNEL OUT-DIR ARG...: scripts/guest, whose TAP becomes part of ours.
relay_guest() {
	local status=0

	mkdir -p "$2"
	"$TOP/scripts/guest" "$@" >"$2/guest.tap" 2>&1 || status=$?
	relay_tap "$2/guest.tap"
	check "the guest ends well, and its kernel never complains" test $status -eq 0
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
