# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Removal under load, in batches that each have a new far adapter.

ROUNDS=${ROUNDS:-12}
BATCH=25

# remove_batch FIRST COUNT
remove_batch() {
	local parameters=/sys/module/madcore_faults/parameters readers

	echo "$1" >$parameters/first_round
	echo "$2" >$parameters/rounds
	faults-user block-readers >/tmp/readers 2>&1 &
	readers=$!
	run_kernel_test removal_under_load "removals $1 to $(($1 + $2 - 1)), under load"
	check "each of them woke the blocked readers" readers_woke $readers "$2"
}

readers_woke() {
	wait "$1"
	cat /tmp/readers
	[ "$(</tmp/readers)" = "$2" ]
}

# It must have lasted until now.
stop_capture() {
	end_capture && grep -E ' [1-9][0-9]* captured' /tmp/capture
}

require "the layer and the tests load" load_layer
# shellcheck disable=SC2119 # no module parameters
require "ib_umad loads" load_umad
require "a capture of all ports starts" start_capture
start=$SECONDS
for ((played = 0; played < ROUNDS; played += BATCH)); do
	remove_batch $((SEED + played)) $((ROUNDS - played < BATCH ? ROUNDS - played : BATCH))
done
note "$ROUNDS removals took $((SECONDS - start)) s"
shown "the capture ran through them all" stop_capture
