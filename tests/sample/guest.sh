# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The sample client on a small fabric, watched through the counters and the trace.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

COUNTERS=/sys/kernel/debug/madcore/counters
PARAMETERS=/sys/module/ib_core/parameters
TRACING=/sys/kernel/tracing

start_tracing() {
	mount -t tracefs trace "$TRACING" && echo 'class == 0x33' >"$TRACING/events/madcore/filter" &&
		echo 1 >"$TRACING/events/madcore/enable"
}

kernel_says() {
	eventually prints "$1" dmesg
}

traced() {
	local event

	for event; do
		eventually grep -E -- "$event" "$TRACING/trace" || return
	done
}

ping_a_class_without_owner() {
	echo 'class == 0x32' >"$TRACING/events/madcore/filter"
	prints " 0 received" ibping -C madsim1 -c 1 "$(fabric_lid 0)"
}

set_limit() {
	echo "$2" >"$PARAMETERS/$1" && prints "^$2$" cat "$PARAMETERS/$1"
}

require "OpenSM brings up a small fabric" shared_fabric
require "the tracepoints can be enabled" start_tracing

require "the sample loads" load_ours madcore_ping lid="$(fabric_lid 0)"
check "it is answered across the fabric, with its own TID" \
	kernel_says "madsim1: ping: LID $(fabric_lid 0) answered, status 0x0000, TID 0x1122334455667788"
check "the trace follows the request and the response" traced \
	'mad_post: .*class=0x33 method=0x1 attr=0x7001' 'mad_transmit: .*method=0x1 .*packet=1' \
	'mad_receive: .*method=0x81' 'mad_deliver: .*method=0x81' 'mad_end: .*wc_status=0'
check "it unloads" rmmod madcore_ping

require "the sample loads again" load_ours madcore_ping lid=4000
check "a silent LID gives a timeout" kernel_says 'madsim1: ping: response timeout error'
check "the trace shows the retries" traced 'mad_retry: .*retries_left=0'
check "the timeout is counted" grep -E '^madsim1 1 1 timed_out [1-9]' $COUNTERS

check "ibping finds no server" ping_a_class_without_owner
check "the drop is traced with its reason" traced 'mad_drop: .*class=0x32 .*reason=no_owner'
check "the drop is counted" grep -E '^madsim0 1 1 drop_no_owner [1-9]' $COUNTERS

check "a limit can be changed" set_limit mad_max_reassemblies 100
check "a limit of 0 is refused" complains 'Invalid argument' set_limit mad_max_reassemblies 0

echo 0 >"$TRACING/events/madcore/enable"
finish
