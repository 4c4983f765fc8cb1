# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Kill the master SM. Its standby knows no multicast member, so any that it
# lists afterwards has joined again.

start_standby() {
	start_sm 2 5 && fabric_await_sm 2 'Entering STANDBY state' && sm_state_is 2 STANDBY
}

fail_over() {
	fabric_end sm0 KILL && fabric_await_sm 2 'SUBNET UP' && sm_state_is 2 MASTER
}

lacks_is_sm() {
	! has_is_sm "$1"
}

check "a second OpenSM becomes the standby" start_standby
vital "the standby takes over from a killed master" timed "failover" fail_over
check "the dead master's port loses IsSM" eventually lacks_is_sm 0
check "the hosts learn the new SM's LID" prints "^$(fabric_port 2 lid)$" fabric_port 1 sm_lid
check "the new SA lists every node" sa_lists_nodes "$NODES"
check "IPoIB joins again at the new SA" eventually both_have_joined
check "ping crosses the fabric again" eventually ipoib_ping
