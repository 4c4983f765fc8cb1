# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# perfquery and saquery, unmodified.

# The requests of one run: perfquery asks for ClassPortInfo first.
declare -A GETS=([perfquery]=2 [saquery]=1)

# Milliseconds. No test waits it out.
TOOL_TIMEOUT=10000

# run TOOL [OPTION...]
run() {
	case $1 in
	perfquery)	perfquery -C model0 -t $TOOL_TIMEOUT "${@:2}" 5 1 ;;
	saquery)	saquery -C model0 -t $TOOL_TIMEOUT "${@:2}" NodeRecord ;;
	esac
}

# answered_by QP TOOL
answered_by() {
	prints "(PortXmitData:|NodeDescription)\.+(QP )?$1$" run "$2"
}

is_redirected_once() {
	new_model service_qpn=72 && answered_by 72 "$1" && asked 1 "${GETS[$1]}" &&
		counted redirect_followed 1
}

goes_straight_there() {
	scene && answered_by 72 "$1" && asked 0 "${GETS[$1]}"
}

# shows_the_entry TOOL
shows_the_entry() {
	madctl -j redirect show model0 | jq -e --argjson hits $((2 * GETS[$1] - 1)) '
		debug | length == 1 and
		(.[0] | .to.qpn == 72 and .hits == $hits and (.permanent | not) and .expires_ms > 0)'
}

# perfquery would try again by itself after a timeout.
survives_a_stale_entry() {
	scene service_qpn=80 && answered_by 80 "$1" && asked 1 $((1 + GETS[$1])) &&
		counted redirect_fell_back 1 && counted timed_out 0
}

# With a timeout of an hour, so it is not the clock that ends it.
fails_in_a_loop() {
	local loops

	new_model loop=1 && complains 'failed|timed out' run "$1" -t 3600000 &&
		loops=$(counter drop_redirect_loop) && holds "$loops" -ge 1 &&
		asked "$loops" $((2 * loops))
}

outwaits_busy() {
	new_model busy=3 && answered_by 1 "$1" && asked $((3 + GETS[$1])) 0 && counted busy 3
}

fails_if_busy_for_ever() {
	new_model busy=1000000 && complains . run "$1" -t 2000 &&
		holds "$(model asked_at_qp1)" -ge 2 -a "$(model asked_at_qp1)" -le 100
}

passes_through_when_off() {
	local status=0

	set_parameter "$1" off
	fails_at_once saquery "$2" || status=$?
	set_parameter "$1" on
	return $status
}

# fails_at_once TOOL FILE=VALUE
fails_at_once() {
	new_model "$2" && complains . run "$1" && asked 1 0
}

# libibmad follows by itself, anew in each process.
perfquery_asks_qp1_each_time() {
	new_model service_qpn=72 && answered_by 72 perfquery && answered_by 72 perfquery &&
		holds "$(model asked_at_qp1)" -ge 2
}

has_gone_round() {
	(($(model asked_elsewhere) > 1000))
}

perfquery_circles() {
	new_model loop=1 && fabric_spawn circling perfquery -C model0 -t $TOOL_TIMEOUT 5 1 </dev/null &&
		fabric_await circling has_gone_round && fabric_end circling
}

resets_once() {
	new_model service_qpn=72 && answered_by 72 perfquery && scene set_ms=600 &&
		run perfquery -R -t 1000 && holds "$(model sets)" -eq 1
}

follows_by_itself() {
	new_model service_qpn=72 redirect_pkey=0 && answered_by 72 perfquery
}

test_tools_on_either() {
	check "perfquery -R resets once, though the target takes 600 of its 1,000 ms" resets_once
	check "perfquery gets to a target whose P_Key is 0" follows_by_itself
}

test_tools_on_madcore() {
	local tool

	for tool in perfquery saquery; do
		check "$tool is redirected once, and gets its answer" is_redirected_once $tool
		check "the next $tool goes straight to the target" goes_straight_there $tool
		check "madctl shows what was learnt from $tool, and its hits" shows_the_entry $tool
		check "$tool gets past a stale entry within its timeout" survives_a_stale_entry $tool
		check "$tool fails at once in a loop" fails_in_a_loop $tool
		check "$tool gets its answer after three BUSY replies" outwaits_busy $tool
		check "$tool fails if BUSY lasts, having backed off" fails_if_busy_for_ever $tool
	done
	check "mad_follow_redirects=off passes a redirect on" \
		passes_through_when_off mad_follow_redirects service_qpn=72
	check "mad_retry_busy=off passes BUSY on" passes_through_when_off mad_retry_busy busy=1
}

test_tools_on_stock() {
	local tool

	for tool in perfquery saquery; do
		new_model
		check "$tool gets an answer from a service that stayed" answered_by 1 $tool
		check "stock: $tool fails at the first BUSY" fails_at_once $tool busy=1
	done
	check "stock: saquery fails at a redirect" fails_at_once saquery service_qpn=72
	check "stock: each perfquery is redirected anew" perfquery_asks_qp1_each_time
	check "stock: perfquery is still in a loop after 1000 hops" perfquery_circles
}

table_arrives_whole() {
	saquery -C served0 -P 1 -t 60000 NodeRecord >/tmp/table &&
		diff <(seq -f 'node %g' 500) <(sed -n 's/.*NodeDescription\.*//p' /tmp/table)
}

# The first UD QP of a software HCA is number 2.
test_own_qp() {
	check "a kernel server starts on a UD QP of its own" load_ours redirect_server || return
	check "saquery gets 500 records from it through RMPP" table_arrives_whole
	check "that QP sent a lost segment again" holds "$(counter rmpp_gap served0 2 2)" -ge 1
	check "so does a second saquery" table_arrives_whole
	check "its QP1 sent one redirect, and nothing else" counted sent 1 served0 2 1
	check "the server unloads" unload_module redirect_server
}
