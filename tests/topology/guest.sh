# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A user's dump becomes a fabric, and that fabric's dump becomes the same again.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

bring_up() {
	fabric_use "$1" && fabric_up 4
}

require "the $STACK ib_core loads" load_core
require "the example imports" /madcore/sim/topologies/import /madcore/sim/topologies/example.topo /tmp/example
vital "OpenSM brings it up" bring_up /tmp/example
check "an HCA keeps the LID that the dump gave it" prints '^11$' fabric_lid 0
check "and its port GUID" prints '^0x0200c90300a10010$' fabric_guid 0
check "which the SA knows it by" prints 'port_guid.*0x0200c90300a10010' on 1 saquery NodeRecord 11
check "an NDR link runs at HDR" prints '^200 Gb/sec \(4X HDR\)' fabric_port 0 rate
check "an HCA that was cabled on port 2 is ACTIVE" fabric_port_is 3 ACTIVE
# shellcheck disable=SC2016 # the text is meant literally
check "an odd description is kept" grep -Fx 'store #2 s=9 $(reboot) lid 5 100%s' /sys/class/infiniband/madsim1/node_desc
check "ibnetdiscover --full gives the same fabric back" dump_matches_topology --full
check "so does ibnetdiscover --grouping" dump_matches_topology --grouping
require "the fabric stops" fabric_stop
check "OpenSM brings up that dump in turn" bring_up /tmp/again
require "the fabric stops again" fabric_stop
for form in ibsim.net ports.txt; do
	require "$form imports" /madcore/sim/topologies/import "/madcore/tests/topology/$form" /tmp/form
	check "OpenSM brings up $form" eval 'fabric_use /tmp/form && fabric_up 2'
	require "the fabric stops" fabric_stop
done
finish
