# SPDX-License-Identifier: GPL-2.0-only
#
# Read and check an ibnetdiscover dump. The result, for write-net.awk:
#
#   node[1..nodes]	IDs such as H-0002c90300001234, in the dump's order
#   by ID		type, ports, description, enhanced, defined_at, and
#			vendid, devid and sysimgguid in property[ID, name]
#   by (ID, port)	peer, peer_port, rate, lid, cabled_at
#   origin		the node that ibnetdiscover ran on, if the dump says

function report(severity, line, message) {
	printf "%s: %s%s: %s\n", severity, ENVIRON["FILE"], line ? ":" line : "", message >"/dev/stderr"
}

function fail(line, message) {
	report("error", line, message)
	failed = 1
	exit 1
}

# A large dump would repeat the same remark thousands of times.
function note_once(kind, line, message) {
	if (!noted[kind]++)
		report("note", line, message)
}

# Remove what matches "pattern" from the front of "rest", and return it.
function take(pattern,    taken) {
	sub(/^[ \t]+/, "", rest)
	if (!match(rest, "^(" pattern ")"))
		return ""
	taken = substr(rest, 1, RLENGTH)
	rest = substr(rest, RLENGTH + 1)
	return taken
}

function take_id(    id) {
	id = take("\"[SHR]-[0-9a-fA-F]+\"")
	if (length(id) != 20)
		fail(NR, "expected a node ID in quotes, such as \"H-0002c90300001234\"")
	return substr(id, 2, 2) tolower(substr(id, 4, 16))
}

# [3], then perhaps a chassis's own number for it and the port's GUID.
function take_port(    port) {
	port = take("\\[[0-9]+\\]")
	if (port == "")
		fail(NR, "expected a port number in brackets, such as [1]")
	while (take("\\[ext [0-9]+\\]|\\([0-9a-fA-F]+\\)") != "")
		continue
	return substr(port, 2) + 0
}

# The first unicast LID in "text", or 0, which leaves the choice to the SM.
function lid_in(text,    value) {
	if (match(text, /lid[ \t]+[0-9]+/))
		value = substr(text, RSTART + 3, RLENGTH - 3) + 0
	return value < 49152 ? value + 0 : 0
}

# Descriptions are not escaped, so only the last quote of a line ends one.
function after_description(text) {
	sub(/^.*"/, "", text)
	return text
}

function read_description(id) {
	if (take("#") != "" && match(rest, /".*"/))
		description[id] = substr(rest, RSTART + 1, RLENGTH - 2)
	else if (rest ~ /"/)
		fail(NR, "the node description is not of the form # \"text\"")
	rest = after_description(rest)
}

function read_node(    kind, count, id, name) {
	kind = take("Switch|Ca|Rt")
	count = take("[0-9]+") + 0
	if (count < 1 || count > 254)
		fail(NR, "expected a number of ports from 1 to 254 after \"" kind "\"")
	id = take_id()
	if (id in type)
		fail(NR, id " was already defined on line " defined_at[id])

	current = node[++nodes] = id
	type[id] = kind
	ports[id] = count
	defined_at[id] = NR
	read_description(id)
	enhanced[id] = rest ~ /enhanced port 0/
	lid[id, 0] = lid_in(rest)
	for (name in pending)
		property[id, name] = pending[name]
	split("", pending)
}

function read_property(    name, value) {
	name = take("[a-z]+")
	take("=")
	value = take("0x[0-9a-fA-F]+")
	if (value == "" || length(value) > 18 || rest !~ /^[ \t]*(#|$)/)
		fail(NR, "expected a hexadecimal number after \"" name "=\"")
	pending[name] = value
}

function read_cable(    port) {
	if (current == "")
		fail(NR, "this cable follows no Switch, Ca or Rt line")
	port = take_port()
	if (port < 1 || port > ports[current])
		fail(NR, current " has no port " port ": line " defined_at[current] " gives it " ports[current])
	if ((current, port) in peer)
		fail(NR, "port " port " of " current " was already cabled on line " cabled_at[current, port])

	cabled_at[current, port] = NR
	peer[current, port] = take_id()
	peer_port[current, port] = take_port()
	if (take("#[ \t]*lid") != "")
		lid[current, port] = lid_in("lid" rest)
	rest = after_description(rest)
	if (match(rest, /[0-9]+[xX][^ \t]*/))
		rate[current, port] = substr(rest, RSTART, RLENGTH)
}

function check_cable(id, port,    line, other, other_port) {
	line = cabled_at[id, port]
	other = peer[id, port]
	other_port = peer_port[id, port]
	if (!(other in type))
		fail(line, "this cable leads to " other ", which the file does not define; is the dump cut short?")
	if (!((other, other_port) in peer))
		fail(line, "this cable leads to port " other_port " of " other \
			   ", which has no cable under line " defined_at[other])
	if (peer[other, other_port] != id || peer_port[other, other_port] != port)
		fail(line, "line " cabled_at[other, other_port] " disagrees about the other end of this cable")
}

function check_dump(    i, port) {
	if (!nodes)
		fail(0, "found no Switch or Ca line; give the output of plain ibnetdiscover, without -p or -l")
	for (i = 1; i <= nodes; i++)
		for (port = 1; port <= ports[node[i]]; port++)
			if ((node[i], port) in peer)
				check_cable(node[i], port)
}

{
	rest = $0
	sub(/^\357\273\277/, "", rest)
	sub(/[ \t\r]+$/, "", rest)
	if (rest ~ /\r/)
		fail(NR, "a carriage return inside a line; lines must end in LF or CRLF")
	sub(/^[ \t]+/, "", rest)

	if (rest ~ /^(Switch|Ca|Rt)[ \t]+[0-9"]/)
		read_node()
	else if (rest ~ /^\[[0-9]+(\]|$)/)
		read_cable()
	else if (rest ~ /^(vendid|devid|sysimgguid)=/)
		read_property()
	else if (take("# Initiated from node") != "")
		origin = "H-" tolower(take("[0-9a-fA-F]+"))
	# The node's ID repeats its GUID, and the rest are the headings of -g.
	else if (rest !~ /^($|#|(switch|ca|rt)guid=|Chassis [0-9]|Hostname:|Non-Chassis Nodes)/)
		note_once("foreign", NR, "skipping this line, and any other that is not part of a dump")
}

END {
	if (failed)
		exit 1
	check_dump()
}
