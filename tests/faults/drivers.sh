# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Cards that fail, the habits of real drivers, and moves to another network namespace.

driver_sends_trap_to() {
	echo "$1" >/sys/module/movable/parameters/sm_lid
}

in_tenant() {
	ip netns exec tenant "$@"
}

set_up_port() {
	madctl set "$1" pace_sa off && madctl redirect add "$1" class 11 lid 7 to lid 8
}

# has_settings PORT [PREFIX...]
has_settings() {
	prints 'pace_sa +off' "${@:2}" madctl set "$1" &&
		prints_times 1 'lid 7 .*lid 8 .*permanent' "${@:2}" madctl redirect "$1"
}

move_to_tenant() {
	rdma dev set "$1" netns tenant && [ ! -e "/sys/class/infiniband/$1" ]
}

subscriber_is_ended() {
	eventually fabric_has_ended events && prints gone cat "$FABRIC_LOGS/events.out"
}

comes_back() {
	ip netns delete tenant && eventually test -e /sys/class/infiniband/wire0 &&
		eventually has_settings wire0/1 && eventually has_settings movable0/1
}

test_namespaces() {
	require "devices belong to one namespace" rdma system set netns exclusive
	require "two adapters appear" eval 'load_umad && load_ours movable && load_ours test_wire'
	require "each gets settings" eval 'set_up_port movable0/1 && set_up_port wire0/1'
	require "the driver's agent works" driver_sends_trap_to 5
	fabric_spawn events madcore-events -C movable0 </dev/null
	require "a program subscribes" eventually prints_times 1 'full.tid.*rmpp|rmpp.*full.tid' madctl agent movable0

	vital "a device moves while its driver's agent is registered" \
		eval 'ip netns add tenant && move_to_tenant movable0'
	check "that agent still makes AHs and sends" driver_sends_trap_to 6
	check "the old namespace's subscriber is told that the device is gone" subscriber_is_ended
	check "the port has its settings and redirects there" has_settings movable0/1 in_tenant
	check "so has one whose QPs were made anew" eval 'move_to_tenant wire0 && has_settings wire0/1 in_tenant'
	check "both come back with them when the namespace goes" comes_back
	check "and the driver's agent still works" driver_sends_trap_to 7
	check "the devices are removed with nothing left" rmmod movable test_wire
}

# RoCE ports take their addresses from this interface.
require "the loopback interface comes up" busybox ip link set lo up
require "the $STACK layer and the tests load" load_layer
for_tests_in drivers run_kernel_test
if [ "$STACK/$HCA" = madcore/madsim ] && wanted namespaces drivers; then
	test_namespaces
fi
