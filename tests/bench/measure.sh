# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# In the guest: run each job of /out/plan REPEAT times, and write /out/figures.
# The profiler, if QEMU has loaded it, leaves each job's counts in /out/stretch.

set -u
# shellcheck source=scripts/guest-modules.sh
. /madcore/scripts/guest-modules.sh
# shellcheck source=tests/bench/fabric.sh
. /madcore/tests/bench/fabric.sh

CONTROL=/sys/kernel/debug/madcore_bench

tell() {
	echo "$*" >$CONTROL
}

# umad_job plain|batched load=N count=N [lids=N]
umad_job() {
	local status=0

	tell serve gather=1 "$2" "$3" || return
	bench-umad $CONTROL "$1" "${2#load=}" "${3#count=}" ${4:+"${4#lids=}"} >&2 || status=$?
	tell end && [ $status -eq 0 ] && cat $CONTROL
}

# captured_job JOB...: the reader stands still meanwhile, and its buffer has room for all.
captured_job() {
	local reader status=0

	fabric_spawn capture madctl capture buffer 65536 -w /dev/null </dev/null &&
		fabric_await capture grep -qs capturing "$FABRIC_LOGS/capture.out" || return
	reader=$(<"$FABRIC_STATE/capture.pid")
	kill -STOP "$reader" && tell "$@" || status=$?
	kill -CONT "$reader" && fabric_end capture && [ $status -eq 0 ] &&
		grep -E '^madctl: [1-9][0-9]* captured, 0 missed$' "$FABRIC_LOGS/capture.out" >&2 && cat $CONTROL
}

# cached_job JOB...
cached_job() {
	local switch=/sys/module/ib_core/parameters/mad_cache_paths

	echo on >$switch && run_job "$@" && echo off >$switch
}

# lossy_job reports|silent SETTING...: a silent receiver reports no gap unasked, like a stock one.
lossy_job() {
	tell cable "${@:2}" && { [ "$1" = reports ] || madctl set bench1/1 rmpp_recovery off >&2; } &&
		tell transfer && cat $CONTROL
}

# figure_of NAME TEXT: TEXT has NAME=NUMBER.
figure_of() {
	[[ $2 =~ (^| )$1=([0-9]+) ]] && echo "${BASH_REMATCH[2]} 1"
}

# start_job FIGURE LOAD...: on the model SA of the parity suite.
start_job() {
	local result status=0

	load_ours parity_sa || return
	result=$(sa-load <<<"${*:2}") && figure_of "$1" "${result#*: }" || status=$?
	rmmod parity_sa && return $status
}

# run_job JOB...: prints "TOTAL OPERATIONS" or "failed: REASON".
run_job() {
	case $1 in
	umad)		umad_job "${@:2}" ;;
	captured)	captured_job "${@:2}" ;;
	cached)		cached_job "${@:2}" ;;
	lossy)		lossy_job "${@:2}" ;;
	start)		start_job "${@:2}" ;;
	rdma-cm)	rdma_cm_job "${@:2}" ;;
	lossy-saquery)	lossy_saquery_job "${@:2}" ;;
	sweep)		sweep_job "$2" ;;
	saquery)	saquery_job "$2" ;;
	*)		tell "$@" && cat $CONTROL ;;
	esac || echo "failed: see the messages above"
}

save_symbols() {
	local module

	# In large writes, because /out is not cached.
	grep -i '^[0-9a-f]* [tw] ' /proc/kallsyms >/tmp/symbols && cp /tmp/symbols /out
	for module in /sys/module/{ib_*,madcore_bench}; do
		[[ $STACK == madcore || $module == *_madsim || $module == *_bench ]] || continue
		echo "${module##*/} $(<"$module/sections/.text")"
	done >/out/sections
}

# shellcheck disable=SC2119 # no module parameters
load_core && load_umad && load_ours ib_madsim && load_ours madcore_bench || exit
mapfile -t plan </out/plan
for line in "${plan[@]}"; do
	read -r row stack job <<<"$line"
	for ((n = 0; n < REPEAT; n++)); do
		# shellcheck disable=SC2086 # the job's words
		result=$(run_job $job)
		echo "$row $stack $result" >>/out/figures
		echo "    $row, $stack: $result"
		# A fabric is new only once, and the others are too slow to repeat.
		[[ $job != sweep* && $job != *rdma-cm* && $job != lossy-saquery* ]] || break
	done
	if [[ -f /out/stretch && $result != failed* ]]; then
		mv /out/stretch "/out/$row.$stack.counts"
		echo "0 operations ${result#* }" >>"/out/$row.$stack.counts"
	fi
	rm -f /out/stretch
done
[ -z "${PROFILE-}" ] || save_symbols
fabric_stop
