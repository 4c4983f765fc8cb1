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

logged_why() {
	prints "madcore: loading the stock $1" dmesg
}

takes_parameters() {
	unload_module ib_core && modprobe ib_core mad_max_redirects=7 &&
		prints '^7$' cat /sys/module/ib_core/parameters/mad_max_redirects
}

falls_back_from_a_parameter() {
	local status=0

	mkdir -p /run/modprobe.d &&
		echo 'options ib_core mad_tavor=sometimes recv_queue_size=1024' >/run/modprobe.d/test.conf || return
	modprobe_gives stock && prints '^1024$' cat /sys/module/ib_core/parameters/recv_queue_size ||
		status=$?
	rm /run/modprobe.d/test.conf
	return "$status"
}

falls_back_from_umad() {
	local ours status=0

	ours=/lib/modules/$(uname -r)/madcore/ib_umad.module
	unload_module ib_core && echo damaged >/tmp/damaged && busybox mount --bind /tmp/damaged "$ours" || return
	modprobe ib_umad && prints '^madcore$' core_in_use && prints '^stock$' umad_in_use &&
		logged_why 'ib_umad: ours did not load' || status=$?
	busybox umount "$ours"
	return "$status"
}

gives_way_to_a_vendor() {
	local folder status=0

	folder=/lib/modules/$(uname -r)/updates
	mkdir "$folder" && cp "$(modinfo -n ib_core)" "$folder" && depmod || return
	modprobe_gives stock && logged_why "ib_core: .*vendor's OFED" || status=$?
	rm -r "$folder" && depmod && return "$status"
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
	check "parameters reach our module" takes_parameters
	check "a parameter that ours refuses: both stock modules load" falls_back_from_a_parameter
	check "an ib_umad that is damaged: the stock one loads on our ib_core" falls_back_from_umad
	check "a vendor's ib_core that has come unnoticed is the one that loads" gives_way_to_a_vendor
}

stage_off() {
	check "madcore=off: the initramfs has loaded the stock ib_core" prints '^stock$' core_in_use
	check "madcore=off: the log says so" logged_why 'ib_core: .*madcore=off'
	check "madcore=off: the root loads both stock modules too" modprobe_gives stock
}

stage_self_test() {
	check "the self-test has failed" prints 'self-test failed: receive buffers' dmesg
	check "the initramfs has loaded the stock ib_core" prints '^stock$' core_in_use
	check "and its driver" test -d /sys/module/mlx5_ib
	# Symptom: layer stock, and the log has "loading the stock ib_core"
	check "the log says why" logged_why 'ib_core: ours did not load'
	check "the root loads both stock modules too" modprobe_gives stock
}

stage_not_enrolled() {
	require "Secure Boot is on" secure_boot_is_on
	check "modules installed before Secure Boot: the stock ones load" modprobe_gives stock
	check "the log says why" logged_why 'ib_core: ours did not load: Key was rejected'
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
