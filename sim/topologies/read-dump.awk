# SPDX-License-Identifier: GPL-2.0-only
#
# Read and check an ibnetdiscover dump, or a net file of ibsim, which is the same but may give
# its nodes any names. The first of two passes only turns those into IDs. The result, for write-net.awk:
#
#   node[1..nodes]	IDs such as H-0002c90300001234, in the dump's order
#   by ID		type, ports, description, enhanced, defined_at, and
#			vendid, devid and sysimgguid in property[ID, name]
#   by (ID, port)	peer, peer_port, rate, lid, port_guid, cabled_at
#   origin		the node that ibnetdiscover ran on, if the dump says

BEGIN {
	ID_PREFIX["Switch"] = "S-"
	ID_PREFIX["Ca"] = "H-"
	ID_PREFIX["Rt"] = "R-"
	NODE_LINE = "^(Switch|Ca|Hca|Rt)[ \t]+[0-9\"]"
	GUID_LINE = "^(switch|ca|hca|rt)guids?[ \t]*="
	split("1x 4x 8x 12x", WIDTHS)
	split("SDR DDR QDR", SPEEDS)
	split("FDR EDR HDR NDR", EXTENDED_SPEEDS)
}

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
	if (noted[kind]++)
		return
	report("note", line, message)
	noted_kind[++kinds_noted] = kind
	noted_line[kind] = line
}

function count_notes(    i, kind) {
	for (i = 1; i <= kinds_noted; i++)
		if (noted[kind = noted_kind[i]] > 1 && kind != "foreign" && kind != "report")
			report("note", noted_line[kind], "that goes for " noted[kind] - 1 " more")
}

# 16 digits, in lower case.
function full_guid(hex) {
	sub(/^0x/, "", hex)
	return substr("0000000000000000", length(hex) + 1) tolower(hex)
}

function called(id) {
	return id in name_of ? "\"" name_of[id] "\"" : id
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

function take_name(    name) {
	name = take("\"[^\"]+\"")
	if (name == "")
		fail(FNR, "expected a node ID or a name in quotes, such as \"H-0002c90300001234\"")
	return substr(name, 2, length(name) - 2)
}

function is_id(name) {
	return name ~ /^[SHR]-[0-9a-fA-F]+$/ && length(name) == 18
}

function id_of(name) {
	if (is_id(name))
		return substr(name, 1, 2) tolower(substr(name, 3))
	return name in id_named ? id_named[name] : "\"" name "\""
}

function take_kind(    kind) {
	kind = take("Switch|Ca|Hca|Rt")
	return kind == "Hca" ? "Ca" : kind
}

# The GUID of the next node.
function read_guid(    value) {
	take("[a-z]+[ \t]*=")
	value = take("(0x)?[0-9a-fA-F]+")
	next_guid = full_guid(value)
	if (value == "" || length(next_guid) != 16)
		fail(FNR, "expected a GUID after \"=\"")
}

function name_node(    kind, name) {
	kind = take_kind()
	take("[0-9]+")
	name = take_name()
	if (is_id(name) && next_guid != "" && next_guid != substr(id_of(name), 3))
		note_once("id", FNR, "this node keeps the GUID of its ID, and not 0x" next_guid)
	if (!is_id(name) && !(name in id_named)) {
		if (next_guid == "") {
			next_guid = sprintf("02000000%06x00", ++made_up)
			note_once("made up", FNR, "this node has no GUID, and gets 0x" next_guid)
		}
		id_named[name] = ID_PREFIX[kind] next_guid
		name_of[id_named[name]] = name
	}
	next_guid = ""
}

# [3], then perhaps a chassis's own number for it and the port's GUID, for "taken_guid".
function take_port(    port, part) {
	port = take("\\[[0-9]+\\]")
	if (port == "")
		fail(FNR, "expected a port number in brackets, such as [1]")
	taken_guid = ""
	while ((part = take("\\[ext [0-9]+\\]|\\((0x)?[0-9a-fA-F]+\\)")) != "")
		if (part ~ /^\(/)
			taken_guid = full_guid(substr(part, 2, length(part) - 2))
	if (length(taken_guid) > 16)
		fail(FNR, "the port's GUID has more than 16 digits")
	return substr(port, 2) + 0
}

# Of ibsim's options such as w=2, which are masks: the name of the highest bit.
function highest(option, names,    value, bit) {
	if (!match(" " rest, "[ \t]" option "=[0-9]+"))
		return ""
	for (value = substr(rest, RSTART + 2, RLENGTH - 3) + 0; value >= 1; value /= 2)
		bit++
	return bit in names ? names[bit] : ""
}

function rate_of_options(    width, speed) {
	width = highest("w", WIDTHS)
	speed = highest("e", EXTENDED_SPEEDS)
	if (speed == "")
		speed = highest("s", SPEEDS)
	if (width speed == "")
		return ""
	return (width == "" ? "4x" : width) (speed == "" ? "SDR" : speed)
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
		fail(FNR, "the node description is not of the form # \"text\"")
	rest = after_description(rest)
}

function define_node(id, kind, count) {
	node[++nodes] = id
	type[id] = kind
	ports[id] = count
	defined_at[id] = FNR
}

function read_node(    kind, count, id, name) {
	kind = take_kind()
	count = take("[0-9]+") + 0
	if (count < 1 || count > 254)
		fail(FNR, "expected a number of ports from 1 to 254 after \"" kind "\"")
	id = id_of(take_name())
	if (id in type)
		fail(FNR, called(id) " was already defined on line " defined_at[id])

	current = id
	define_node(id, kind, count)
	if (id in name_of)
		description[id] = name_of[id]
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
		fail(FNR, "expected a hexadecimal number after \"" name "=\"")
	pending[name] = value
}

function read_cable(    port) {
	if (current == "")
		fail(FNR, "this cable follows no Switch, Ca or Rt line")
	port = take_port()
	if (port < 1 || port > ports[current])
		fail(FNR, called(current) " has no port " port ": line " defined_at[current] " gives it " ports[current])
	if ((current, port) in peer)
		fail(FNR, "port " port " of " called(current) " was already cabled on line " cabled_at[current, port])

	cabled_at[current, port] = FNR
	port_guid[current, port] = taken_guid
	peer[current, port] = id_of(take_name())
	peer_port[current, port] = take_port()
	peer_guid[current, port] = taken_guid
	if (take("#[ \t]*lid") != "")
		lid[current, port] = lid_in("lid" rest)
	rest = after_description(rest)
	if (match(rest, /[0-9]+[xX][^ \t]*/))
		rate[current, port] = substr(rest, RSTART, RLENGTH)
	else
		rate[current, port] = rate_of_options()
	if (rest !~ /lmc/)
		peer_lid[current, port] = lid_in(rest)
}

# What is said of a port under its own node counts before what its neighbour says.
function settle(kind, table, key, said, line, other_line, prefix) {
	if (table[key] == "" || table[key] == "0")
		table[key] = said
	else if (said != "" && said != "0" && said "" != table[key] "")
		note_once(kind, line, "line " other_line " gives the far end another " kind ", " \
			  prefix table[key] ", which it keeps")
}

# ibsim lets a net file list a cable at one end only.
function complete_cable(id, port, other, other_port) {
	if (!(other in name_of) || (other, other_port) in peer || other_port < 1 || other_port > ports[other])
		return
	peer[other, other_port] = id
	peer_port[other, other_port] = port
	cabled_at[other, other_port] = cabled_at[id, port]
}

function check_cable(id, port,    line, other, other_port) {
	line = cabled_at[id, port]
	other = peer[id, port]
	other_port = peer_port[id, port]
	if (!(other in type))
		fail(line, "this cable leads to " other ", which the file does not define; is the dump cut short?")
	complete_cable(id, port, other, other_port)
	if (!((other, other_port) in peer))
		fail(line, "this cable leads to port " other_port " of " called(other) \
			   ", which has no cable under line " defined_at[other])
	if (peer[other, other_port] != id || peer_port[other, other_port] != port)
		fail(line, "line " cabled_at[other, other_port] " disagrees about the other end of this cable")

	if (type[other] == "Switch") {
		settle("LID", lid, other SUBSEP 0, peer_lid[id, port], line, defined_at[other])
		return
	}
	settle("LID", lid, other SUBSEP other_port, peer_lid[id, port], line, cabled_at[other, other_port])
	settle("GUID", port_guid, other SUBSEP other_port, peer_guid[id, port], line,
	       cabled_at[other, other_port], "0x")
}

function check_dump(    i, port) {
	if (!nodes)
		fail(0, "found no Switch or Ca line; give the output of ibnetdiscover, without -l, or a net file of ibsim")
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
		fail(FNR, "a carriage return inside a line; lines must end in LF or CRLF")
	sub(/^[ \t]+/, "", rest)
}

pass == 1 {
	if (rest ~ GUID_LINE)
		read_guid()
	else if (rest ~ NODE_LINE)
		name_node()
	next
}

{
	if (rest ~ NODE_LINE)
		read_node()
	else if (rest ~ /^(SW|CA|RT)[ \t]+[0-9]/)
		read_report_line()
	else if (rest ~ /^\[[0-9]+(\]|$)/)
		read_cable()
	else if (rest ~ /^(vendid|devid|sysimgguid)=/)
		read_property()
	else if (take("# Initiated from node") != "")
		origin = "H-" tolower(take("[0-9a-fA-F]+"))
	# The rest are the headings of -g.
	else if (rest !~ GUID_LINE && rest !~ /^($|#|Chassis [0-9]|Hostname:|Non-Chassis Nodes)/)
		note_once("foreign", FNR, "skipping this line, and any other that is not part of a dump")
}

END {
	if (failed)
		exit 1
	check_dump()
}
