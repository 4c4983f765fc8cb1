# SPDX-License-Identifier: GPL-2.0-only
#
# Every leaf has hosts on the lower half of its ports and one cable to each
# spine on the upper half. The switches are the smallest that hold "nodes".

# Locally administered GUIDs, with room for the port GUIDs that follow them.
function guid(kind, number) {
	return sprintf("02000000%02x%04x00", kind, number)
}

function spine_id(spine) { return "S-" guid(1, spine) }
function leaf_id(leaf)   { return "S-" guid(2, leaf) }
function host_id(host)   { return "H-" guid(3, host) }

function print_node(type, ports, id, description) {
	printf "\n%s\t%d \"%s\"\t\t# \"%s\"\n", type, ports, id, description
}

function print_cable(port, peer, peer_port) {
	printf "[%d]\t\"%s\"[%d]\t\t# 4xEDR\n", port, peer, peer_port
}

function print_spine(spine,    leaf) {
	print_node("Switch", 2 * spines, spine_id(spine), "spine" spine)
	for (leaf = 1; leaf <= leaves; leaf++)
		print_cable(leaf, leaf_id(leaf), spines + spine)
}

# Hosts are dealt out in turn, so that no leaf stays empty.
function print_leaf(leaf,    host, port, spine) {
	print_node("Switch", 2 * spines, leaf_id(leaf), "leaf" leaf)
	for (host = leaf; host <= hosts; host += leaves)
		print_cable(++port, host_id(host), 1)
	for (spine = 1; spine <= spines; spine++)
		print_cable(spines + spine, spine_id(spine), leaf)
}

function print_host(host) {
	print_node("Ca", 1, host_id(host), "host" host)
	print_cable(1, leaf_id((host - 1) % leaves + 1), int((host - 1) / leaves) + 1)
}

BEGIN {
	for (spines = 2; spines + 2 * spines * (1 + spines) < nodes; spines++)
		continue
	leaves = int(nodes / (1 + spines))
	hosts = nodes - spines - leaves

	printf "# A fat tree of %d spines, %d leaves and %d hosts\n", spines, leaves, hosts
	for (i = 1; i <= spines; i++)
		print_spine(i)
	for (i = 1; i <= leaves; i++)
		print_leaf(i)
	for (i = 1; i <= hosts; i++)
		print_host(i)
}
