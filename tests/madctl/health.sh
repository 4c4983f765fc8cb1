# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Trouble on a fabric, as check, failures and events tell it. OpenSM is on HCA 0.

HOST=${HCA_NAME}1
FAST=(timeout 2s)

bring_up() {
	# shellcheck disable=SC2119 # no module parameters
	unload_module ib_core && load_core && fabric_use_fat_tree 8 && fabric_start 3 && chmod a+rw /dev/infiniband/umad*
}

# unhealthy PATTERN [ARG...]: check fails, and says why in its first line.
unhealthy() {
	local status=0

	madctl check "$HOST" "${FAST[@]}" "${@:2}" >/tmp/check || status=$?
	cat /tmp/check
	[ $status -eq 1 ] && prints "^UNHEALTHY: $HOST/1 $1" head -n 1 /tmp/check
}

# shellcheck disable=SC2120 # the arguments come through eventually
healthy() {
	prints '^HEALTHY$' madctl check "$HOST" timeout 30s "$@"
}

last_failure() {
	madctl failures "$HOST" | grep -v ' madctl\[' | tail -n 1
}

signal_sm() {
	kill "-$1" "$(pid_of sm0)"
}

# listen NAME ARG...
listen() {
	fabric_spawn "$1" madctl events "$HOST" "${@:2}" </dev/null && heard "$1" accepted
}

heard() {
	eventually prints "$2" cat "$FABRIC_LOGS/$1.out"
}

counts() {
	eventually json true ".ports[] | $1 > 0" stats "$HOST" port
}

loads_a_redirect_early() {
	make_etc_writable && mkdir -p "${CONF%/*}" &&
		echo "redirect add $(fabric_guid 1) class perf lid 70 to lid 90 pkey 0x8005" >"$CONF" &&
		madctl set --load && rm "$CONF" && json 0 length redirect &&
		printf '%s\n' 'Default=0x7fff : ALL=full;' 'Other=0x5 : ALL=full;' >/tmp/two.conf
}

waits_for_an_sm() {
	fabric_spawn early madctl events trap 64,65 </dev/null && heard early 'is not active; waiting' &&
		unhealthy 'port: the link is up, but no SM' && fabric_start_sm 0 --Pconfig /tmp/two.conf &&
		fabric_await_sm 0 'SUBNET UP' && heard early ' port_up lid ' && heard early ' sm_changed sm_lid ' &&
		heard early accepted && fabric_end early
}

names_the_sm() {
	local name

	name=$(<"/sys/class/infiniband/${HCA_NAME}0/node_desc") && healthy >/tmp/check && cat /tmp/check &&
		grep -F "ok $HOST/1 sm: LID $(fabric_lid 0), GUID $(fabric_guid 0), \"$name\", master" /tmp/check &&
		grep -E "^ok $HOST/1 sa: answers in [0-9.]+[mu]?s$" /tmp/check &&
		json "[true,3,\"$(fabric_guid 0)\",true]" '[.healthy, (.ports | length), .ports[2].sm_guid, .ports[2].sa_us > 0]' \
			check timeout 30
}

ranks_sources() {
	madctl-load "$HOST" paths 40 && madctl-load "${HCA_NAME}2" paths 20 &&
		json "[[$(fabric_lid 1),\"PathRecord\",40],[$(fabric_lid 2),\"PathRecord\",20]]" \
			'.sources[:2] | map([.lid, .attribute_name, .requests])' stats "${HCA_NAME}0" sources &&
		prints " $(fabric_lid 1) +SubnAdm Get PathRecord +40\$" madctl stats sources
}

shows_a_route() {
	capture route "$HOST" class DR && smpdump -C "$HOST" -D 0,1,7,7,7 0x11 && fabric_end route &&
		grep ' sent .* path 0,1,7,7,7 hop 1 ' "$FABRIC_LOGS/route.out" &&
		prints ' smpdump\[.* path 0,1,7,7,7 attempts [0-9]+: timed out' last_failure && healthy
}

batch_example_runs() {
	gives "$(fabric_lid 0): $(<"/sys/class/infiniband/${HCA_NAME}0/node_desc")"$'\n'"4000: timed out" \
		madcore_send_batch-example "$HOST" "$(fabric_lid 0)" 4000
}

sa_is_stopped() {
	signal_sm STOP || return
	for _ in {1..11}; do
		! saquery -C "$HOST" -t 100 NodeRecord || return
	done
	json '[11,["saquery"]]' '[length, (map(.process) | unique)]' failures "$HOST" attribute NodeRecord &&
		unhealthy 'sm: .*no answer' && grep '^FAIL .* sa: no answer' /tmp/check &&
		grep '^note .* failures: 11 like that of saquery.*: the SA was down, stuck or overloaded$' /tmp/check
}

# The SA is still stopped.
one_owner_floods() {
	madctl set "$HOST" max_sa_window 2 && fabric_spawn flood madctl-load "$HOST" paths 600 </dev/null &&
		fabric_await flood grep -qs ready "$FABRIC_LOGS/flood.out" &&
		madctl -j status "$HOST" >/tmp/status && jq -e '.ports[].sa_waiting > 0' /tmp/status &&
		json '"madctl-load"' '.agents | max_by(.outstanding).process' stats "$HOST" agent
}

sa_goes_on() {
	madctl set "$HOST" max_sa_window inherit && fabric_end flood && signal_sm CONT && eventually healthy
}

loses_packets() {
	madsim-bridge lose "$HOST" out 40 1 3 && madctl-load "$HOST" retried 30 && madsim-bridge lose "$HOST" out 0 &&
		counts .counters.retried
}

limit_binds_an_unpaced_flood() {
	local start=${EPOCHREALTIME/./}

	madctl limit add uid nobody gs 20 && NO_PACING=1 "${NOBODY[@]}" madctl-load "$HOST" paths 30 &&
		((${EPOCHREALTIME/./} - start > 1000000)) && json true '.[].held > 0' limit && madctl limit del uid nobody
}

# relay NUMBER [TYPE]: HCA 2 sends the SM a trap.
relay() {
	madctl-trap "${HCA_NAME}2" "${2:-84}000001$(printf %04x%04x "$1" "$(fabric_lid 2)")"
}

security_trap_comes() {
	listen keys trap BadMKey && relay 257 82 && relay 256 82 && heard keys ' notice trap 256 BadMKey ' &&
		prints_times 1 notice cat "$FABRIC_LOGS/keys.out" && counts .drops.report_unwanted
}

subscribers_are_shown() {
	json "[\"madctl\",$(pid_of keys),0,0,\"generic trap 256\"]" '.[] | [.process, .pid, .uid, .backlog, .filter]' \
		agent subscribers && prints 'madctl\[[0-9]+\] .* generic trap 256$' madctl agent
}

report_from_a_stranger() {
	madctl-load "${HCA_NAME}2" report "$(fabric_lid 1)" && counts .drops.report_not_from_sm && fabric_end keys
}

does_not_read() {
	madctl set max_queued_events 1 && fabric_spawn deaf madctl-load "$HOST" subscriptions 1 </dev/null &&
		fabric_await deaf grep -qs ready "$FABRIC_LOGS/deaf.out" && madctl set max_queued_events 1024 &&
		listen all generic && relay 1000 && relay 1001 && heard all 'trap 1001' && counts .drops.subscriber_full &&
		json 1 '.[].backlog' agent subscribers pid "$(pid_of deaf)" && fabric_end deaf
}

# Each Notice takes half a MiB.
hoards_subscriptions() {
	local trap

	new_tenant && CGROUP=$TENANT fabric_spawn hoarder madctl-load "$HOST" subscriptions 4000 </dev/null &&
		fabric_await hoarder grep -qs ready "$FABRIC_LOGS/hoarder.out" || return
	for trap in {2001..2030}; do
		relay "$trap" || return
	done
	eventually prints_times 30 'trap 20[0-3][0-9] ' cat "$FABRIC_LOGS/all.out" && counts .drops.subscriber_no_memory &&
		is_bounded && tenant_ends hoarder && healthy
}

names_nodes() {
	local bytes name

	bytes=$(sed 's/^0x//; s/../&:/g; s/:$//' <<<"$(fabric_guid 2)") && name=$(<"/sys/class/infiniband/${HCA_NAME}2/node_desc")
	printf '\xef\xbb\xbf# map\r\n%s "rack 7 #2"\r\nnonsense\r\n' "0x$(fabric_node 2 | cut -c 3-)" >/tmp/map &&
		listen mapped trap 64,65 subject "$bytes" --node-name-map /tmp/map && heard mapped '/tmp/map:3: skipping' &&
		fabric_spawn example madcore_subscribe-example "$HOST" "$(fabric_guid 2)" </dev/null && heard example '^up$' &&
		fabric_console "Unlink \"$(fabric_node 2)\"" && heard mapped '^20[0-9-]{8}T.* PortDown .* node "rack 7 #2"$' &&
		heard all " PortDown .* node \"$name\"\$" && heard example '^down$' &&
		fabric_console "ReLink \"$(fabric_node 2)\"" && heard mapped ' PortUp .* node "rack 7 #2"$' &&
		eventually gives $'up\ndown\nup' cat "$FABRIC_LOGS/example.out" && fabric_end mapped && fabric_end example
}

cable_is_pulled() {
	local lid

	lid=$(fabric_lid 0) && listen own subject "$(fabric_guid 1)" &&
		fabric_spawn example madcore_subscribe-example "$HOST" "$(fabric_guid 1)" </dev/null && heard example '^up$' &&
		fabric_console "Unlink \"$(fabric_node 1)\"" && heard all ' port_down$' &&
		! perfquery -C "$HOST" -t 100 "$lid" 1 && smpdump -C "$HOST" -D 0,1 0x11 &&
		prints ': failed, as this port was down, after' last_failure && unhealthy 'port: down .*cable'
}

# The SA still repeats its Report of the port's going down. Whichever comes last, a reader is told.
ends_with_the_true_state() {
	fabric_console "ReLink \"$(fabric_node 1)\"" && heard all ' port_up lid ' && heard own ' missed ' &&
		eventually healthy && nap 9000 && cat "$FABRIC_LOGS/own.out" &&
		prints ' (missed|PortUp) ' eval "grep -E ' (missed|notice) ' $FABRIC_LOGS/own.out | tail -n 1" &&
		gives up tail -n 1 "$FABRIC_LOGS/example.out" && fabric_end own && fabric_end example
}

follows_a_rename() {
	rdma dev set "$HOST" name other && relay 3000 && heard all ' other/1 notice trap 3000 ' &&
		rdma dev set other name "$HOST"
}

adapter_stalls() {
	local FAST=(timeout 30s)

	madctl set max_send_stall_ms 500 && fabric_fault 1 stall && { saquery -C "$HOST" -t 20000 NodeRecord || :; } &&
		fabric_fault 1 resume && madctl set max_send_stall_ms 30000 &&
		prints ": stuck in the adapter's send queue" last_failure && unhealthy 'stalls: ' &&
		eventually healthy since 1s
}

sm_is_killed() {
	fabric_end sm0 KILL && { on 1 saquery -c || :; } &&
		prints ' status 0x000c .* Method/Attribute combo not supported$' last_failure &&
		counts .counters.error_reply && unhealthy 'sm: ' since 1s && grep '^FAIL .* sa: .*no SA runs there' /tmp/check
}

# The new SM makes every port but its own a limited member.
another_sm_takes_over() {
	echo 'Default=0x7fff : ALL=limited, SELF=full;' >/tmp/limited.conf &&
		fabric_start_sm 2 --Pconfig /tmp/limited.conf && fabric_await_sm 2 'SUBNET UP' &&
		heard all " sm_changed sm_lid $(fabric_lid 2) node " && eventually healthy since 1s
}

is_a_limited_member() {
	fabric_spawn limited madctl events "$HOST" </dev/null && heard limited 'not a full member' && fabric_end limited
}

require "three HCAs are cabled" bring_up
require "cgroups are mounted" mount_cgroups
vital "a saved redirect is loaded before the port has its P_Key" loads_a_redirect_early
symptom '"is not active", or no line at all' waits_for_an_sm
check "that redirect is in force once the SM has given the P_Key" eventually json '[90]' 'map(.to.lid)' redirect
check "check names the SM, and times it and the SA" names_the_sm
check "stats sources ranks the nodes that ask the SA" ranks_sources
check "capture and failures show a directed route, whose silence is no fault of this host" shows_a_route
check "the example of madcore_send_batch(3) runs, and knows a timeout report" batch_example_runs
symptom '"timed out" or "the caller gave up", to the SM'\''s LID' sa_is_stopped
symptom 'sa_waiting is high, and one agent has most of PENDING' one_owner_floods
symptom 'sa_waiting is high, and sa_window is at max_sa_window' jq -e '.ports[].sa_window == 2' /tmp/status
vital "check passes again once the SA goes on" sa_goes_on
symptom 'RETRY rises, but P50 is low' loses_packets
check "a limit binds a program that has opted out of pacing" limit_binds_an_unpaced_flood
symptom 'accepted, and drop_report_unwanted rises' security_trap_comes
check "agent shows the subscribers" subscribers_are_shown
symptom 'drop_report_not_from_sm rises' report_from_a_stranger
symptom 'madctl gets them, and drop_subscriber_full rises' does_not_read
check "a tenant's unread Notices are charged to it, and others get theirs" hoards_subscriptions
check "events names nodes, and the example of madcore_subscribe(3) follows one" names_nodes
symptom '"this port was down"' cable_is_pulled
check "once it is back, subscribers end with the true state" ends_with_the_true_state
check "events follows a rename" follows_a_rename
symptom '"stuck in the adapter'\''s send queue"' adapter_stalls
symptom '"Method/Attribute combo not supported", from the SM'\''s LID' sm_is_killed
check "events tells of another SM" another_sm_takes_over
symptom '"is not a full member"' is_a_limited_member
require "the listener ends" fabric_end all
require "the fabric stops" fabric_stop
