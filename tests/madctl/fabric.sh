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

	subject=$(madctl -j status madsim2 | jq -r '.ports[].gid') && listen all 2 &&
		listen down 1 -j trap portdown subject "$(fabric_guid 2)" count 1 &&
		fabric_console "Unlink \"$(fabric_node 2)\"" && eventually fabric_has_ended down &&
		gives "[65,\"PortDown\",$(fabric_lid 0),\"$subject\"]" \
			jq -c 'select(.trap) | [.trap, .trap_name, .lid, .subject]' "$FABRIC_LOGS/down.out" &&
		eventually grep -E 'trap 128 LinkStateChanged producer Switch .* lid ([0-9]+) .*switch_lid \1$' \
			"$FABRIC_LOGS/all.out" &&
		eventually grep -E "^[0-9:.]{15} madsim1/1 notice trap 65 PortDown .* subject $subject\$" \
			"$FABRIC_LOGS/all.out"
}

events_end_with_the_device() {
	madsim-bridge unplug madsim1 && eventually fabric_has_ended all &&
		prints 'madsim1 was removed' cat "$FABRIC_LOGS/all.out"
}

require "a sweep and the diagnostics are captured" sweep_is_captured
check "an RMPP ACK is told from a request" \
	grep ' madsim1/1 sent .* GetTable attribute NodeRecord .* rmpp ack segment 1 ' "$FABRIC_LOGS/sweep.out"
check "agent and status show OpenSM" shows_opensm
check "stats names a directed route that times out" names_a_silent_route
check "events prints the Notices of a pulled cable, decoded and filtered" events_are_decoded
check "events ends when its device goes" events_end_with_the_device
require "the fabric stops" fabric_stop
