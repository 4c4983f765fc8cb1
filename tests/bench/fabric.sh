# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The jobs that run OpenSM on HCA 0 of a simulated fat tree, and saquery on HCA 1.
# Their figure is the profiler's count of all instructions in the kernel.

# Guest time leaps ahead whenever the guest waits for a file of the host's.
FABRIC_PATIENCE=3600
# shellcheck source=sim/guest/fabric.sh
. /madcore/sim/guest/fabric.sh
FABRIC_LOGS=/tmp/fabric
SM_LOG=$FABRIC_LOGS/sm0.log

# count_kernel COMMAND...
count_kernel() {
	tell start && "$@" && tell stop
}

kernel_instructions() {
	awk '$2 == "self" { sum += $3 } END { printf "%.0f 1\n", sum }' /out/stretch
}

# Without polling, which would be counted too.
sweep() {
	local line log

	fabric_start_sm 0
	until [ -f $SM_LOG ]; do
		! fabric_has_ended sm0 && sleep 0.1 || return
	done
	exec {log}< <(exec tail -n +1 -f --pid "$(<"$FABRIC_STATE/sm0.pid")" $SM_LOG)
	while read -r -t "$FABRIC_PATIENCE" -u $log line; do
		[[ $line != *'SUBNET UP'* ]] || return 0
	done
	fabric_error "OpenSM did not reach SUBNET UP"
}

sm_logged_no_error() {
	! grep -E 'ERR [0-9A-F]{4}' $SM_LOG >&2
}

# The programs run once beforehand, so that reading them from the host is not counted.
sweep_job() {
	{
		fabric_use_fat_tree "$1" && fabric_start 2 && opensm --version && tail /dev/null &&
			count_kernel sweep && sm_logged_no_error
	} >&2 && kernel_instructions
}

list_nodes() {
	saquery -C madsim1 -t 60000 NodeRecord >/tmp/nodes
}

saquery_job() {
	[ -f $SM_LOG ] || sweep_job "$1" >/dev/null || return
	list_nodes && count_kernel list_nodes && sm_logged_no_error || return
	[ "$(grep -c 'NodeRecord dump' /tmp/nodes)" -eq "$1" ] ||
		fabric_error "saquery missed some nodes" || return
	kernel_instructions
}
