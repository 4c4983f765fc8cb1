# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The jobs that run OpenSM on HCA 0 of a simulated fat tree, and its clients on HCA 1.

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

# The profiler's count.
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

have_fabric() {
	[ -f $SM_LOG ] || sweep_job "$1" >/dev/null
}

saquery_job() {
	have_fabric "$1" && list_nodes && count_kernel list_nodes && sm_logged_no_error || return
	[ "$(grep -c 'NodeRecord dump' /tmp/nodes)" -eq "$1" ] ||
		fabric_error "saquery missed some nodes" || return
	kernel_instructions
}

# start_ranks RANKS PEERS: prints "sent=N resolved=N last_ns=N".
start_ranks() {
	local peers before result

	mapfile -t peers < <(sed -nE 's/.*port_guid\.*0x(....)(....)(....)(....)$/fe80::\1:\2:\3:\4/p' /tmp/nodes |
		tail -n "$2")
	[ ${#peers[@]} -eq "$2" ] && before=$(fabric_counter 1 sent) &&
		result=$(bench-job "$1" "$(fabric_port 1 gids/0)" "${peers[@]}") &&
		echo "sent=$(($(fabric_counter 1 sent) - before)) $result"
}

# rdma_cm_job FIGURE NODES RANKS PEERS STARTS: of the last start. Rows that differ only in FIGURE
# share one run. Listing the nodes waits until OpenSM has worked off what is left.
rdma_cm_job() {
	local result=/tmp/job-$2-$3-$4-$5 start

	if [ ! -s "$result" ]; then
		have_fabric "$2" && list_nodes && modprobe rdma_ucm || return
		for ((start = 0; start < $5; start++)); do
			start_ranks "$3" "$4" >"$result" && list_nodes || return
		done
	fi
	figure_of "$1" "$(<"$result")"
}

# lossy_saquery_job NODES PERCENT TRIES: how often saquery lists all nodes in its default time.
lossy_saquery_job() {
	local try listed=0

	have_fabric "$1" && list_nodes || return
	madsim-bridge lose madsim1 in "$2" 1 3 && madsim-bridge lose madsim1 out "$2" 2 3 || return
	for ((try = 0; try < $3; try++)); do
		saquery -C madsim1 NodeRecord >/tmp/lossy 2>&1
		! cmp -s /tmp/nodes /tmp/lossy || listed=$((listed + 1))
	done
	madsim-bridge lose madsim1 in 0 && madsim-bridge lose madsim1 out 0 && echo "$listed 1"
}
