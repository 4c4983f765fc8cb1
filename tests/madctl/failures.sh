# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The history of failures, after their programs have gone.

TRACE=/sys/kernel/tracing
DATE='20[0-9-]{8}T[0-9:.]{15}'

# leaves "PART COUNT" LINE: the last failure after that part of madctl-stage.
leaves() {
	# shellcheck disable=SC2086 # a list
	madctl-stage $1 && madctl failures >/tmp/output &&
		prints "^$DATE wire0/1 madctl-stage\\[[0-9]+\\] uid 0 $2" tail -n 1 /tmp/output
}

success_leaves_nothing() {
	madctl-actor flood 3 && json '[]' . failures
}

names_a_late_reply() {
	leaves 'late 50' '.*: timed out after [0-9.]+m?s; the reply came late, after [0-9.]+m?s$' &&
		json '[true,true]' '.[-1] | [.waited_us >= 50000, .late_us - .waited_us >= 600000]' failures &&
		json true '.classes[].responses.p99_us > 600000' stats wire0/1 class 11
}

all_are_counted() {
	json '[16,11,1,1,1,1]' '.ports[].counters |
		[.failed, .cancelled, .error_reply, .late_reply, .send_error, .send_aborted]' stats wire0/1 port
}

filters_choose_failures() {
	local tid pid

	read -r tid pid < <(madctl -j failures status 0x300 | jq -r '.[] | "\(.tid) \(.pid)"') &&
		json 1 length failures tid "$tid" && json 1 length failures tid 7 class sa &&
		json 1 length failures pid "$pid" && json 1 length failures status error &&
		json '["fe80::dead"]' 'map(.dgid)' failures lid 0x777 attribute pathrecord &&
		json 2 length failures method set && json 0 length failures wire0/2
}

follow_prints_each_once() {
	fabric_spawn follow madctl -j failures --follow attribute 0x31 class 11 lid 288 </dev/null &&
		eventually prints_times 12 outcome cat "$FABRIC_LOGS/follow.out" && madctl-stage give-up 2 &&
		eventually prints_times 14 outcome cat "$FABRIC_LOGS/follow.out" && fabric_end follow &&
		gives 14 jq -s 'map(.tid) | unique | length' "$FABRIC_LOGS/follow.out"
}

others_need_admin() {
	chmod a+rw /dev/infiniband/umad* && "${NOBODY[@]}" madctl-stage timeouts 2 &&
		"${NOBODY[@]}" madctl -j failures >/tmp/json && gives '[65534,65534]' jq -c 'map(.uid)' /tmp/json &&
		json '[0,65534]' 'map(.uid) | unique' failures &&
		setpriv --reuid 7 madctl -j failures >/tmp/json && gives '[]' cat /tmp/json &&
		unshare --net madctl -j failures >/tmp/json && gives '[0]' jq -c 'map(.uid) | unique' /tmp/json
}

# The second flood has a new name for each few entries.
a_flood_hides_only_itself() {
	local before i

	before=$(madctl -j failures | jq -c 'map(.tid)') && madctl-stage timeouts 1500 flood || return
	for i in {1..12}; do
		setpriv --reuid 7 madctl-stage timeouts 50 "flood$i" || return
	done
	json 512 length failures && json "$before" 'map(select(.process == "madctl-stage").tid)' failures
}

name_is_text() {
	madctl-stage timeouts 1 $'\e[2J\n' && prints ' \\x1b\[2J\\x0a\[' madctl failures &&
		prints ' like that of \\x1b\[2J' eval 'madctl check wire0/1 timeout 1 since 3; :'
}

is_traced() {
	mountpoint -q $TRACE || mount -t tracefs tracefs $TRACE || return
	: >$TRACE/trace && echo 1 >$TRACE/events/madcore/mad_fail/enable && madctl-stage refusal 0x600 &&
		echo 0 >$TRACE/events/madcore/mad_fail/enable &&
		prints 'mad_fail: .* status=0x600 .* outcome=error_reply$' cat $TRACE/trace
}

capture_filters() {
	local name

	capture lid lid 0x777 && capture status status error && capture tid tid 7 && capture failed failed &&
		madctl-stage path 1 && madctl-stage refusal 0x300 || return
	for name in lid:3 status:3 tid:5 failed:2; do
		capture_ends "${name%:*}" "${name#*:} captured, 0 missed" || return
	done
	prints ' failed timed_out lid 1911 .* PathRecord ' cat "$FABRIC_LOGS/lid.out" &&
		prints ' received .* status 0x0300 \(No Records\) ' cat "$FABRIC_LOGS/status.out"
}

capture_follows_a_process_and_a_rename() {
	stage server never-read && capture pid pid "$(pid_of server)" && madctl-stage ask 1 &&
		eventually grep ' wire0/2 received' "$FABRIC_LOGS/pid.out" && rdma dev set wire0 name other &&
		madctl-stage ask 1 && capture_ends pid '2 captured, 0 missed' &&
		grep ' other/2 received' "$FABRIC_LOGS/pid.out" && rdma dev set other name wire0 &&
		fabric_end server && exits 1 'no such process' madctl capture pid 4000000
}

check "a request that succeeds leaves nothing" success_leaves_nothing
symptom '"timed out" or "the caller gave up", to one other LID or route' leaves 'path 2' \
	'class SubnAdm method Get attribute PathRecord tid .* lid 1911 dgid fe80::dead attempts 3: timed out after'
symptom 'any other "answered with an error"' leaves 'refusal 0x300' \
	'.* MCMemberRecord status 0x0300 .* mgid ff12::7 attempts 1: answered with an error: No Records$'
check "11 requests whose caller gives up first are 11 failures" eval \
	"leaves 'give-up 11' '.*: the caller gave up after' && prints_times 11 'gave up' madctl failures"
symptom '"the reply came late"' names_a_late_reply
symptom '"the adapter could not send it"' leaves 'send-error 50' '.*: failed, as the adapter could not send it'
symptom '"aborted by the RMPP receiver"' leaves 'abort 1000' '.*: aborted by the RMPP receiver'
check "stats counts each outcome" all_are_counted
check "each filter chooses its failures" filters_choose_failures
check "--follow prints each failure once" follow_prints_each_once
check "other users' entries need admin rights" others_need_admin
check "a flood displaces only its own entries, under one name or many" a_flood_hides_only_itself
# Until the floods are 3 s old, check may name only those.
check "a process name stays text, in check too" eventually name_is_text
check "a failure is traced" is_traced
check "capture filters by LID, status and TID, decodes statuses, and shows timeouts" capture_filters
check "it filters by pid, and follows a rename" capture_follows_a_process_and_a_rename
check "it stops after a duration" exits 0 '0 captured' madctl capture duration 1s
