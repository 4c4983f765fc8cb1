# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The kernel runs a far timer up to an eighth late. These pauses search for that gap.

is_always_on_time() {
	local pause_ms status=0

	for pause_ms in {2000..28000..2000} {30000..31000..50}; do
		echo "$pause_ms" >/sys/module/parity_tests/parameters/pause_ms || return
		prints '^ok$' cat "$TESTS/near_and_far_deadline" >/tmp/verdict && continue
		echo "After $pause_ms ms: $(grep took /tmp/verdict)"
		status=1
	done
	return $status
}

require "the CM loads" modprobe ib_cm
require "the tests load" load_kernel_tests parity_tests
! wanted near_and_far_deadline ||
	check "a timeout of 60 ms is on time while another agent has one of 30 s" is_always_on_time
finish
