# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Stuck queues and floods, from the wire and from user space.

require "the $STACK layer and the tests load" load_layer
for_tests_in bounds run_kernel_test

if [ "$STACK" = madcore ] && wanted umad bounds; then
	limit=4096
	export BOUND_KB=8192
	! on_debug_kernel || limit=128 BOUND_KB=
	require "ib_umad loads" load_umad max_queued=$limit max_outstanding=$limit
	require "two ports are cabled together" load_ours test_wire
	shown "a reader that stopped is sent ten times what it may hold" faults-user stop-reading
	shown "writes of ten times the length, and ten times the number, are refused" \
		faults-user write-too-much
fi
