# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A device goes while it is captured, dumped and flooded.

get_busy() {
	load_ours madctl_own_qp && act holder hold "$AGENTS" && madctl-abi fill "$REDIRECTS" &&
		capture one wire0 -w /tmp/one.pcap && capture every buffer 64 &&
		stall agents -j agent wire0/1 && stall redirects redirect &&
		fabric_spawn flood madctl-actor flood 100000000 </dev/null &&
		fabric_spawn top madctl top interval 0.1 </dev/null &&
		eventually grep -q ' received ' "$FABRIC_LOGS/every.out" &&
		eventually grep -q '^Per second' "$FABRIC_LOGS/top.out"
}

unplug() {
	plug 0 && [ ! -e /sys/class/infiniband/wire0 ] && is_in_a_dump agents && is_in_a_dump redirects
}

capture_of_device_ends() {
	eventually fabric_has_ended one && capture_ends one '[1-9][0-9]* captured, [0-9]+ missed' &&
		prints 'the device was removed' cat "$FABRIC_LOGS/one.out"
}

dumps_end_early() {
	resume agents && resume redirects &&
		gives true jq "length > 0 and length < $AGENTS" /tmp/agents &&
		(($(wc -l </tmp/redirects) < REDIRECTS))
}

others_go_on() {
	fabric_end flood && fabric_end holder && plug 1 && act story story &&
		eventually grep ' wire0/1 dropped unmatched ' "$FABRIC_LOGS/every.out" &&
		! fabric_has_ended top && fabric_end top && fabric_end story
}

die_in_a_dump() {
	act holder hold "$AGENTS" && stall killed -j agent && kill_stalled killed &&
		! resume killed && fabric_end holder && fabric_end every KILL && prints_times 0 . dumping_sockets
}

require "two captures, two dumps, top and a flood are under way" get_busy
vital "the device is removed without waiting for them" unplug
check "its capture ends, and says why" capture_of_device_ends
check "the dumps end in good order" dumps_end_early
check "the capture of all ports, and top, go on with the next device" others_go_on
check "readers are killed in a dump and in a capture" die_in_a_dump
check "a bad read loses no record" madctl-abi reading
check "the kernel refuses bad requests" madctl-abi refusals
