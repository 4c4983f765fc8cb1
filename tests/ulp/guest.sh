# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The distribution's own drivers and upper-layer protocols, on the chosen ib_core.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

ADDRESS=192.0.2.1
CONNECTIONS=8

# A module that was built elsewhere, or forced to load, would be tainted.
loads_on_core() {
	modprobe "$1" && [ -e "/sys/module/ib_core/holders/$1" ] && prints_times 0 . cat "/sys/module/$1/taint"
}

# Both ends use one address, so the CM's MADs loop back through QP1.
add_rxe() {
	modprobe -a dummy rdma_rxe rdma_ucm && ip link set lo up && ip link add wire type dummy &&
		ip address add "$ADDRESS/24" dev wire && ip link set wire up &&
		rdma link add rxe0 type rxe netdev wire && eventually prints 'state ACTIVE' rdma link show rxe0/1
}

# serve NAME COMMAND...: until it listens.
serve() {
	fabric_spawn "$@" </dev/null && fabric_await "$1" prints "state LISTEN.* comm $1" rdma resource show cm_id
}

# served NAME PATTERN: the server ends by itself, having printed PATTERN.
served() {
	eventually fabric_has_ended "$1" && prints "$2" cat "$FABRIC_LOGS/$1.out"
}

# cm_count GROUP MESSAGE: ib_cm's counter of the MADs that it exchanged.
cm_count() {
	cat "/sys/class/infiniband/rxe0/ports/1/$1/$2"
}

run_rping() {
	serve rping rping -s -a "$ADDRESS" -C 5 -v &&
		prints_times 5 '^ping data: rdma-ping-' timeout "$FABRIC_PATIENCE" rping -c -a "$ADDRESS" -C 5 -v -V &&
		served rping 'rdma-ping-4'
}

run_ucmatose() {
	serve ucmatose ucmatose -b "$ADDRESS" -c "$CONNECTIONS" &&
		prints 'return status 0' timeout "$FABRIC_PATIENCE" ucmatose -s "$ADDRESS" -c "$CONNECTIONS" &&
		served ucmatose 'return status 0'
}

# Retransmissions may add to the counts.
cm_saw_connections() {
	local message

	for message in req rep dreq; do
		echo "$message: $(cm_count cm_rx_msgs "$message")"
		(($(cm_count cm_rx_msgs "$message") > CONNECTIONS)) || return
	done
}

is_rejected() {
	complains 'REJECTED, error 8' timeout "$FABRIC_PATIENCE" rping -c -a "$ADDRESS" -p 1 -C 1
}

shows_the_cm() {
	prints '^rxe0/1 state ACTIVE link_layer Ethernet ' madctl status &&
		prints '^rxe0/1 +1 .* \[ib_cm\] .* ComMgt/2 Send$' madctl agent rxe0 &&
		prints '^rxe0/1 +ComMgt +[1-9][0-9]+ +[1-9][0-9]+ ' madctl stats class &&
		complains 'need a port with an SA' madctl events
}

captures_a_rejection() {
	fabric_spawn capture madctl capture rxe0 class CM </dev/null &&
		fabric_await capture grep -qs capturing "$FABRIC_LOGS/capture.out" &&
		is_rejected && fabric_end capture &&
		served capture " sent .* gid ::ffff:$ADDRESS .* ConnectRequest " &&
		served capture " received .* gid ::ffff:$ADDRESS .* ConnectReject "
}

require "the $STACK ib_core loads" load_core
for module in mlx5_ib mlx4_ib ib_mthca ib_umad ib_ipoib ib_srp ib_srpt; do
	check "the distribution's $module loads on it" loads_on_core $module
done
vital "rdma_rxe makes a RoCE port" add_rxe
check "rping connects and moves data" run_rping
check "ucmatose makes $CONNECTIONS connections" run_ucmatose
check "each connection was made and ended by MADs" cm_saw_connections
check "a connection to a closed port is rejected" is_rejected
if [ "$STACK" = madcore ]; then
	check "madctl shows the CM on a RoCE port" shows_the_cm
	check "madctl captures a rejection there, with the IPv4 addresses" captures_a_rejection
fi
check "the RoCE port is removed" rdma link delete rxe0
finish
