# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2154 # new_group sets $group
# Card 1 has a send error and a firmware crash, and card 2 stalls and vanishes.

STALL_MS=/sys/module/ib_core/parameters/mad_max_send_stall_ms
REDIRECT=(class 11 lid 7 to lid 8 pkey 0x8123)

answers_ibping() {
	prints '1 received' on 2 ibping -c 1 "$(fabric_lid 1)"
}

# On a kernel that retries a failed send, the query may succeed all the same.
lose_a_send() {
	fabric_fault 1 send-error || return
	complains . on 1 saquery -t 500 NodeRecord || prints '^1$' mad_counter send_error
}

test_send_error() {
	fabric_spawn ibping ibping -C mlx5_1 --Server </dev/null
	require "a server runs on card 1" eventually answers_ibping
	require "a send on its QP1 fails" lose_a_send
	if on_madcore; then
		check "after a send error, the SA answers the next query" sa_lists_nodes "$NODES"
		check "the server goes on, with its old agent" answers_ibping
		check "so does the kernel's SA client" kernel_finds_path 1 2
		check "that took one new QP1" prints '^1$' mad_counter qp_rebuilt
	else
		check "stock: after a send error, QP1 sends nothing more" \
			complains . on 1 saquery -t 3000 NodeRecord
	fi
	fabric_end ibping
}

device_index() {
	rdma dev show "mlx5_$1" | cut -d : -f 1
}

is_new_device() {
	local index

	index=$(device_index 1) && ((index != $1)) && fabric_port_is 1 ACTIVE &&
		grep -qx mlx5_1 /sys/class/infiniband_mad/umad*/ibdev
}

crash() {
	local index

	index=$(device_index 1) && fabric_fault 1 crash && eventually is_new_device "$index" &&
		prints 'health recovery succeeded' eventually sh -c 'dmesg | grep "recovery succeeded"'
}

prepare_for_crash() {
	madctl set mlx5_1/1 max_sa_window 77 && madctl redirect add mlx5_1/1 "${REDIRECT[@]}" &&
		starts groups -n 66 && load_ours madcore_subscriber hca=mlx5_1 trap=66 && sees kernel accepted
}

# The kernel's subscriber is a client of the RDMA core, and subscribes anew on each device.
events_come_again() {
	sees groups 'missed( missed)*' && sees kernel 'accepted( missed)*' && sa_has 66 &&
		new_group && all_see "groups kernel" "66:$group"
}

test_crash() {
	! on_madcore || require "card 1 gets settings and subscribers" prepare_for_crash
	vital "after a firmware crash, the driver resets the card and adds a new device" crash
	check "whose port serves programs" eventually sa_lists_nodes "$NODES"
	check "and the kernel" kernel_finds_path 1 2
	on_madcore || return 0
	check "its setting is back" prints 'max_sa_window +77' madctl set mlx5_1/1
	check "so is its redirect" prints_times 1 'lid 7 .*lid 8 .*0x8123.*permanent' madctl redirect mlx5_1
	check "its subscribers are told of the gap, and get events again" events_come_again
	require "they leave" eval 'fabric_end groups && rmmod madcore_subscriber'
}

# A program on card 2 whose request would wait an hour, and is in the card's send queue.
start_waiter() {
	fabric_spawn "$1" saquery -C mlx5_2 -t 3600000 NodeRecord </dev/null &&
		fabric_await "$1" grep -q 'poll' "/proc/$(<"$FABRIC_STATE/$1.pid")/wchan"
}

is_stuck_closing() {
	local pid

	pid=$(<"$FABRIC_STATE/$1.pid") && kill -KILL "$pid" && sleep 5 &&
		prints '^State:.*disk sleep' cat "/proc/$pid/status"
}

gives_up_by_itself() {
	complains 'timed out' saquery -C mlx5_2 -t 3600000 NodeRecord
}

# Before the driver's health poll has noticed, so that it never flushes the sends.
vanish_and_unplug() {
	fabric_fault 2 stall && start_waiter orphan && fabric_fault 2 vanish &&
		madsim-bridge unplug mlx5_2 && [ ! -e /sys/class/infiniband/mlx5_2 ] && fabric_end orphan
}

test_stall() {
	! on_madcore || echo 8000 >$STALL_MS
	require "card 2 stalls" fabric_fault 2 stall
	require "a program's request goes into its send queue" start_waiter killed
	if on_madcore; then
		check "killed, the program ends although the card never gives that back" \
			fabric_end killed KILL
		check "a request that is left alone ends as a timeout" gives_up_by_itself
	else
		check "stock: killed, the program cannot end" is_stuck_closing killed
	fi
	require "the card goes on" fabric_fault 2 resume
	check "the port then serves again" eventually kernel_finds_path 2 1
	# The stock layer would wait for ever.
	! on_madcore || check "a card that vanishes with a send outstanding is removed" vanish_and_unplug
}

test_send_error
test_crash
test_stall
