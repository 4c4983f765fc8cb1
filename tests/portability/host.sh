# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Our objects of ib_core and ib_umad, compiled for TARGET, a kernel architecture,
# by the compiler of TRIPLET. They are neither linked nor run.

# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../host-lib.sh"
# shellcheck source=scripts/debian.sh
. "$TOP/scripts/debian.sh"

CROSS=$CACHE/kernels/cross
CONFIG=$TOP/tests/portability/kernel.config
TREE=$BUILD/portability/$TARGET
KBUILD=(make -s -j "$(nproc)" ARCH="$TARGET" CROSS_COMPILE="$TRIPLET-" CC="$TRIPLET-gcc-12")
export PATH=$CROSS/$TRIPLET/usr/bin:$PATH LD_LIBRARY_PATH=$CROSS/$TRIPLET/usr/lib/x86_64-linux-gnu

# Not installed, because apt would remove a user's gcc-multilib to make room.
unpack_compiler() {
	(flock 9 && debian_update && debian_unpack "$1" {gcc-12,cpp-12,binutils}-"$TRIPLET") 9>"$CROSS/apt.lock"
}

# What modules_prepare reads, and the core's private headers less those of the MAD layer.
unpack_source() {
	tar -xf "$CACHE/kernels/6.12/source" -C "$1" --strip-components=1 --wildcards \
		--exclude='*/core/'{mad,agent,smi,opa_smi,user_mad}'*' '*/Kconfig*' \
		--no-wildcards-match-slash '*/'{Makefile,Kbuild,include,scripts,kernel,lib} \
		'*/arch/'{arm,arm64,s390} '*/tools/'{include,arch} '*/drivers/infiniband/core'
}

prepare_kernel() {
	local make=("${KBUILD[@]}" -C "$CROSS/source" O="$1")

	"${make[@]}" KCONFIG_ALLCONFIG="$CONFIG" allnoconfig &&
		! grep '^CONFIG_' "$CONFIG" | grep -vxF -f "$1/.config" &&
		"${make[@]}" modules_prepare
}

# In a subshell, since cached() relies on the failure of its command being fatal.
set_up() (
	local recipe

	fatal() { "$@" || exit; }
	"$TOP/scripts/setup-host" debug-kernel && "$TOP/scripts/setup-kernel" 6.12 || exit
	recipe=$(cat "$CACHE/kernels/6.12/release" && declare -f unpack_source)
	cached "$CROSS/$TRIPLET" "$(declare -f unpack_compiler)" fatal unpack_compiler
	cached "$CROSS/source" "$recipe" fatal unpack_source
	cached "$CROSS/$TARGET" "$recipe $(cat "$CONFIG" && declare -f prepare_kernel)" fatal prepare_kernel
)

# product_files FIND-TEST...
product_files() {
	(cd "$TOP" && find . \( -name .git -o -path ./build -o -samefile "$BUILD" \) -prune -o \
		\( "$@" \) -printf '%P\n') | grep -vE "^($(tr ' ' '|' <<<"${NOT_PRODUCT[*]}"))/"
}

compile() {
	local file

	mkdir -p "$TREE"
	find "$TREE" -type l -delete
	ln -s "$CROSS/source/drivers/infiniband/core" "$TREE/stock"
	for file in $(product_files -name '*.[ch]' -o -name Kbuild); do
		mkdir -p "$(dirname "$TREE/$file")" && ln -s "$TOP/$file" "$TREE/$file" || return
	done
	"${KBUILD[@]}" -k -C "$CROSS/$TARGET" M="$TREE" MADCORE_PARTS='core umad' KCFLAGS=-Werror \
		"${objects[@]}"
}

all_are_for() {
	[ "$(cd "$TREE" && "$TRIPLET-objdump" -f "${objects[@]}" | grep -c "file format $1$")" -eq ${#objects[@]} ]
}

unset MAKEFLAGS MFLAGS MAKELEVEL
mapfile -t objects < <(product_files -name '*.c' | sed 's/c$/o/')

require "Linux 6.12 is prepared for $TARGET" set_up
require "our ${#objects[@]} objects compile without a warning" compile
check "all are $FORMAT" all_are_for "$FORMAT"
done_testing
