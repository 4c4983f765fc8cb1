# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# OpenSM's own test of the SA, from another HCA.

# The inventory holds a path for each pair of ports.
MAX_INVENTORY_NODES=200

# run_osmtest FLOW TITLE: some queries are meant to time out, so -t is short.
run_osmtest() {
	timed "osmtest -f $1" prints "TEST \"$2\" PASS" osmtest -f "$1" --guid "$(fabric_guid 1)" \
		--inventory /tmp/inventory -t 1500 -w 1 -l "$FABRIC_LOGS/osmtest-$1.log"
}

if ((NODES > MAX_INVENTORY_NODES)); then
	check "osmtest passes its event flow" run_osmtest e "Event Forwarding"
else
	check "osmtest takes an inventory" run_osmtest c "Create Inventory"
	check "osmtest -f a passes" run_osmtest a "All Validations"
fi
