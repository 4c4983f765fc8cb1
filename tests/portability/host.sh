# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Our objects of ib_core and ib_umad, compiled for TARGET, a kernel architecture,
# by the compiler of TRIPLET. They are neither linked nor run.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"
# shellcheck source=scripts/debian.sh
. "$TOP/scripts/debian.sh"

CROSS=$CACHE/kernels/cross
SOURCE=$CACHE/kernels/6.12/source
CONFIG=$TOP/tests/portability/kernel.config
TREE=$BUILD/portability/$TARGET
KBUILD=(make -s -j "$(nproc)" ARCH="$TARGET" CROSS_COMPILE="$TRIPLET-" CC="$TRIPLET-gcc-12")
export PATH=$CROSS/$TRIPLET/usr/bin:$PATH LD_LIBRARY_PATH=$CROSS/$TRIPLET/usr/lib/x86_64-linux-gnu

# Not installed, because apt would remove a user's gcc-multilib to make room.
unpack_compiler() {
	(flock 9 && debian_update bookworm && debian_unpack "$1" {gcc-12,cpp-12,binutils}-"$TRIPLET") 9>"$CROSS/apt.lock"
}

prepare_kernel() {
	local make=("${KBUILD[@]}" -C "$SOURCE" O="$1")

	"${make[@]}" KCONFIG_ALLCONFIG="$CONFIG" allnoconfig &&
		! grep '^CONFIG_' "$CONFIG" | grep -vxF -f "$1/.config" &&
		"${make[@]}" modules_prepare
}

# In a subshell, since cached() relies on the failure of its command being fatal.
set_up() (
	local recipe

	fatal() { "$@" || exit; }
	"$TOP/scripts/setup-host" debug-kernel && "$TOP/scripts/setup-kernel" 6.12 || exit
	recipe=$(<"$CACHE/kernels/6.12/release")
	cached "$CROSS/$TRIPLET" "$(declare -f unpack_compiler)" fatal unpack_compiler
	cached "$CROSS/$TARGET" "$recipe $(cat "$CONFIG" && declare -f prepare_kernel)" fatal prepare_kernel
)

# product_files FIND-TEST...
product_files() {
	(cd "$TOP" && find . \( -name .git -o -path ./build -o -samefile "$BUILD" \) -prune -o \
		\( "$@" \) -printf '%P\n') | grep -vE "^($(tr ' ' '|' <<<"${NOT_PRODUCT[*]}")|scripts)/"
}

compile() {
	local file

	mkdir -p "$TREE"
	find "$TREE" -type l -delete
	# The core's private headers, less those of the MAD layer.
	mkdir -p "$TREE/stock" && ln -s "$SOURCE"/drivers/infiniband/core/{Makefile,*.h} "$TREE/stock" &&
		rm "$TREE"/stock/{mad_*,agent,smi,opa_smi}.h || return
	for file in $(product_files -name '*.[ch]' -o -name Kbuild); do
		mkdir -p "$(dirname "$TREE/$file")" && ln -s "$TOP/$file" "$TREE/$file" || return
	done
	"$TOP/scripts/probe-kernel" "$TREE" "$CROSS/$TARGET" "$SOURCE/drivers/infiniband/core" \
		"${KBUILD[@]:1}" || return
	"${KBUILD[@]}" -k -C "$CROSS/$TARGET" M="$TREE" MADCORE_PARTS='core umad' KCFLAGS=-Werror \
		"${objects[@]}"
}

unset MAKEFLAGS MFLAGS MAKELEVEL
mapfile -t objects < <(product_files -name '*.c' | sed 's/c$/o/')

require "Linux 6.12 is prepared for $TARGET" set_up
check "our ${#objects[@]} objects compile without a warning" compile
done_testing
