# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# Fabric events from unmodified OpenSM. HCA 0 has the first SM, HCA 1 the
# subscribers, and HCA 2 first a cable to pull and then the standby SM.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh
# shellcheck source=tests/inform/helpers.sh
. /madcore/tests/inform/helpers.sh

ANY=65535
AUDIT_MS=/sys/module/ib_core/parameters/mad_event_audit_ms
# A change of SM raises two events at the port, which may or may not come together.
MISSED='missed( missed)*'

load_modules() {
	load_core mad_event_audit_ms=3600000 && load_umad
}

subscribe_without_an_sm() {
	subscribe eager -n 66 && fabric_start_sm 0 --priority 10 &&
		fabric_await_sm 0 'SUBNET UP' && eventually transcript_is eager "accepted( $MISSED)?" &&
		fabric_end eager && sa_is_empty
}

start_subscribers() {
	starts groups -n 66 && starts links -n 128 -p 2 && starts vendors -v &&
		load_ours madcore_subscriber hca="${HCA_NAME}1" trap=65 && sees kernel accepted &&
		sa_has 65 66 128 "$ANY"
}

security_trap_is_accepted() {
	starts security -n 256 && sa_has "$ANY" "$ANY" && fabric_end security && sa_has 65 66 128 "$ANY"
}

start_wildcards() {
	starts node -s "$(gid_of 2)" && starts bystander -s "$(gid_of 1)" && sa_has "$ANY" "$ANY"
}

unlink_node() {
	pull_cable 2 && all_see "node kernel" "65:$(gid_of 2)" && sees links 128
}

relink_node() {
	replace_cable 2 && sees node "64:$(gid_of 2)" && sees links 128
}

# joining_reaches "NAME..."
joining_reaches() {
	new_group && all_see "$1" "66:$group"
}

one_leaves() {
	starts twin -n 66 && joining_reaches "groups twin" && fabric_end twin KILL &&
		joining_reaches groups
}

wildcards_leave() {
	all_see "node bystander" && fabric_end node && fabric_end bystander KILL &&
		sa_has 65 66 128 "$ANY" && joining_reaches groups
}

is_stopped() {
	grep '^State:.*stopped' "/proc/$1/status"
}

stopped_reader_loses_its_own() {
	local pid first

	starts sleepy -n 66 -q 1 && pid=$(<"$FABRIC_STATE/sleepy.pid") && kill -STOP "$pid" &&
		eventually is_stopped "$pid" && joining_reaches groups && first=$group &&
		joining_reaches groups && joining_reaches groups && kill -CONT "$pid" &&
		sees sleepy "66:$first" lost:2 && fabric_end sleepy
}

# ERR 1A06 is OpenSM giving up on a Report.
every_report_was_acknowledged() {
	[ "$(mad_counter notice_queued)" -gt 0 ] && prints_times 0 'ERR 1A06' cat "$FABRIC_LOGS/sm0.log"
}

fail_over() {
	fabric_start_sm 2 --priority 5 && fabric_await_sm 2 'Entering STANDBY state' &&
		fabric_end sm0 KILL && fabric_await_sm 2 'SUBNET UP' &&
		all_see "groups links vendors kernel" "$MISSED" && sa_has 65 66 128 "$ANY"
}

events_come_from_the_new_sm() {
	joining_reaches groups && pull_cable 0 && sees kernel "65:$(gid_of 0)" && sees links 128 &&
		replace_cable 0 && sees links 128
}

all_leave() {
	fabric_end groups KILL && fabric_end links KILL && fabric_end vendors &&
		rmmod madcore_subscriber && sa_is_empty
}

start_old_listener() {
	fabric_spawn "$1" inform-legacy "${HCA_NAME}1" listen 66 </dev/null && sees "$1" subscribed
}

# While both have a record, the SA reports twice, as the manual warns.
old_listener_comes_first() {
	start_old_listener early && starts second -n 66 && new_group &&
		sees early 66 66 && sees second "66:$group" "66:$group" &&
		fabric_end second && sa_has 66 && new_group && sees early 66 &&
		fabric_end early && sees early unsubscribed && sa_is_empty
}

old_listener_comes_second() {
	starts first -n 66 && start_old_listener late && new_group &&
		sees late 66 66 && sees first "66:$group" "66:$group" &&
		fabric_end late && sees late unsubscribed && sa_has 66 && joining_reaches first &&
		fabric_end first && sa_is_empty
}

# The subscriber on HCA 0 has no audit due, and shows that the ports got no event.
restart_sm_unannounced() {
	{ cat /madcore/sim/guest/opensm.conf && echo 'no_clients_rereg TRUE'; } >/tmp/quiet.conf
	starts unaudited -n 66 -C "${HCA_NAME}0" && sa_has 66 && echo 3000 >"$AUDIT_MS" &&
		starts audited -n 66 && sa_has 66 66 && fabric_end sm2 KILL &&
		fabric_start_sm 2 --config /tmp/quiet.conf && fabric_await_sm 2 'SUBNET UP' &&
		sees audited "$MISSED" && joining_reaches audited && sees unaudited
}

unplug_under_subscribers() {
	madsim-bridge unplug "${HCA_NAME}1" && sees audited gone madcore-events &&
		prints 'No such device' cat "$FABRIC_LOGS/audited.out" && fabric_end audited &&
		fabric_end unaudited
}

unsupported_on_a_stock_core() {
	unload_module ib_core && STACK=stock load_core && UMAD=madcore load_umad && fabric_start 1 &&
		complains 'not supported' madcore-events -C "${HCA_NAME}0" && fabric_stop
}

require "our ib_core and ib_umad load" load_modules
require "three HCAs are cabled to ibsim" eval 'fabric_use_fat_tree 8 && fabric_start 3'
vital "a subscription made before there is an SM is accepted later" subscribe_without_an_sm
check "a meaningless filter gets EINVAL" complains 'Invalid argument' madcore-events -C "${HCA_NAME}1" -l 9-3
check "the descriptor survives bad input and loses nothing" inform-descriptor "${HCA_NAME}1"

vital "three programs and a kernel client are accepted, with a record each" start_subscribers
check "trap 256, which OpenSM refuses by number, gets a record for any" security_trap_is_accepted
check "subscribers to any trap replace the generic records with one" start_wildcards
check "pulling a cable reaches those who asked" unlink_node
check "so does putting it back" relink_node
check "so does a new multicast group" joining_reaches groups
check "one of two equal subscribers is killed, and the other goes on" one_leaves
check "the wildcards leave, and the records by number return" wildcards_leave
check "a stopped reader loses only its own events, and learns how many" stopped_reader_loses_its_own
vital "after a failover all are subscribed again, and told so" fail_over
check "the first SM missed no acknowledgment" every_report_was_acknowledged
check "events come from the new SM" events_come_from_the_new_sm
check "each has seen exactly its own events" all_see "groups links vendors kernel"
check "when all have left or been killed, saquery IIR is empty" all_leave

check "a Report listener that came first keeps its Reports and its record" old_listener_comes_first
check "one that comes later gets Reports, and leaves our record alone" old_listener_comes_second
check "an audit notices an SM restart that raises no event" restart_sm_unannounced
check "unplugging the HCA ends its subscriptions with word of that" unplug_under_subscribers
require "the fabric stops" fabric_stop
on_debug_kernel || [ "$HCA" != madsim ] ||
	check "on a stock core, subscribing is not supported" unsupported_on_a_stock_core
finish
