# SPDX-License-Identifier: GPL-2.0-only
#
# Read a line of "ibnetdiscover -p" into the tables of read-dump.awk:
#
#   CA 2 1 0x0002c90300001235 4x EDR - SW 1 7 0x0002c90300005678 ( 'host' - 'leaf' )
#
# Each end has a kind, a LID, a port and that port's GUID. So the report cannot tell which ports
# belong to one adapter, nor how many ports a node has beyond the last that it lists.

BEGIN {
	REPORT_KIND["SW"] = "Switch"
	REPORT_KIND["CA"] = "Ca"
	REPORT_KIND["RT"] = "Rt"
	REPORT_END = "(SW|CA|RT)[ \t]+[0-9]+[ \t]+[0-9]+[ \t]+0x[0-9a-fA-F]+"
}

# Defines the node if it is new, and returns its ID. Sets "report_port".
function take_report_end(    end, field, kind, id) {
	end = take(REPORT_END)
	if (split(end, field, /[ \t]+/) != 4 || length(field[4]) > 18)
		fail(FNR, "expected SW, CA or RT, then a LID, a port and a GUID")
	kind = REPORT_KIND[field[1]]
	id = ID_PREFIX[kind] full_guid(field[4])
	report_port = field[3] + 0
	if (report_port < 1 || report_port > 254)
		fail(FNR, "expected a port from 1 to 254")
	if (!(id in type))
		define_node(id, kind, report_port)
	if (report_port > ports[id])
		ports[id] = report_port
	lid[id, kind == "Switch" ? 0 : report_port] = lid_in("lid " field[2])
	if (kind != "Switch") {
		port_guid[id, report_port] = substr(id, 3)
		note_once("report", FNR, "this report has no node GUIDs, so each port of an adapter " \
			  "becomes a node of its own")
	}
	return id
}

# Most cables have a line for each end.
function add_report_cable(id, port, other, other_port) {
	if ((id, port) in peer && (peer[id, port] != other || peer_port[id, port] != other_port))
		fail(FNR, "line " cabled_at[id, port] " disagrees about the other end of this cable")
	if (!((id, port) in peer))
		cabled_at[id, port] = FNR
	peer[id, port] = other
	peer_port[id, port] = other_port
}

function read_report_line(    id, port, other, given_rate, names, between) {
	id = take_report_end()
	port = report_port
	given_rate = take("[0-9]+[xX]") take("[A-Z]+(10)?")
	if (!match(rest, "^[^']*-[ \t]+" REPORT_END)) {
		if (rest !~ /'.*'$/ || rest ~ /^[^']*[-(]/)
			fail(FNR, "expected the far end of a cable, or a description in quotes")
		match(rest, /'.*'$/)
		description[id] = substr(rest, RSTART + 1, RLENGTH - 2)
		return
	}
	match(rest, REPORT_END)
	rest = substr(rest, RSTART)
	other = take_report_end()
	add_report_cable(id, port, other, report_port)
	add_report_cable(other, report_port, id, port)
	cabled_at[id, port] = FNR
	rate[id, port] = given_rate

	if (!match(rest, /'.*'[ \t]+-[ \t]+'.*'/))
		fail(FNR, "expected both descriptions, as in ( 'host' - 'leaf' )")
	names = substr(rest, RSTART + 1, RLENGTH - 2)
	between = match(names, /'[ \t]+-[ \t]+'/)
	description[id] = substr(names, 1, between - 1)
	description[other] = substr(names, between + RLENGTH)
}
