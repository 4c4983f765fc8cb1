# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# "make" as an administrator runs it, in a copy of the checkout, and what stops it.

set -o pipefail
# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

KERNEL=$CACHE/kernels/6.1
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

set_up() {
	"$TOP/scripts/setup-kernel" 6.1 || return
	release=$(<"$KERNEL/release")
	mkdir "$WORK"/{madcore,linux} && cd "$WORK/madcore" &&
		tar -cC "$TOP" --exclude=.git --exclude=./build . | tar -x &&
		cp -a "$KERNEL/source/." ../linux || return

	# Headers that the tests may edit.
	cp -a "$KERNEL/build/" ../headers &&
		ln -sfn "$(realpath "$KERNEL/build/scripts")" ../headers/scripts &&
		ln -sfn "$(realpath "$KERNEL/build/tools")" ../headers/tools
}

# shellcheck disable=SC2120 # most calls come through check
build() {
	env -u BUILD -u PARTS -u KVER -u MAKEFLAGS make KDIR=../headers KSRC=../linux "$@"
}

# edited FILE SED-SCRIPT COMMAND...: with FILE changed for the while, time stamp apart.
edited() {
	local status=0

	cp -p "$1" "$WORK/original" && sed -i -E "$2" "$1" && ! cmp -s "$1" "$WORK/original" || return
	"${@:3}" || status=$?
	cp -p "$WORK/original" "$1"
	return "$status"
}

modules_are_there() {
	prints '^madcore' modinfo -F version "build/$release/ib_core.ko" &&
		prints "^$release " modinfo -F vermagic "build/$release/ib_madsim.ko"
}

no_stock_mad_code() {
	prints ' mad_receive$' nm "build/$release/ib_core.ko" &&
		prints_times 0 ' (ib_mad_recv_done|smi_handle_dr_smp_send|ib_send_rmpp_mad)$' \
			nm "build/$release/ib_core.ko"
}

one_edit_compiles_one_file() {
	touch rmpp/sender.c && prints_times 1 'CC \[M\].*[^d]\.o$' build
}

stops_at_a_crc() {
	complains 'ib_post_send_mad: the kernel has 0x00000000' build &&
		[ ! -e "build/$release/ib_core.ko" ]
}

other_host_is_refused() {
	local target

	echo ID=rocky >../os-release
	for target in demo test; do
		OS_RELEASE=../os-release complains 'need Debian 12 or 13' build "$target" || return
	done
}

rhel_source_is_refused() {
	local status=0

	printf '%s\n' 'RHEL_MAJOR = 9' 'RHEL_RELEASE = 570.1' >../linux/Makefile.rhelver
	complains 'is Linux 6.1.* el9-570.1, but' build || status=$?
	rm ../linux/Makefile.rhelver
	return "$status"
}

probes_are_kept() {
	touch ../before && build modules && [ ! "build/$release/tree-probes/log" -nt ../before ] &&
		prints HAVE_PORT_U32 cat "build/$release/tree/include/madcore/probed.h"
}

require "a copy of the checkout, headers and a source tree are ready" set_up

check "missing headers: says what to install" \
	complains 'Install linux-headers-6.1.0-none' build KDIR= KVER=6.1.0-none
check "headers of another release are refused" \
	complains "are for $release, not for 6.1.0-other" build KVER=6.1.0-other
check "an untested series is refused before its headers are asked for" \
	complains 'Linux 6.6.0-none is not supported' build KDIR= KVER=6.6.0-none
check "so is an untested minor release of RHEL" \
	complains 'is not supported' build KDIR= KVER=5.14.0-611.5.1.el9_7.x86_64
check "a tested one is told its own package" \
	complains 'Install kernel-devel-5.14' build KDIR= KVER=5.14.0-570.12.1.el9_6.x86_64
check "opting in goes on to the headers" \
	complains 'Install linux-headers-6.6.0' build KDIR= KVER=6.6.0-none UNTESTED_KERNEL=yes
check "another word for it is refused" complains 'must be yes or no' build UNTESTED_KERNEL=1
check "headers of an untested series are refused" \
	edited ../headers/.config 's|^(# Linux/x86) 6\.1\.|\1 6.6.|' complains 'is not supported' build
check "on another distribution, the demo and the tests say so at once" other_host_is_refused
check "a kernel with RDMA built in is refused" \
	edited ../headers/.config 's/^(CONFIG_INFINIBAND)=m/\1=y/' \
	complains 'no ib_core module to replace' build
check "missing source: says what to install" \
	complains 'Install linux-source-6.1' build KSRC=/nonexistent.tar.xz
check "a file that is no tarball is refused" complains 'not a Linux source' build KSRC=Makefile
check "a folder that is no source tree is refused" complains 'not a Linux source' build KSRC=mad
check "source of another version: names both" \
	edited ../linux/Makefile 's/^SUBLEVEL = .*/SUBLEVEL = 1/' \
	complains "is Linux 6.1.1, but $release is Linux 6.1" build

check "source of a RHEL kernel is not taken for another's" rhel_source_is_refused

vital "make builds from a source tree" build
check "the modules are in build/<release>" modules_are_there
check "ib_core has our MAD layer and not the stock one" no_stock_mad_code
check "one edit compiles one file" one_edit_compiles_one_file
check "the probes are not run again" probes_are_kept
check "a CRC that differs stops the build and leaves no module" \
	edited ../headers/Module.symvers 's/^0x[0-9a-f]+(\tib_post_send_mad\t)/0x00000000\1/' \
	stops_at_a_crc
check "an export that we lack stops the build" \
	edited ../headers/Module.symvers 's/\tib_modify_mad\t/\tib_future_mad\t/' \
	complains 'ib_future_mad: .*we have none' build
done_testing
