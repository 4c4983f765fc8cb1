# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# IPoIB, for the kernel's own SA client: multicast joins and path queries. Each
# interface has a network namespace, or the pings would take the loopback.

BROADCAST_MGID=ff12:401b:ffff::ffff:ffff

# The interfaces are numbered in the order in which their HCAs were plugged in.
ipoib_up() {
	ip netns add "host$1" && ip link set "ib$1" netns "host$1" &&
		ip -n "host$1" address add "192.0.2.$1/24" dev "ib$1" && ip -n "host$1" link set "ib$1" up
}

ipoib_start() {
	modprobe ib_ipoib && ipoib_up 1 && ipoib_up 2
}

has_joined() {
	local guid

	guid=$(fabric_guid "$1")
	prints "PortGid\.+fe80::200:0:300:$(printf %x "0x${guid: -4}")$" \
		on 0 saquery MCMemberRecord --smkey 1 --mgid $BROADCAST_MGID
}

both_have_joined() {
	has_joined 1 && has_joined 2
}

# ipoib_ping [PING-ARG...]: from scratch, so that ARP needs the broadcast group.
ipoib_ping() {
	ip -n host1 neighbour flush all &&
		raises 2 received prints ' 3 received' ip netns exec host1 ping -c 3 -i 0.2 -W 5 "$@" 192.0.2.2
}

check "IPoIB comes up on two HCAs" ipoib_start
check "the SA lists both in the broadcast group" eventually both_have_joined
# A virtual function needs paths with a GRH, which this OpenSM does not give.
[ "${CARD_1-}" != mlx5-vf ] || return 0
check "ping crosses the fabric" eventually ipoib_ping
check "so does a ping of several full packets" ipoib_ping -s 6000
