# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The bridge's own guards.

# While ibsim is stopped the bridge waits for it, and the kernel's queue fills.
flood_stalled_bridge() {
	local pid status=0

	pid=$(<"$FABRIC_STATE/ibsim.pid")
	[ "$(fabric_counter 1 overruns)" -eq 0 ] && kill -STOP "$pid" || return
	fabric_spawn flood ibping -C "${HCA_NAME}1" --flood -t 2 49000 </dev/null
	eventually counter_exceeds 1 overruns 0 || status=$?
	kill -CONT "$pid"
	fabric_end flood KILL && return $status
}

read_device() {
	dd if=/dev/madsim of=/dev/null count=1 iflag=nonblock bs="$1"
}

write_device() {
	dd if=/dev/zero of=/dev/madsim count=1 bs="$1"
}

check "the bridge refuses an unknown node" complains 'no such node' madsim-bridge plug extra nowhere
check "the bridge refuses a switch" \
	complains 'not a channel adapter' madsim-bridge plug extra "$(fabric_neighbour 0)"
check "the bridge refuses a node that is taken" \
	complains 'already has' madsim-bridge plug extra "$(fabric_node 0)"
check "the bridge refuses a name that is taken" complains 'already plugged' madsim-bridge plug "${HCA_NAME}0" host4
check "the bridge refuses a bad name" complains 'not a name' madsim-bridge plug 'a/%d' host4
check "the bridge refuses a bad share of loss" complains 'from 0 to 100' madsim-bridge lose "${HCA_NAME}0" in 101
check "a second bridge does not start" complains 'already serving' madsim-bridge serve
check "the device refuses a short read" complains 'Invalid argument' read_device 16
check "the device takes no packet before it has an HCA" complains 'No such device' write_device 64
check "a bridge that does not read loses packets, which are counted" flood_stalled_bridge
check "the fabric works once it reads again" eventually ipoib_ping
