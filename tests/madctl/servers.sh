# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Why a request reaches no server, or not the right one.

# drops COUNT REASON: on the servers' port, in all.
drops() {
	eventually json "$1" ".ports[].drops.$2" stats wire0/2 port
}

has_no_owner() {
	capture dropped dropped wire0/2 && madctl-stage ask 1 && fabric_end dropped &&
		prints ' dropped no_owner .* class 0x0b method Get ' cat "$FABRIC_LOGS/dropped.out"
}

overflows_the_descriptor() {
	local agent='.[] | [.backlog, .drops.umad_queue_full]' trace=/sys/kernel/tracing

	mountpoint -q $trace || mount -t tracefs tracefs $trace || return
	: >$trace/trace && echo 1 >$trace/events/madcore/mad_drop/enable &&
		madctl set max_queued 50 && stage server never-read && capture dropped dropped &&
		madctl-stage ask 200 && drops 150 umad_queue_full &&
		json '[50,150]' "$agent" agent pid "$(pid_of server)" &&
		capture_ends dropped '150 dropped by the layer: umad_queue_full' &&
		prints_times 150 'reason=umad_queue_full$' cat $trace/trace &&
		prints '^madcore_drops_total\{.*port="2",reason="umad_queue_full"\} 150$' madctl stats --prometheus &&
		prints '^madcore_backlog\{.*port="2"\} 50$' madctl stats --prometheus &&
		prints '^note wire0/2 drops: umad_queue_full on QP1, 150 in all, .*does not read' eval 'madctl check wire0/2; :' &&
		echo 0 >$trace/events/madcore/mad_drop/enable && madctl set max_queued 262144
}

claim_outranks() {
	stage claimant never-read 0x31 && capture received received method get && madctl-stage ask 1 &&
		fabric_end received && prints " agent $(madctl -j agent pid "$(pid_of claimant)" | jq '.[].id')\$" \
			cat "$FABRIC_LOGS/received.out" && fabric_end claimant
}

second_server_is_refused() {
	! madctl-stage never-read && prints "madctl-stage\\[$(pid_of server)\\].*/1 Get\$" madctl agent class 11 &&
		prints "belongs to process madctl-stage, pid $(pid_of server); refused to" dmesg
}

sends_them_elsewhere() {
	stage redirector redirect 0x777 && { timeout 3 madctl-stage ask 1 || :; } &&
		prints ' redirect_sent=' eval 'madctl stats wire0/2 port | tr , " "' &&
		prints "pid $(pid_of redirector) .* to lid 1911 " madctl redirect offers && fabric_end redirector
}

never_arrives() {
	capture near wire0/1 sent && capture far wire0/2 received && madctl-stage timeouts 1 &&
		capture_ends near '1 captured, 0 missed' && capture_ends far '0 captured, 0 missed'
}

goes_round() {
	madctl redirect flush && madctl-stage circle 60000 && json 1 '.ports[].drops.redirect_loop' stats wire0/1 port
}

sa_is_busy() {
	madctl-stage busy 1 && json '[1,1]' '.classes[].counters | [.busy, .sa_window_cut]' stats wire0/1 class sa
}

# rmpp_drops REASON COUNT SETTING VALUE: madctl-stage begins COUNT messages.
rmpp_drops() {
	madctl set "${@:3}" && stage segments segments "$2" &&
		eventually json true ".ports[].drops.$1 > 0" stats wire0/2 port && fabric_end segments
}

symptom no_owner has_no_owner
symptom umad_queue_full overflows_the_descriptor
symptom 'no drop, and capture received shows another agent' claim_outranks
symptom 'another agent has the same version and method' second_server_is_refused
require "the server ends" fabric_end server
symptom 'no drop, and redirect_sent rises' sends_them_elsewhere
symptom 'it is sent, and the far end does not receive it' never_arrives
symptom 'drop_redirect_loop rises' goes_round
if prints '^pace_sa on$' madctl set pace_sa >/dev/null; then
	symptom 'BUSY or sa_window_cut rises' sa_is_busy
fi
symptom drop_rmpp_evicted rmpp_drops rmpp_evicted 5 max_reassemblies 2
symptom 'drop_rmpp_expired or drop_rmpp_aborted' rmpp_drops rmpp_aborted 1 max_reassemblies 9
symptom drop_rmpp_too_long rmpp_drops rmpp_too_long 0 max_message_kb 1
