# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# OpenSM's first sweep.

ports_are() {
	fabric_port_is 0 "$1" && fabric_port_is 1 "$1" && fabric_port_is 2 "$1"
}

sweep() {
	start_sm 0 10 && fabric_await_sm 0 'SUBNET UP'
}

ports_have_own_lids() {
	local n

	for n in 0 1 2; do
		[ "$(fabric_port $n sm_lid)" = "$(fabric_port 0 lid)" ] && fabric_lid $n
	done | sort -u | prints_times 3 '^[1-9]' cat
}

only_the_sm_has_is_sm() {
	has_is_sm 0 && ! has_is_sm 1 && prints 'IsSM$' on 1 smpquery portinfo "$(fabric_lid 0)"
}

check "without an SM the ports wait in INIT" ports_are INIT
vital "OpenSM reaches SUBNET UP, by SMPs that a remote kernel answers" \
	raises 1 received timed "SUBNET UP" sweep
check "OpenSM uses /dev/infiniband/umad0" \
	prints /dev/infiniband/umad0 ls -l "/proc/$(<"$FABRIC_STATE/sm0.pid")/fd"
check "OpenSM logged no error" prints_times 0 'ERR [0-9A-F]{4}' cat "$FABRIC_LOGS/sm0.log"
check "the ports are ACTIVE" ports_are ACTIVE
check "each port has its own LID and knows the SM's" ports_have_own_lids
check "the SM's P_Key reaches the kernel" eventually prints '^0x8123$' fabric_port 1 pkeys/1
check "IsSM is set on the SM's port alone" only_the_sm_has_is_sm
