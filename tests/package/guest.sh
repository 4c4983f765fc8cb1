# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Usage: guest.sh STAGE
#
# The booted root. But for the software HCA, everything comes from installed files.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

# loaded madcore|stock
loaded() {
	prints "^$1$" core_in_use && prints "^$1$" umad_in_use
}

modprobe_gives() {
	unload_module ib_core && modprobe mlx5_ib && modprobe ib_umad && loaded "$1"
}

# The OpenSM that fabric_up started serves the other HCA, on modules that were never reloaded.
still_serves() {
	loaded "$1" && ! fabric_has_ended sm0 &&
		prints SMINFO_MASTER sminfo -C madsim1 -t 10000 &&
		prints 'NodeRecord dump' saquery -C madsim1 -t 10000 "$(fabric_lid 0)"
}

bring_fabric_up() {
	fabric_use_fat_tree 8 && fabric_up 2
}

secure_boot_is_on() {
	prints 'Secure boot enabled' dmesg && prints '\[integrity\]' cat /sys/kernel/security/lockdown
}

stage_installed() {
	check "the initramfs has loaded our ib_core" prints '^madcore$' core_in_use
	vital "modprobe mlx5_ib pulls in our ib_core from the root" modprobe_gives madcore
	vital "OpenSM brings the fabric up" bring_fabric_up
	check "the other HCA reaches the SM and the SA" still_serves madcore
	check "madctl status shows the ports" prints madsim1 /usr/sbin/madctl status
	check "madctl agent shows OpenSM" prints opensm /usr/sbin/madctl agent
	require "the fabric stops" fabric_stop
}

stage_not_enrolled() {
	require "Secure Boot is on" secure_boot_is_on
	check "modprobe does not fall back from modules installed before Secure Boot" \
		complains 'Key was rejected' modprobe mlx5_ib
	check "a key that is not enrolled: says how to enrol it" \
		complains 'mokutil --import /var/lib/dkms/mok.pub' madcore-modules sync
	check "a key that is not enrolled: both stock modules load" modprobe_gives stock
}

stage_enrolled() {
	require "Secure Boot is on" secure_boot_is_on
	require "the stock modules load" modprobe_gives stock
	vital "OpenSM brings the fabric up on them" bring_fabric_up
	check "an enrolled key: the modules are installed" prints 'gets madcore' madcore-modules sync
	check "installing leaves the running stack alone" still_serves stock
	require "the fabric stops" fabric_stop
	vital "an enrolled key: our modules load under Secure Boot" modprobe_gives madcore
	vital "OpenSM brings the fabric up on ours" bring_fabric_up
	check "madcore-dkms is removed from the running host" dpkg --remove madcore-dkms
	check "removing leaves the running stack alone" still_serves madcore
	require "the fabric stops" fabric_stop
	check "the next modprobe gives the stock modules" modprobe_gives stock
}

stage_removed() {
	check "the initramfs has loaded the stock ib_core" prints '^stock$' core_in_use
	vital "modprobe mlx5_ib pulls in the stock ib_core from the root" modprobe_gives stock
	vital "OpenSM brings the fabric up on stock again" bring_fabric_up
	require "the fabric stops" fabric_stop
}

"stage_${1//-/_}"
finish
