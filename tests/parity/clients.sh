# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Kernel clients and tracing scripts, with the same expectations of either layer.

TRACING=/sys/kernel/tracing
HEADER='base_version mgmt_class class_version method class_specific tid attr_id attr_mod'
UNBOUND_CPUS=/sys/devices/virtual/workqueue/cpumask

has_every_field() {
	local event fields field format status=0

	while read -r event fields; do
		[[ $event != \#* ]] || continue
		format=$(<"$TRACING/events/$event/format") || return
		for field in ${fields/@/$HEADER}; do
			[[ $format =~ \ ${field}[\;\[] ]] || { echo "$event lacks $field"; status=1; }
		done
	done </madcore/tests/parity/trace-fields
	return $status
}

# The values are as a little-endian host sees them: attribute 0x123 is 0x2301.
declare -A FILTERS=(
	[ib_mad_ib_send_mad]='mgmt_class == 11 && method == 1 && attr_id == 0x2301 && dlid == 0x22 && length == 256'
	[ib_mad_send_done_resend]='mgmt_class == 3 && method == 0x15 && max_retries == 3 && rqpn == 1'
	[ib_mad_send_done_handler]='mgmt_class == 11 && wc_status == 0 && qp_num == 1 && port_num == 1'
	[ib_mad_recv_done_handler]='method == 0x81 && status == 0x0300 && slid == 0x22 && src_qp == 1'
	[ib_mad_recv_done_agent]='hi_tid > 0 && port_num == 1'
	[ib_mad_send_done_agent]='hi_tid > 0 && port_num == 1'
	[ib_mad_create_agent]='mgmt_class == 7 && mgmt_class_version == 2'
	[ib_mad_unregister_agent]='mgmt_class == 7 && mgmt_class_version == 2'
	[ib_mad_handle_out_ib_smi]='hop_cnt == 1 && hop_ptr == 0 && dr_slid == 0xffff'
	[ib_mad_handle_ib_smi]='hop_cnt == 1 && hop_ptr == 1 && dr_dlid == 0xffff'
	[ib_umad_write]='mgmt_class == 3 && attr_id == 0x3500 && timeout_ms == 300 && retires == 1'
	[ib_umad_read_recv]='method == 0x81 && status == 0 && qpn == 0x01000000'
	[ib_umad_read_send]='method == 1 && status == 110'
)

start_tracing() {
	local event folder

	for event in "${!FILTERS[@]}"; do
		folder=$(echo $TRACING/events/ib_*mad/"$event")
		echo "${FILTERS[$event]}" >"$folder/filter" && echo 1 >"$folder/enable" || return
	done
}

each_event_fires() {
	local event trace status=0

	sa-load <<<'umad=1 time=300 retries=1 count=20 loss=70' && trace=$(<$TRACING/trace) || return
	for event in "${!FILTERS[@]}"; do
		[[ $trace == *" $event: "* ]] || { echo "no $event with ${FILTERS[$event]}"; status=1; }
	done
	return $status
}

run_listed() {
	local line

	for line in "${plan[@]}"; do
		[[ ${line%% *} =~ ^($1)$ ]] || continue
		! wanted "${line%% *}" || run_kernel_test "${line%% *}" "${line#*: }"
	done
}

require "the modules load" load_umad
require "the CM loads" modprobe ib_cm
require "the tests load" load_kernel_tests parity_tests
require "unbound work may use both CPUs" test "$(<$UNBOUND_CPUS)" = 3
mapfile -t plan <"$TESTS/plan"

if wanted trace; then
	mount -t tracefs tracefs $TRACING 2>/dev/null
	check "the stock layer's trace events are there, with their fields" has_every_field
	require "the events take filters" start_tracing
	ONLY='' run_listed 'odd_replies_are_delivered|deletes_outlive_their_agent|directed_route_round_trip'
	require "the model SA loads" load_ours parity_sa
	check "they fire with the values that a script expects" each_event_fires
	echo 0 >$TRACING/events/enable
	require "the model SA unloads" unload_module parity_sa
fi
run_listed 'job_exits|cancelled_.*|silence_.*|busy_.*|requests_.*|short_.*|real_time_task|slow_agent'
run_listed 'burst_.*|service_table'

echo 1 >$UNBOUND_CPUS
run_listed isolated_cpu
echo 3 >$UNBOUND_CPUS
finish
