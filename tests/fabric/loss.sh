# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A multi-segment answer of the SA, over a cable that loses its segments or their
# ACKs. Only class 3 is lost, so each counted loss belongs to the transfer.

SA_CLASS=3
# Loses the third segment, and later ones.
SEED_IN=138
# Spares the query, which saquery does not repeat, and loses the first ACK.
SEED_OUT=1536

save_node_records() {
	on 1 saquery -t 100000 NodeRecord >"$1"
}

# losing in|out PERCENT SEED COMMAND...: COMMAND succeeds although packets are lost.
losing() {
	local status=0

	madsim-bridge lose "${HCA_NAME}1" "$1" "$2" "$3" $SA_CLASS || return
	raises 1 "lost_$1" "${@:4}" || status=$?
	madsim-bridge lose "${HCA_NAME}1" "$1" 0 && return $status
}

# A handful of losses at any size: each costs seconds, and a transfer has 40.
survives_loss() {
	local percent

	percent=$(awk -v nodes="$NODES" 'BEGIN { print (nodes < 40 ? 15 : 600 / nodes) }')
	save_node_records /tmp/whole &&
		losing "$1" "$percent" "$2" timed "all NodeRecords, lossy $1" save_node_records /tmp/lossy &&
		prints_times "$NODES" 'NodeRecord dump' cat /tmp/lossy && diff /tmp/whole /tmp/lossy
}

check "an answer of many segments arrives whole though some are lost" survives_loss in $SEED_IN
check "an answer of many segments arrives whole though ACKs are lost" survives_loss out $SEED_OUT
note "packets lost: $(fabric_counter 1 lost_in) inbound, $(fabric_counter 1 lost_out) outbound"
check "a query that is lost times out" \
	losing out 100 0 complains 'Connection timed out' on 1 saquery -t 1000 NodeRecord
