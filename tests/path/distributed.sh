# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The SM's node redirects PathRecord queries to two servers, by the parity of the LID.

GET=0x01 GET_TABLE=0x12

start_server() {
	fabric_spawn "${NAMES[$1]}" path-record-server -C "madsim$1" -r 3600 -v </dev/null
	fabric_await "${NAMES[$1]}" grep -q 'Serving paths among 10 ports' "$FABRIC_LOGS/${NAMES[$1]}.out"
}

start_redirector() {
	fabric_spawn redirector madcore-redirector -C "madsim$SM" -a 0x35 3 2 \
		"lid=${LID[even-server]}" "lid=${LID[odd-server]}" </dev/null
	fabric_await redirector grep -q Redirecting "$FABRIC_LOGS/redirector.out"
}

# served_by SERVER CLIENT PATTERN COMMAND...: COMMAND succeeds, and makes that server
# log the client's request. The other server never sees this client.
served_by() {
	local log=$FABRIC_LOGS/${NAMES[$1]}.out client="^lid ${LID[${NAMES[$2]}]} " before

	before=$(wc -l <"$log")
	"${@:4}" && tail -n +$((before + 1)) "$log" | grep -E "$client.*$3" &&
		! grep "$client" "$FABRIC_LOGS/${NAMES[EVEN_SERVER + ODD_SERVER - $1]}.out"
}

# One sorted line for each path that saquery finds from HCA N.
paths() {
	on "$1" saquery -t 60000 "${@:2}" PathRecord |
		awk '/dump:/ { printf "\n"; next } { printf " %s", $1 }' | grep . | sort
}

# same_as_opensm N SAQUERY-ARG...: but for the MTU of 1K to and from the Tavors.
same_as_opensm() {
	diff <(sed -E '/[ds]lid\.+[69] /s/(mtu\.+0x8)4/\13/' /tmp/opensm-paths) <(paths "$@")
}

learn_opensms_paths() {
	paths "$ORDINARY" >/tmp/opensm-paths && prints_times 100 slid cat /tmp/opensm-paths
}

finds() {
	prints "^$1\$" ask sa "$ORDINARY" ordinary "$2" 0:00
}

set_tavor off
require "OpenSM lists all 100 paths" learn_opensms_paths
check "a server refuses the port of the SM" \
	complains 'already has an SA' path-record-server -C "madsim$SM"
vital "two servers learn the subnet" eval "start_server $EVEN_SERVER && start_server $ODD_SERVER"
vital "the SM's node redirects PathRecord to them" start_redirector
check "a second redirector is refused" \
	complains 'cannot redirect' madcore-redirector -C "madsim$SM" -a 0x35 3 2 lid=9
check "so is a target that makes no sense" \
	complains "no field 'lod'" madcore-redirector -C "madsim$SM" 4 1 lod=9

# Each client's first query meets the redirect, and the next ones the cache.
check "saquery on one client is answered by one server" \
	served_by "$EVEN_SERVER" "$TAVOR" "method $GET_TABLE .* paths 1" \
	prints 'mtu\.+0x83' on "$TAVOR" saquery --src-to-dst 6:8
check "the kernel's query on the other client, by the other server" \
	served_by "$ODD_SERVER" "$ORDINARY" "method $GET .* paths 1" finds 4 far
check "the first client's kernel gets the column 'tavor' from its server" \
	served_by "$EVEN_SERVER" "$TAVOR" "method $GET " answers tavor sa "$TAVOR" tavor far
check "the second client's saquery gets OpenSM's 100 paths from its server, but 1K for Tavors" \
	served_by "$ODD_SERVER" "$ORDINARY" "paths 100" same_as_opensm "$ORDINARY"
check "an ordinary path gets the column 'chosen'" answers_every_way chosen "$ORDINARY" ordinary far
check "a Tavor at the far end gets the column 'tavor'" \
	answers_every_way tavor "$ORDINARY" ordinary far-tavor
set_tavor auto
check "a query that is narrowed and redirected gets that column too" \
	answers_every_way tavor "$TAVOR" tavor far

check "an unknown GID is refused" prints '^status0x500$' path-query get "madsim$ORDINARY" 7 fe80::1 0:00
check "an unknown LID has no path" prints '^none$' path-query get "madsim$ORDINARY" 7 65535 0:00
check "nor has another partition" prints_times 0 dump: on "$ORDINARY" saquery --pkey 0x8005 --slid 7 PathRecord
check "the server sends a query for NodeRecords back to OpenSM" \
	served_by "$ODD_SERVER" "$ORDINARY" "attribute 0x0011 status 0x000c" \
	prints_times 10 'NodeRecord dump' on "$ORDINARY" saquery NodeRecord

fabric_console 'Unlink "H-0200000003000800"'
check "a server forgets a port that has left" \
	served_by "$ODD_SERVER" "$ORDINARY" "status 0x0500" eventually finds none far

check "the redirector and the servers end" \
	eval 'fabric_end redirector KILL && fabric_end even-server && fabric_end odd-server'
check "OpenSM answers again" answers opensm sa "$ORDINARY" ordinary far-tavor
