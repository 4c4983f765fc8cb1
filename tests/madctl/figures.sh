# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # the dollars are jq's, or a name's
# agent, stats and top after the story of madctl-actor.

# Quotes, a newline, two kinds of terminal control, and a byte that is no UTF-8.
NASTY_NAME=$'a"\\\n\e[2J\xc2\x9b\xff\xc3\xa9'
NASTY_DEVICE=$'$(x)"\e\\'
CLIENT='select(.port == 1 and .class == 11)'

shows_process() {
	json "[$(pid_of story),1,[\"Get\"],[],0]" \
		'.[] | [.pid, .version, [.methods[].name], .flags, .outstanding]' agent wire0/2 class 11 &&
		json '[2,4,["rmpp"]]' '[.[0].outstanding, .[0].counters.timed_out, .[1].flags]' \
			agent wire0/1 pid "$(pid_of story)" &&
		prints '^wire0/2 +1 +[0-9]+ .* rmpp +SubnAdm/1 Get$' madctl agent class sa
}

shows_modules() {
	local own='.[] | select(.module == "madctl_own_qp") | [.qp > 1, .flags]'

	load_ours madctl_own_qp && json '[true,["full_tid","own_qp"]]' "$own" agent &&
		json '[0,1]' '[.[] | select(.module == "ib_core" and .role == "replier" and .qp < 2).qp]' agent wire0/1 &&
		prints ' \[madctl_own_qp\] ' madctl agent && json '[1,2,3]' '[.ports[].port]' stats port
}

counts_the_story() {
	local counts='.counters | [.sent, .retried, .timed_out, .busy]'

	json '[16,3,4,1]' ".classes[] | $CLIENT | $counts" stats &&
		json '[16,3,4,1]' ".agents[] | select(.outstanding == 2) | $counts" stats agent &&
		json '[17,9,{"unmatched":1}]' '.ports[] | [.counters.sent, .counters.received, .drops]' \
			stats wire0/1 &&
		json '[[11,{"no_owner":7}]]' '[.classes[] | [.class, .drops]]' stats wire0/2 class 0x0b &&
		prints '^wire0/2 +9 +17 +0 +0 +0 +0 +7 .* drop_no_owner=7$' madctl stats port
}

# The slowest of six responses took 0.3 s or more.
times_responses() {
	json '[6,true,true,true]' ".classes[] | $CLIENT | .responses |
		[.count, .p99_us > 300000, .total_us >= 300000, .p50_us > 0 and .p50_us <= .p90_us]" stats
}

ranks_destinations() {
	json '[[1911,3],[1912,1]]' '[.timeouts[] | [.lid, .timeouts]]' stats timeouts &&
		prints '^wire0/1 +1 +lid 1911 +3$' madctl stats
}

is_plain_ascii() {
	"$@" >/tmp/output && ! grep -n '[^ -~]' /tmp/output
}

process_name_stays_text() {
	json '[97,34,92,10,27,91,50,74,155,65533,233]' '.[].process | explode' agent class 11 wire0/2 &&
		! grep $'[\e\x9b\xff]' /tmp/json && is_plain_ascii madctl agent &&
		grep -F 'a"\\\x0a\x1b[2J\xc2\x9b\xff\xc3\xa9[' /tmp/output && is_plain_ascii madctl stats &&
		is_plain_ascii madctl top count 1
}

device_name_stays_text() {
	local status=0

	# shellcheck source=tools/madctl/completion.sh
	. /madcore/tools/madctl/completion.sh
	rdma dev set wire0 name "$NASTY_DEVICE" || return
	madctl stats all --prometheus >/out/stats.prom && is_plain_ascii madctl status &&
		is_plain_ascii madctl set "$NASTY_DEVICE/1" &&
		json '"$(x)\"\u001b\\"' '.ports[].device' stats "$NASTY_DEVICE/1" &&
		completes "$(printf '%q %q %q %q' "$NASTY_DEVICE"/{1,2,3,4})" status '' || status=$?
	rdma dev set "$NASTY_DEVICE" name wire0 && return $status
}

top_shows_totals_then_rates() {
	madctl top wire0/1 port interval 0.1 count 2 >/tmp/output &&
		gives $'Totals\n17\nPer\n0' awk '/^[TP][oe]/ { print $1 } /^wire0/ { print $2 }' /tmp/output
}

top_runs_on_a_terminal() {
	mkdir -p /dev/pts && mount -t devpts devpts /dev/pts && madctl-actor top
}

hides_other_pid_namespaces() {
	unshare --pid --fork madctl -j agent wire0/2 class 11 >/tmp/json &&
		gives '[0,null]' jq -c '.[] | [.pid, .process]' /tmp/json
}

require "a process makes known traffic" act story story "$NASTY_NAME"
check "agent shows its pid, claims, flags and outstanding requests" shows_process
check "agent shows modules, the layer's own agents, and a QP of an agent's own" shows_modules
check "stats counts the traffic per port, class and agent, with drops by reason" counts_the_story
check "stats has the response times" times_responses
check "stats ranks the destinations that time out" ranks_destinations
check "a process name stays text, in JSON and on the terminal" process_name_stays_text
check "so does a device name, in completion too" device_name_stays_text
check "top shows the totals, then the rates" top_shows_totals_then_rates
check "on a terminal, top obeys its keys" top_runs_on_a_terminal
check "a process in another PID namespace is not named" hides_other_pid_namespaces
check "output that cannot be written is a failure" exits 1 'No space' bash -c 'madctl agent >/dev/full'
require "the process ends" fabric_end story
check "its agents go with it" json '[]' '[.[] | select(.pid)]' agent
