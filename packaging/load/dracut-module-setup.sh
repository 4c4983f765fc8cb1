#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Put madcore's modules into the initramfs, beside the stock ones.

# shellcheck disable=SC2154 # from dracut
install() {
	local file

	inst_script /usr/libexec/madcore/load-module
	inst_simple /usr/lib/modprobe.d/zz-madcore.conf
	inst_multiple insmod modprobe
	for file in "$dracutsysrootdir/lib/modules/$kernel/madcore"/*.module; do
		[ ! -f "$file" ] || inst_simple "${file#"$dracutsysrootdir"}"
	done
}
