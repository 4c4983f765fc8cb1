# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The same fabric under each layer, and the states that need a guest to themselves.

client=

# tells NAME STATUS PATTERN [ARG...]
tells() {
	report "$1" "$2" madcore-report "${@:4}" && says "$1" "$3"
}

loads_nothing() {
	tells empty 3 '^There is no RDMA device' && says empty '^ib_core: not loaded$' && [ ! -d /sys/module/ib_core ]
}

start_sm_and_wait() {
	fabric_start_sm 0 && fabric_await_sm 0 'SUBNET UP' && eventually fabric_port_is 1 ACTIVE && find_client
}

pull_cable() {
	fabric_console "Unlink \"$(fabric_node 1)\"" && eventually fabric_port_is 1 DOWN
}

# Port 3 of wire0 has no QP0, and no SA answers there.
without_umad_or_qp0() {
	load_ours test_wire && tells no-umad 3 'ib_umad is not loaded' wire0/1 && [ ! -d /sys/module/ib_umad ] &&
		load_umad && tells no-qp0 1 'skipped, the port has no QP0' -t 2 wire0/3 && rmmod test_wire
}

on_roce() {
	modprobe -a dummy rdma_rxe && ip link add wire type dummy && ip link set wire up &&
		rdma link add rxe0 type rxe netdev wire && tells roce 3 '^rxe0/1 checks: skipped, a RoCE' rxe0 &&
		rdma link delete rxe0 && ip link delete wire
}

check "without a device it says so, and loads no module" loads_nothing
for pair in stock/stock stock/madcore madcore/madcore; do
	STACK=${pair%/*} UMAD=${pair#*/}
	name=$STACK-$UMAD
	require "$pair: ib_core loads" load_core
	require "$pair: the software HCA loads" load_ours ib_madsim
	check "$pair: a missing ib_umad and a port without QP0 are named" without_umad_or_qp0
	check "$pair: so is a RoCE port" on_roce
	require "$pair: there is a topology" fabric_use_fat_tree 40
	require "$pair: the fabric starts" fabric_start 2
	check "$pair: a fabric without an SM is a failure" tells "$name-no-sm" 1 'subnet manager: FAILED'
	require "$pair: OpenSM brings it up" start_sm_and_wait
	check "$pair: then both ports pass" tells "$name" 0 '^Result: 12 passed, 0 failed, 0 skipped$'
	check "$pair: the report names the layer, and has the whole table" \
		says "$name" "^ib_core: $STACK" "^ib_umad: $UMAD" 'table: ok, 40 records'
	[ $pair = stock/stock ] || check "$pair: it agrees with the stock layer's" agree stock-stock "$name"
	require "$pair: a cable is pulled" pull_cable
	check "$pair: a port that is down is skipped" tells "$name-down" 3 'the port is down$' "$client"
	require "$pair: the fabric stops" fabric_stop
	require "$pair: the modules unload" unload_module ib_core
done
