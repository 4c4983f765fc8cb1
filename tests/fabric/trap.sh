# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Pull a cable and put it back. OpenSM sweeps only when a trap makes it.

link_down_trap() {
	! grep 'num:128' "$FABRIC_LOGS/sm0.log" &&
		fabric_console "Unlink \"$(fabric_node 2)\"" && fabric_await_sm 0 'num:128'
}

relink() {
	fabric_console "ReLink \"$(fabric_node 2)\"" && eventually fabric_port_is 2 ACTIVE &&
		eventually sa_lists_nodes "$NODES"
}

check "pulling a cable sends trap 128 to OpenSM" link_down_trap
check "the host sees its port go down" eventually fabric_port_is 2 DOWN
check "the SA forgets the node" eventually sa_lists_nodes $((NODES - 1))
check "with the cable back, the port is ACTIVE and the SA lists it" relink
