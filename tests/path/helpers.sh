# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2034 # the parts of the suite use these names
# The fabric of fabric.topo, and asking it the queries of mtu.table.

# Software HCAs by number, and every adapter's LID.
SM=0 EVEN_SERVER=1 ODD_SERVER=2 TAVOR=3 ORDINARY=4
NAMES=(sm even-server odd-server tavor ordinary)
declare -A LID=([sm]=1 [even-server]=4 [odd-server]=5 [tavor]=6 [ordinary]=7 [far]=8 [far-tavor]=9)

ASKER=/sys/module/path_asker/parameters/query

declare -A COLUMN
ROWS=() QUERIES=()
while read -r row query opensm quirk chosen tavor; do
	[[ $row != \#* ]] || continue
	ROWS+=("$row") QUERIES+=("$query")
	COLUMN[opensm]+="$opensm " COLUMN[quirk]+="$quirk "
	COLUMN[chosen]+="$chosen " COLUMN[tavor]+="$tavor "
done </madcore/tests/path/mtu.table

# The topology numbers each adapter's GUID by its LID.
declare -A GID
for name in "${!LID[@]}"; do
	GID[$name]=fe80::200:0:300:${LID[$name]}01
done

start_fabric() {
	local n

	/madcore/sim/topologies/import /madcore/tests/path/fabric.topo "$FABRIC_STATE" &&
		fabric_start 0 || return
	for n in "${!NAMES[@]}"; do
		madsim-bridge plug "madsim$n" "${NAMES[n]}" || return
	done
}

# restart_sm TRUE|FALSE: the value of enable_quirks. ibsim's ports show a SubnetTimeout
# of 31 whatever they are told, so OpenSM is made to agree with them.
restart_sm() {
	local n

	fabric_end sm$SM || return
	cat /madcore/sim/guest/opensm.conf - <<<"enable_quirks $1"$'\nsubnet_timeout 31' >/tmp/opensm.conf
	fabric_start_sm $SM --config /tmp/opensm.conf && fabric_await_sm $SM 'SUBNET UP' || return
	for n in "${!NAMES[@]}"; do
		eventually fabric_port_is "$n" ACTIVE && [ "$(fabric_lid "$n")" = "${LID[${NAMES[n]}]}" ] || return
	done
}

set_tavor() {
	echo "$1" >/sys/module/ib_core/parameters/mad_tavor
}

# ask WAY N FROM TO QUERY...: from HCA N, about the path between two adapters by name.
# The ways are a Get by GIDs and a GetTable by LIDs through umad, and those of the module.
ask() {
	local query outcome

	case $1 in
	get)	path-query get "madsim$2" "${GID[$3]}" "${GID[$4]}" "${@:5}" ;;
	table)	path-query table "madsim$2" "${LID[$3]}" "${LID[$4]}" "${@:5}" ;;
	*)	for query in "${@:5}"; do
			echo "$1 madsim$2 ${GID[$3]} ${GID[$4]} $query" >$ASKER
			read -r outcome <$ASKER && echo "$outcome"
		done ;;
	esac
}

# answers COLUMN WAY N FROM TO: every row of the table gets that column's answer.
answers() {
	local expected got i status=0

	read -r -a expected <<<"${COLUMN[$1]}"
	mapfile -t got < <(ask "${@:2}" "${QUERIES[@]}")
	for i in "${!ROWS[@]}"; do
		[ "${got[i]-}" != "${expected[i]}" ] || continue
		echo "$2: ${ROWS[i]} got ${got[i]-nothing}, not ${expected[i]}"
		status=1
	done
	((${#ROWS[@]})) && return $status
}

# answers_every_way COLUMN N FROM TO
answers_every_way() {
	local way status=0

	for way in get table sa agent; do
		answers "$1" $way "${@:2}" || status=1
	done
	return $status
}
