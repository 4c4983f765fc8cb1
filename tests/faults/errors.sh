# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Each call for a resource fails in turn; see fault_sites.c. /out/sites lists them.

CONTROLS=/sys/module/fault_sites/parameters

# sweep NAME CLAIM: repeats a kernel test until it meets no new site.
sweep() {
	local output count=0 new=1

	while ((new)); do
		output=$(<"$TESTS/$1")
		new=$(grep -cE '^# (absorbed|reported): ' <<<"$output")
		count=$((count + new))
		grep '^#' <<<"$output" >>/out/sites
		[[ $output == *$'\n'ok ]] || break
	done
	if ((count && !new)) && [[ $output == *$'\n'ok ]]; then
		pass "$2, through $count failures"
	else
		fail "$2, through $count failures"
		note <<<"$output"
	fi
}

# attempt COMMAND...: with one failure at most. Sets outcome, and site if there was one.
attempt() {
	echo 1 >$CONTROLS/armed
	outcome=absorbed
	"$@" >/dev/null 2>/tmp/complaint || outcome=reported
	echo 0 >$CONTROLS/armed
	site=$(<$CONTROLS/last)
}

# sweep_loading MODULE: until it loads with nothing failing. It stays loaded.
sweep_loading() {
	local site count=0 outcome

	cp "/modules/$1.ko" /tmp || return
	while :; do
		attempt insmod "/tmp/$1.ko"
		[ -n "$site" ] || break
		echo "# $outcome: $site" >>/out/sites
		((++count))
		unload_module "$1" || return
	done
	echo "$count failures"
	[ "$outcome" = absorbed ] && ((count))
}

# The slab allocator shows a stack when it cannot make a cache, which is no complaint.
quietly() {
	local level status=0

	read -r level _ </proc/sys/kernel/printk
	dmesg --clear
	dmesg --console-level 1
	"$@" || status=$?
	dmesg --console-level "$level"
	! dmesg | grep -A 40 -E 'WARNING:|BUG|UBSAN:' && return $status
}

count_failures() {
	awk 'END { print NR, "failures"; exit !NR }'
}

sweep_umad() {
	faults-user sweep-faults | tee -a /out/sites | count_failures
}

# sweep_command COMMAND...: it succeeds or says why not, until it meets no new site.
sweep_command() {
	local site outcome

	while :; do
		madctl redirect flush all >/dev/null || return
		attempt "$@"
		[ "$outcome" = absorbed ] || grep -q '^madctl: ' /tmp/complaint || return
		[ -n "$site" ] || break
		echo "# $outcome: $site"
	done
	[ "$outcome" = absorbed ]
}

add_redirect() {
	madctl redirect add "$1" class PerfMgt lid 5 to lid 6 qpn 0x48
}

capture_briefly() {
	{ start_capture && end_capture; } || ! cat /tmp/capture >&2
}

sweep_netlink() {
	local port

	port=$(madctl -j status | jq -r '.ports[0] | "\(.device)/\(.port)"') || return
	{
		sweep_command madctl status && sweep_command madctl agent &&
			sweep_command madctl stats && sweep_command madctl stats timeouts &&
			sweep_command madctl set "$port" && sweep_command add_redirect "$port" &&
			sweep_command capture_briefly
	} | tee -a /out/sites | count_failures
}

every_kind_failed() {
	echo "function, sites, failures:"
	cat $CONTROLS/totals
	grep -q . $CONTROLS/totals && ! grep ' 0$' $CONTROLS/totals
}

watch() {
	echo "$1" >$CONTROLS/watching
}

require "what ib_core depends on is loaded" eval 'load_core && unload_module ib_core'
require "the fault injector loads" eval 'load_ours fault_sites && watch 1'
if wanted loading errors; then
	shown "ib_core loads or fails cleanly" quietly sweep_loading ib_core
	shown "ib_umad loads or fails cleanly" quietly sweep_loading ib_umad
	unload_module ib_core
fi

require "the layer and the tests load" eval 'watch 0 && load_layer && load_umad && watch 1'
for_tests_in errors sweep
require "two ports are cabled together" load_ours test_wire
! wanted umad errors || shown "a program registers, subscribes, redirects, writes and reads" sweep_umad
! wanted netlink errors || shown "madctl asks, adds a redirect and captures" sweep_netlink
rmmod test_wire

[ -n "${ONLY-}" ] || shown "each kind of call has failed" every_kind_failed
check "no DMA mapping is left" no_dma_mapping_left
check "the fault injector unloads" rmmod fault_sites
