# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# madctl beside OpenSM and the diagnostics.

sweep_is_captured() {
	# shellcheck disable=SC2119 # no module parameters
	unload_module ib_core && load_core && fabric_use_fat_tree 8 && fabric_start 3 &&
		capture sweep -w /out/fabric.pcap --print && fabric_start_sm 0 && fabric_await_sm 0 'SUBNET UP' &&
		echo "$(fabric_lid 0) $(fabric_lid 1)" >/out/lids &&
		saquery -C madsim1 -t 10000 NodeRecord "$(fabric_lid 0)" &&
		smpquery -C madsim1 -t 10000 NodeDesc "$(fabric_lid 0)" &&
		perfquery -C madsim1 -t 10000 "$(fabric_lid 0)" 1 &&
		capture_ends sweep '[0-9]+ captured, 0 missed'
}

shows_opensm() {
	json "[\"opensm\",$(pid_of sm0),true]" '.[] | select(.version == 2 and .pid) |
		[.process, .pid, any(.methods[]; .name == "GetTable")]' agent madsim0 class SubnAdm &&
		json "[\"$(fabric_guid 0)\",true]" '.ports[] | [.guid, .is_sm]' status madsim0
}

# smpdump waits for the kernel's timeout. smpquery has one of its own, which may come first.
names_a_silent_route() {
	smpdump -C madsim1 -D 0,1,7,7,7 0x11 &&
		json '"0,1,7,7,7"' '.timeouts[] | select(.qp == 0).path' stats madsim1 timeouts
}

# listen NAME KINDS ARG...
listen() {
	fabric_spawn "$1" madctl events madsim1 "${@:3}" </dev/null &&
		eventually prints_times "$2" accepted cat "$FABRIC_LOGS/$1.out"
}

events_are_decoded() {
	local subject

	subject=$(madctl -j status madsim2 | jq -r '.ports[].gid') &&
		listen down 1 -j trap portdown subject "$(fabric_guid 2)" count 1 &&
		fabric_console "Unlink \"$(fabric_node 2)\"" && eventually fabric_has_ended down &&
		gives "[65,\"PortDown\",$(fabric_lid 0),\"$subject\"]" \
			jq -c 'select(.trap) | [.trap, .trap_name, .lid, .subject]' "$FABRIC_LOGS/down.out" &&
		eventually grep -E 'trap 128 LinkStateChanged producer Switch .* lid ([0-9]+) .*switch_lid \1 node "' \
			"$FABRIC_LOGS/all.out" &&
		eventually grep -E "^[0-9:.T-]{26} madsim1/1 notice trap 65 PortDown .* subject $subject node " \
			"$FABRIC_LOGS/all.out"
}

# relayed HEAD DETAILS TEXT: HCA 2 sends the SM this Notice, and the listener "all" prints TEXT,
# in which ISSUER stands for that HCA.
relayed() {
	local lid gid

	lid=$(fabric_lid 2) && gid=$(madctl -j status madsim2 | jq -r '.ports[].gid') &&
		madctl-trap madsim2 "${1// /}" "$(printf %04x "$lid")" 0000 "${2// /}" &&
		eventually grep -E " notice ${3/ISSUER/lid $lid gid $gid}( node .*)?\$" "$FABRIC_LOGS/all.out"
}

# OpenSM keeps traps 129 to 131 to itself.
details_are_named() {
	relayed '84 000001 0090' '0000 0102 0000 02514868 0006' \
		'trap 144 .* ISSUER at_lid 258 capabilities 0x02514868 changes 0x0006' &&
		relayed '84 000001 0091' '0000 0102 0000 0002c90300a1b2c3' \
			'trap 145 .* ISSUER at_lid 258 system_guid 0x0002c90300a1b2c3' &&
		relayed '82 000001 0100' '0000 0102 ffff 02 00 0015' \
			'trap 256 .* type Security ISSUER from_lid 258 method 0x02 attribute 0x0015' &&
		relayed '82 000001 0102' '0000 0102 0304 80010001 30 000048 00 000049' \
			'trap 258 .* ISSUER from_lid 258 to_lid 772 key 0x80010001 from_qpn 72 to_qpn 73' &&
		relayed '84 000001 1234' c0ffee 'trap 4660 producer .* ISSUER details 0xc0ffee0{102}'
}

# The first Notice does not pass the filter.
vendors_are_told_apart() {
	listen vendor 1 -j vendor 0x2c9 device_id 4099 count 1 &&
		relayed '01 0002c9 1002' 01 'vendor 0x0002c9 device_id 0x1002 type Urgent ISSUER details 0x010{106}' &&
		relayed '04 0002c9 1003' 02 'vendor 0x0002c9 device_id 0x1003 type Informational ISSUER details 0x020{106}' &&
		eventually fabric_has_ended vendor &&
		gives '["vendor",713,4099]' \
			jq -c 'select(.vendor) | [.kind, .vendor, .device_id]' "$FABRIC_LOGS/vendor.out"
}

events_end_with_the_device() {
	madsim-bridge unplug madsim1 && eventually fabric_has_ended all &&
		prints 'madsim1 was removed' cat "$FABRIC_LOGS/all.out"
}

vital "a sweep and the diagnostics are captured" sweep_is_captured
check "an RMPP ACK is told from a request" \
	grep ' madsim1/1 sent .* GetTable attribute NodeRecord .* rmpp ack segment 1 ' "$FABRIC_LOGS/sweep.out"
check "agent and status show OpenSM" shows_opensm
check "stats names a directed route that times out" names_a_silent_route
vital "events subscribes to generic Notices and to those of vendors" listen all 2
check "events names the details of traps, and shows those of an unknown one in hex" details_are_named
check "events prints and filters the Notices of vendors" vendors_are_told_apart
check "events prints the Notices of a pulled cable, decoded and filtered" events_are_decoded
check "events ends when its device goes" events_end_with_the_device
require "the fabric stops" fabric_stop
