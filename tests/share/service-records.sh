# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The sample server beside unmodified OpenSM on HCA 0, as HCA 1 sees them.

record() {
	service-record-client -C madsim1 "$@"
}

start_server() {
	fabric_spawn records service-record-server -C madsim0 -n 4 </dev/null
	fabric_await records grep -q Serving "$FABRIC_LOGS/records.out"
}

# table_is NAME...: what saquery -S lists, sorted.
table_is() {
	local names

	names=$(on 1 saquery -S | sed -n 's/.*ServiceName\.*//p' | sort | paste -sd ' ') || return
	echo "the table is '$names'"
	[ "$names" = "$*" ]
}

fill_table() {
	record set 1 first && record set 2 second 86400 && record -k secret set 3 third &&
		table_is first second third
}

set_replaces() {
	record set 1 renamed && table_is renamed second third
}

key_protects() {
	complains denied record delete 3 && complains denied record -k guess set 3 stolen &&
		prints_times 3 'ServiceKey\.*0x0+$' on 1 saquery --show_keys -S &&
		record -k secret delete 3 && table_is renamed second
}

lease_runs_out() {
	prints '1 s left' record set 4 brief 1 && eventually table_is renamed second
}

limit_holds() {
	record set 5 fifth && record set 6 sixth && complains 'is full' record set 7 seventh &&
		record set 6 again && record delete 5 && record set 7 seventh
}

kill_server() {
	fabric_end records KILL && table_is opensm-has-this
}

check "OpenSM stores a ServiceRecord" eval 'record set 9 opensm-has-this && table_is opensm-has-this'
vital "the ServiceRecord server starts beside it" start_server
check "saquery -S is now answered by the server, whose table is empty" table_is
check "Set adds records, and GetTable lists them" fill_table
check "Get finds one, with its lease" prints '"second", 8[0-9]{4} s left' record get 2
check "Get says when none matches" complains 'no such record' record get 9
check "and when several do" complains 'more than one' record get
check "Set replaces a record" set_replaces
check "a record's key is needed to change it, and is never shown" key_protects
check "a lease runs out" lease_runs_out
check "a full server refuses new records until one is deleted" limit_holds
check "a name stays text" prints '"\\x1b\[2J\\x22%s"' record set 6 $'\e[2J"%s'
check "OpenSM still answers for NodeRecords" sa_lists_nodes 12
check "and for PathRecords" prints 'PathRecord dump' on 1 saquery --src-to-dst "$(fabric_lid 1):$(fabric_lid 0)"
check "a second server is refused" complains 'already claimed' service-record-server -C madsim0
check "after kill -9, OpenSM answers for ServiceRecords again" kill_server
