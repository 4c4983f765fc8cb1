# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the simulator cannot show, from a made-up sysfs, kernel log and tools.

MOCK=/tmp/mock
NAMED_BY_GUID=ibx0002c90300a1b2c3

# put FOLDER FILE=TEXT...
put() {
	local entry

	mkdir -p "$MOCK/$1" || return
	for entry in "${@:2}"; do
		echo "${entry#*=}" >"$MOCK/$1/${entry%%=*}"
	done
}

# tool NAME: its script is on standard input.
tool() {
	{ echo '#!/bin/bash' && cat; } >"$MOCK/bin/$1" && chmod +x "$MOCK/bin/$1"
}

make_host() {
	local active=('state=4: ACTIVE' link_layer=InfiniBand lid=0x5 sm_lid=0x1) n=0 device

	for device in mlx5_0 mlx5_1 $NAMED_BY_GUID; do
		put "class/infiniband/$device/ports/1" "${active[@]}" cap_mask=0x2651e848
		put "class/infiniband_mad/umad$n" "ibdev=$device" port=1
		put "class/infiniband_mad/issm$n" "ibdev=$device" port=1
		put dev/infiniband "umad$((n++))="
	done
	put class/infiniband/mlx5_0 hca_type=MT4123 fw_ver=20.39.1002 board_id=$'MT_0000000223\e[2J' \
		'node_desc=rack seven (top)'
	put class/infiniband/mlx5_0/device vendor=0x15b3 device=0x101b
	put class/infiniband/mlx5_0/ports/1/counters symbol_error=3
	ln -s ../../drivers/mlx5_core $MOCK/class/infiniband/mlx5_0/device/driver
	put class/infiniband/mlx5_1/device physfn=
	put class/infiniband/$NAMED_BY_GUID/ports/1 'state=1: DOWN'
	put class/infiniband/$NAMED_BY_GUID/ports/2 'state=4: ACTIVE' link_layer=Ethernet
	put module/ib_core && put module/ib_umad && put dev null= && put bin || return

	tool smpquery <<-'END'
		[ "$1" != -V ] || exit
		printf 'ibwarn: MAD completed with error status 0xc; \e[2J zebra 0x0002c90300a1b2c3\n' >&2
		exit 255
	END
	tool sminfo <<-'END'
		trap '' TERM
		echo 4 >/tmp/mock/class/infiniband/mlx5_0/ports/1/counters/symbol_error
		exec sleep 1000
	END
	tool perfquery <<<'echo zebra'
	tool saquery <<-'END'
		printf 'NodeRecord dump:\n\t\tNodeDescription.........%s\n' $NODES_LISTED
	END
	tool dmesg <<-'END'
		printf '[    1.000000] %b\n' \
			'mlx5_core 0000:03:00.0: firmware version: 20.39.1002' \
			'mlx5_core 0000:03:00.0: mlx5_cmd_check:810:(pid 7): failed, syndrome (0x6d1f2a)' \
			' ib_mad_recv_done+0x1a2/0x9b0 [ib_core]' \
			'usb 1-1: zebra' 'ib_srp: zebra' \
			'infiniband mlx5_0: guid 0x2c90300a1b2c3 0002:c903:00a1:b2c3 gid fe80::2:c903:a1:b2c3' \
			'mlx5_core 0000:03:00.0 enxb8599fa1b2c3: b8:59:9f:a1:b2:c3 b8-59-9f-a1-b2-c3' \
			'infiniband mlx5_0: 192.0.2.77 2001:db8::77 ::ffff:192.0.2.77 zebra.example.org.' \
			'infiniband mlx5_0: M_Key 0x5ec7e7, sm_key=5ec7e7' \
			'infiniband mlx5_0: on Walrus walrus for okapi_job in rack seven (top)' \
			'mlx4_core 0000:04:00.0: Serial number: MT1234X' \
			'user_mad: process zebra did not enable P_Key index support' \
			'infiniband mlx5_0: port 1 QP1: method 0x01 belongs to zebra one[12]; refused to zebra[13]' \
			'infiniband mlx5_0: "zebra" \e]0;title\a\r\x9b\x00 end'
	END
}

# mocked NODES ARG...: madcore-report on that host, whose SA lists NODES.
mocked() {
	NODES_LISTED=$1 SUDO_USER=okapi PATH=$MOCK/bin:$PATH unshare --mount --uts bash -c "
		busybox hostname walrus && mount --bind /dev/null $MOCK/dev/null &&
		mount --rbind $MOCK/dev /dev && mount --bind $MOCK/class /sys/class &&
		mount --bind $MOCK/module /sys/module && exec madcore-report ${*:2}"
}

checksum_follows_content() {
	local first

	first=$(grep 'mlx5_1/1 NodeRecord table: ok, 2 records' /out/mock) &&
		report reordered 1 mocked 'yak zebra' mlx5_1 && says reordered "^$first$" &&
		report changed 1 mocked 'zebra yam' mlx5_1 && says changed 'table: ok, 2 records' &&
		lacks changed -xF "$first"
}

require "the mocks are written" make_host
vital "a report on a troubled host fails" report mock 1 mocked 'zebra yak' -t 4
check "it names the layer, driver, model and firmware" says mock '^ib_core: stock$' '^ib_umad: stock$' \
	'^mlx5_0: driver mlx5_core, model MT4123, board MT_0000000223.*, firmware 20.39.1002, PCI ID 0x15b3:0x101b$'
check "an error status, a tool that hangs and a senseless answer each get a line" says mock \
	'^mlx5_0/1 local SMP: FAILED, answered with status 0xc$' \
	'^mlx5_0/1 sminfo: FAILED, stopped at the time limit$' '^mlx5_0/1 perfquery: FAILED, .*not understood$'
check "so do a virtual function, a port that is down and a RoCE port" says mock \
	'^mlx5_1/1 SMPs.*: skipped, .*virtual function$' '^device1/1 checks: skipped, the port is down$' \
	'^device1/2 checks: skipped, a RoCE'
check "an error counter that rises is shown" says mock '^mlx5_0/1 symbol_error: 3 -> 4$'
check "the log keeps what is needed to find a fault" says mock \
	'mlx5_core 0000:03:00.0: firmware version: 20.39.1002$' ':810:.* syndrome \(0x6d1f2a\)$' \
	'ib_mad_recv_done\+0x1a2/0x9b0 \[ib_core\]$' 'method 0x01 belongs to' 'did not enable P_Key index'
check "no name, address, GUID, key or serial number gets through" lacks mock \
	-E 'zebra|yak|walrus|okapi|seven|example|c903|a1.?b2|192\.0|db8|5ec7e7|MT1234X'
check "nor does a control character" lacks mock '[^ -~]'
check "the checksum follows the records, but not their order" checksum_follows_content
