# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Questions about the fabric that sim/guest/fabric.sh brings up.

TIMES=/tmp/times

# timed WHAT COMMAND...: the time is reported at the end, and never judged.
timed() {
	local start=${EPOCHREALTIME/./} status=0 tenths

	"${@:2}" || status=$?
	tenths=$(((${EPOCHREALTIME/./} - start) / 100000))
	echo "$1: $((tenths / 10)).$((tenths % 10)) s" >>$TIMES
	return $status
}

# on N TOOL [ARG...]: a diagnostic on HCA N, with time for an emulated guest.
on() {
	"$2" -C "$HCA_NAME$1" -t 10000 "${@:3}"
}

# raises N COUNTER COMMAND...: COMMAND succeeds, and that counter of HCA N goes up.
raises() {
	local before after

	before=$(fabric_counter "$1" "$2") && "${@:3}" && after=$(fabric_counter "$1" "$2") || return
	echo "$2 on $HCA_NAME$1 went from $before to $after"
	((after > before))
}

# For runs with FABRIC=1: 12 nodes, with OpenSM on HCA 0 and nothing on HCA 1. The run
# before may have left it up, and finish stops it.
shared_fabric() {
	fabric_has_ended sm0 || return 0
	{ [ -d /sys/module/ib_core ] || load_core; } && fabric_use_fat_tree 12 && fabric_up 2 &&
		eventually fabric_port_is 1 ACTIVE
}

start_sm() {
	fabric_start_sm "$1" --priority "$2" --Pconfig /madcore/tests/lib/partitions.conf
}

# sm_state_is N STATE: as HCA 1 sees the SM on HCA N.
sm_state_is() {
	prints "guid $(printf '%#x' "$(fabric_guid "$1")"),.* SMINFO_$2" on 1 sminfo "$(fabric_lid "$1")"
}

has_is_sm() {
	(($(fabric_port "$1" cap_mask) & 2))
}

sa_lists_nodes() {
	prints_times "$1" 'NodeRecord dump' on 1 saquery -t 60000 NodeRecord
}

counter_exceeds() {
	(($(fabric_counter "$1" "$2") > $3))
}

# One sorted line for each node and each end of a cable, without the LIDs.
net_facts() {
	awk '/^(Switch|Ca|Rt)/ { node = $3 } /^(Switch|Ca|Rt|\[)/ { gsub(/lid [0-9]+ lmc/, ""); print node, $0 }' "$1" |
		sort
}

# dump_matches_topology [IBNETDISCOVER-ARG...]: leaves the imported dump in /tmp/again.
dump_matches_topology() {
	timed ibnetdiscover on 1 ibnetdiscover "$@" >/tmp/dump &&
		/madcore/sim/topologies/import /tmp/dump /tmp/again 2>&1 | prints_times 0 . cat &&
		diff <(net_facts "$FABRIC_STATE/net") <(net_facts /tmp/again/net)
}
