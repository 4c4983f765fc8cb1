# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# infiniband-diags, judged by what they print. HCA N is host N + 1, on port 1 of
# leaf N + 1; port N + 1 of every spine leads to that leaf.

lid0=$(fabric_lid 0)
lid1=$(fabric_lid 1)
lid2=$(fabric_lid 2)
spines=$(grep -c '"spine' "$FABRIC_STATE/net")
route_1_to_0=0,1,$((spines + 1)),1,1
route_1_to_spine=0,1,$((spines + 1))

ibstat_agrees() {
	prints_times 4 "State: Active|Rate: 100$|Base lid: $lid1$|Port GUID: $(fabric_guid 1)" ibstat "${HCA_NAME}1" 1
}

symbol_errors_are() {
	prints "^SymbolErrorCounter:\.+$1$" on 1 perfquery "$lid2" 1
}

set_symbol_errors() {
	fabric_console "PerformanceSet \"$(fabric_node 2)\"[1] PortCounters.SymbolErrorCounter=$1" &&
		eventually raises 2 answered symbol_errors_are "$1"
}

reset_counters() {
	on 1 perfquery --Reset_only "$lid2" 1 && symbol_errors_are 0
}

vendor_ping() {
	local status=0

	fabric_spawn ibping ibping -C "${HCA_NAME}2" --Server </dev/null
	eventually prints '3 packets transmitted, 3 received' on 1 ibping -f -c 3 "$lid2" || status=$?
	fabric_end ibping && return $status
}

check "ibstat shows the port" ibstat_agrees
check "ibnetdiscover's dump imports as the same nodes, cables and rates" dump_matches_topology
check "iblinkinfo shows both ends of every cable active" \
	prints_times $((2 * $(fabric_size cables))) 'Active/ +LinkUp' on 1 iblinkinfo
check "a local SMP is answered by process_mad" \
	raises 1 answered prints '\.host2$' on 1 smpquery -D nodedesc 0
check "a directed-route SMP reaches a switch" \
	prints '\.spine1$' on 1 smpquery -D nodedesc "$route_1_to_spine"
check "a directed-route SMP is answered by a remote kernel" \
	raises 0 sent prints '\.host1$' on 1 smpquery -D nodedesc "$route_1_to_0"
check "a LID-routed SMP is answered by a remote kernel" \
	raises 2 sent prints '\.host3$' on 1 smpquery nodedesc "$lid2"
check "a LID-routed SMP to the own port goes by the wire" \
	raises 1 received prints '\.host2$' on 1 smpquery nodedesc "$lid1"
check "a Get that nobody serves has the automatic error reply" \
	complains 'MAD completed with error status 0xc' on 1 sminfo -e "$lid2"
# smpquery's own timer races the kernel's, and its words depend on which runs out first.
check "a request to an unused LID times out" \
	raises 1 undeliverable complains 'Connection timed out|timeout after [0-9]+ retries' \
	on 1 smpquery -e -t 200 nodedesc 49000
check "sminfo finds the master by LID" sm_state_is 0 MASTER
check "sminfo finds the master by directed route" prints SMINFO_MASTER on 1 sminfo -D "$route_1_to_0"
check "sminfo finds the master on its own port" prints SMINFO_MASTER on 0 sminfo -D 0
check "ibtracert crosses leaf, spine and leaf" \
	prints_times 3 '> switch .*"(leaf2|spine[0-9]+|leaf3)"' on 1 ibtracert "$lid1" "$lid2"
check "ibroute shows a route to every node" \
	prints "^$NODES valid lids" on 1 ibroute -n -D "$route_1_to_spine"
check "saquery gets every NodeRecord" timed "all NodeRecords" sa_lists_nodes "$NODES"
check "saquery gets a PathRecord" \
	prints_times 2 "slid\.+$lid1$|dlid\.+$lid0$" on 1 saquery PathRecord --slid "$lid1" --dlid "$lid0" --pkey 0xffff
check "perfquery reads a switch's counters" \
	prints '^PortXmitPkts:\.+[1-9]' on 1 perfquery -G "0x$(fabric_neighbour 1 | cut -c 3-)" 1
check "perfquery reads a counter through a remote kernel" set_symbol_errors 42
check "sysfs shows the same counter" prints '^42$' fabric_port 2 counters/symbol_error
check "perfquery resets it" reset_counters
check "ibping reaches its server, by vendor class and OUI" vendor_ping
