# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Running the benchmark's jobs in the guest.

CONTROL=/sys/kernel/debug/madcore_bench

load_bench() {
	# shellcheck disable=SC2119 # no module parameters
	load_core && load_umad && load_ours ib_madsim && load_ours madcore_bench
}

# run_job JOB...: prints "TOTAL OPERATIONS" or "failed: REASON".
run_job() {
	if echo "$*" >$CONTROL; then
		cat $CONTROL
	else
		echo "failed: the job was refused"
	fi
}
