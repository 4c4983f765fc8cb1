# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What every suite's guest.sh starts with.

# shellcheck source=scripts/guest-modules.sh
. /madcore/scripts/guest-modules.sh
# shellcheck source=sim/guest/fabric.sh
. /madcore/sim/guest/fabric.sh
# shellcheck source=tests/lib/tap.sh
. /madcore/tests/lib/tap.sh
# shellcheck source=tests/lib/expect.sh
. /madcore/tests/lib/expect.sh
# shellcheck source=tests/lib/fabric.sh
. /madcore/tests/lib/fabric.sh
# shellcheck source=tests/lib/kernel-test.sh
. /madcore/tests/lib/kernel-test.sh

KMEMLEAK=/sys/kernel/debug/kmemleak

on_debug_kernel() {
	[[ $(uname -r) == *-debug ]]
}

# kmemleak reports only objects that are 5 s old and unchanged between scans.
nothing_leaked() {
	echo scan >$KMEMLEAK && sleep 5 && echo scan >$KMEMLEAK && ! grep . $KMEMLEAK
}

# lockdep turns itself off at its first complaint, and when it runs out of room.
lockdep_still_on() {
	grep -E 'debug_locks: +1' /proc/lockdep_stats
}

# mad_total NAME: its sum over all QPs.
mad_total() {
	awk -v name="$1" '$4 == name { sum += $5; found = 1 } END { printf "%d\n", sum; exit !found }' \
		/sys/kernel/debug/madcore/counters
}

# live_slab PREFIX: the objects and the KiB in use in the slab caches of such names.
# Shrinking takes freed objects out of KASAN's quarantine and the CPUs' own slabs.
live_slab() {
	local cache

	for cache in /sys/kernel/slab/"$1"*; do
		echo 1 >"$cache/shrink" || return
	done
	awk -v prefix="$1" 'NR > 2 && substr($1, 1, length(prefix)) == prefix { count += $2; bytes += $2 * $4 }
		END { printf "%d %d\n", count, bytes / 1024 }' /proc/slabinfo
}

# live_objects PREFIX
live_objects() {
	local usage

	usage=$(live_slab "$1") && echo "${usage% *}"
}

no_dma_mapping_left() {
	grep -x N /sys/kernel/debug/dma-api/disabled && ! grep -E 'madsim|mlx5' /sys/kernel/debug/dma-api/dump
}

# run_kunit [PARAMETER=value...]: KUnit runs the cases as their module loads, and logs them.
run_kunit() {
	dmesg --clear
	require "the KUnit module loads" load_ours madcore_kunit "$@"
	dmesg --notime | tee /out/ktap | awk -f /madcore/tests/lib/ktap.awk >/tmp/results
	relay_tap /tmp/results
}

# After a run that failed, so that the next in this guest has a fair start.
clear_away() {
	local file

	for file in "$FABRIC_STATE"/*.pid; do
		[ ! -f "$file" ] || fabric_end "$(basename "$file" .pid)" KILL
	done
	unload_module ib_core
}

# The end of every suite: unload, look for leaks, and only then give the plan. In a shared
# guest NEXT says what follows, and the last run does for all what need be done only once.
finish() {
	[ "${NEXT-}" != fabric ] || done_testing
	[ -z "${FABRIC-}" ] || require "the fabric stops" fabric_stop
	check "ib_core and all that uses it unload" unload_module ib_core
	if on_debug_kernel && [ -z "${NEXT-}" ]; then
		check "kmemleak finds nothing" nothing_leaked
		check "lockdep watched to the end" lockdep_still_on
	fi
	done_testing
}
