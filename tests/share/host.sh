# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# libmadcore as a user gets it: installed, found by pkg-config, and documented.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

prefix=$OUT/prefix
library=$prefix/lib/libmadcore.so

exported() {
	nm -D --defined-only "$library" | awk '$2 == "T" { print $3 }' | sort
}

exports_what_it_declares() {
	diff <(sed -nE 's/^[a-z].*[ *](madcore_[a-z_]+)\(.*[,;]$/\1/p' "$prefix/include/madcore.h" | sort) \
		<(exported | sed -n 's/@@MADCORE_.*//p')
}

documents_what_it_exports() {
	local name

	exported | grep . || return
	for name in $(exported); do
		grep "^[a-z_, ]*${name%%@*}.* \\\\-" "$prefix/share/man/man3/${name%%@*}.3" || return
	done
}

sample_builds() {
	local flags

	read -r -a flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs libmadcore libibumad)
	cc -o "$OUT/server" "$TOP"/samples/service-records/{server,store,common}.c "${flags[@]}"
}

require "the host has the tools" "$TOP/scripts/setup-host" guest
vital "libmadcore installs" make -C "$TOP/tools/libmadcore" O="$OUT/objects" PREFIX="$prefix" install
check "it has a soname" prints 'SONAME.*\[libmadcore\.so\.0\]' readelf -d "$library"
check "it exports its header's functions with versions, and nothing else" exports_what_it_declares
check "each has a manual page" documents_what_it_exports
check "the sample builds against it through pkg-config" sample_builds
check "and rejects a bad limit" complains 'RECORDS must be' env LD_LIBRARY_PATH="$prefix/lib" "$OUT/server" -n -1
done_testing
