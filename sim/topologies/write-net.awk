# SPDX-License-Identifier: GPL-2.0-only
#
# Choose hosts in what read-dump.awk has read, and write the files that
# "import" lists. ibsim runs some lines of its input as commands and takes any
# "=" on a cable's line for an option, so every line is written anew, and the
# only free text is a node's own description.

BEGIN {
	MAX_HOSTS = 4
	MAX_DESCRIPTION = 63
	DEFAULT_RATE = "4xQDR"
	GUID_KEY["Switch"] = "switchguid"
	GUID_KEY["Ca"] = "caguid"
	GUID_KEY["Rt"] = "rtguid"
}

function first_cabled_port(id,    port) {
	for (port = 1; port <= ports[id]; port++)
		if ((id, port) in peer)
			return port
	return 0
}

function neighbour(id) {
	return peer[id, first_cabled_port(id)]
}

# Higher is better: a real host, cabled as ibsim needs it, and on a switch of
# its own, so that traffic between software HCAs crosses the fabric.
function merit(id) {
	if (type[id] != "Ca" || (id in chosen) || !first_cabled_port(id))
		return 0
	return 1 + (id == origin) + 2 * !(neighbour(id) in has_host) + \
	       4 * (first_cabled_port(id) == 1) + 8 * (description[id] !~ /Aggregation Node/)
}

function best_host(    i, best, best_merit) {
	for (i = 1; i <= nodes; i++) {
		if (merit(node[i]) > best_merit + 0) {
			best = node[i]
			best_merit = merit(best)
		}
	}
	return best
}

# ibsim attaches a client to port 1 only.
function move_cable_to_port_1(id,    port) {
	port = first_cabled_port(id)
	if (port == 1)
		return
	report("note", cabled_at[id, port], "moving this cable to port 1 of " called(id) ", where a software HCA can use it")
	peer[id, 1] = peer[id, port]
	peer_port[id, 1] = peer_port[id, port]
	rate[id, 1] = rate[id, port]
	lid[id, 1] = lid[id, port]
	port_guid[id, 1] = port_guid[id, port]
	cabled_at[id, 1] = cabled_at[id, port]
	peer_port[peer[id, 1], peer_port[id, 1]] = 1
	delete peer[id, port]
}

function choose_hosts(    id) {
	while (hosts < MAX_HOSTS && (id = best_host()) != "") {
		move_cable_to_port_1(id)
		host[++hosts] = id
		chosen[id] = has_host[neighbour(id)] = 1
	}
	if (!hosts)
		fail(0, "found no cabled Ca, so there is nowhere to run OpenSM")
}

# As the SM explores: out of its own port, then through switches only.
function check_reachable(    queue, head, tail, seen, id, port, i) {
	seen[host[1]] = seen[queue[tail = 1] = neighbour(host[1])] = 1
	for (head = 1; head <= tail; head++) {
		id = queue[head]
		for (port = 1; type[id] == "Switch" && port <= ports[id]; port++)
			if ((id, port) in peer && !(peer[id, port] in seen))
				seen[queue[++tail] = peer[id, port]] = 1
	}
	for (i = 1; i <= nodes; i++)
		if (!(node[i] in seen))
			fail(defined_at[node[i]], called(node[i]) " cannot be reached from " called(host[1]) "; give one subnet at a time")
}

# Digit by digit, as awk's numbers hold only 53 bits.
function hex_add(hex, carry,    i, digit, sum) {
	for (i = length(hex); i; i--) {
		carry += index("123456789abcdef", substr(hex, i, 1))
		digit = (carry % 16 + 16) % 16
		sum = sprintf("%x", digit) sum
		carry = (carry - digit) / 16
	}
	return sum
}

function claim_guid(kind, guid, id) {
	if ((kind, guid) in guid_owner)
		fail(defined_at[id], "this node and that of line " defined_at[guid_owner[kind, guid]] \
				     " would share the " kind " GUID 0x" guid)
	guid_owner[kind, guid] = id
}

# ibsim gives an adapter's port the node's GUID plus the port number. Partitions name ports, so
# it is the node's GUID that gives way, to suit the first cabled port.
function claim_given_guids(id,    port) {
	claim_guid("node", node_guid[id] = substr(id, 3), id)
	if (type[id] == "Switch")
		claim_guid("port", substr(id, 3), id)
	for (port = ports[id]; type[id] != "Switch" && port; port--) {
		if ((id, port) in peer && port_guid[id, port] != "") {
			claim_guid("port", port_guid[id, port], id)
			node_guid[id] = hex_add(port_guid[id, port], -port)
		}
	}
	if (node_guid[id] "" == substr(id, 3))
		node_with[node_guid[id]] = id
}

function simulated_id(id) {
	return substr(id, 1, 2) node_guid[id]
}

function claim_derived_guids(id,    port, guid) {
	while (node_guid[id] in node_with && node_with[node_guid[id]] != id)
		node_guid[id] = hex_add(node_guid[id], 256)
	node_with[node_guid[id]] = id
	if (simulated_id(id) != id)
		note_once("node GUID", defined_at[id], "ibsim derives port GUIDs from the node's, so that becomes 0x" node_guid[id])
	for (port = 1; type[id] != "Switch" && port <= ports[id]; port++) {
		guid = hex_add(node_guid[id], port)
		if (!((id, port) in peer) || port_guid[id, port] "" == guid)
			continue
		if (port_guid[id, port] != "")
			note_once("port GUID", cabled_at[id, port], "ibsim cannot keep this port's GUID, and gives it 0x" guid)
		claim_guid("port", guid, id)
	}
}

function simulated_rate(given, line) {
	if (given ~ /^(1|2|4|8|12)x([SDQFEH]DR|FDR10)$/)
		return given
	if (given ~ /^(1|2|4|8|12)x[NX]DR$/) {
		note_once("fast", line, "ibsim knows no speed above HDR, so faster links run at HDR")
		return substr(given, 1, length(given) - 3) "HDR"
	}
	note_once("rate", line, "links without a known width and speed, like this one, run at " DEFAULT_RATE)
	return DEFAULT_RATE
}

# ibsim stops if the ends of a cable have no rate in common: the first decides.
function cable_rate(id, port,    far, given) {
	if ((id, port) in agreed_rate)
		return agreed_rate[id, port]
	far = peer[id, port] SUBSEP peer_port[id, port]
	given = rate[id, port] == "" ? rate[far] : rate[id, port]
	if (rate[far] != "" && rate[far] != given)
		note_once("rates", cabled_at[id, port], "line " cabled_at[far] " gives this cable " \
			  rate[far] ", but it runs at " given)
	return agreed_rate[id, port] = agreed_rate[far] = simulated_rate(given, cabled_at[id, port])
}

# ibsim has no escapes. Bare text may hold quotes, but ends at certain words.
function spelled_description(id,    text) {
	text = description[id]
	if (length(text) > MAX_DESCRIPTION) {
		note_once("long", defined_at[id], "cutting descriptions like this one to " MAX_DESCRIPTION " bytes")
		text = substr(text, 1, MAX_DESCRIPTION)
	}
	if (text ~ /^[^" \t].*"/ && (text " ") !~ / (enhanced port|base port|lid|lmc) /)
		return text
	if (gsub(/"/, "'", text))
		note_once("quote", defined_at[id], "ibsim cannot hold the double quotes of this description; using single ones")
	return "\"" text "\""
}

function write_cable(id, port,    tail) {
	tail = "lid 0 " cable_rate(id, port)
	if (type[id] == "Ca")
		tail = "lid " lid[id, port] + 0 " lmc 0 \"\" " tail
	# ibsim reads no rate for a router, so let it accept any.
	if (type[id] == "Rt")
		tail = "w=31 s=7 e=7"
	printf "[%d] \"%s\"[%d] # %s\n", port, simulated_id(peer[id, port]), peer_port[id, port], tail >net
	cable_ends++
}

function write_property(id, name) {
	print name "=" ((id, name) in property ? property[id, name] : "0x0") >net
}

function write_node(id,    port) {
	write_property(id, "vendid")
	write_property(id, "devid")
	write_property(id, "sysimgguid")
	print GUID_KEY[type[id]] "=0x" node_guid[id] >net
	printf "%s %d \"%s\" # %s", type[id], ports[id], simulated_id(id), spelled_description(id) >net
	if (type[id] == "Switch") {
		printf " %s port 0 lid %d lmc 0", enhanced[id] ? "enhanced" : "base", lid[id, 0] >net
		switches++
	}
	print "" >net
	for (port = 1; port <= ports[id]; port++)
		if ((id, port) in peer)
			write_cable(id, port)
	print "" >net
	all_ports += ports[id] + (type[id] == "Switch")
}

END {
	choose_hosts()
	check_reachable()
	for (i = 1; i <= nodes; i++)
		claim_given_guids(node[i])
	for (i = 1; i <= nodes; i++)
		claim_derived_guids(node[i])

	net = ENVIRON["DIR"] "/net"
	for (i = 1; i <= nodes; i++)
		write_node(node[i])
	count_notes()
	for (i = 1; i <= hosts; i++)
		print simulated_id(host[i]), simulated_id(neighbour(host[i])), description[host[i]] >(ENVIRON["DIR"] "/hosts")
	print nodes, switches + 0, all_ports, cable_ends / 2 >(ENVIRON["DIR"] "/size")
}
