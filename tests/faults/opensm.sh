# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Both QPs of the SM's port, and of another, go into the error state on a live fabric.

FABRIC_NODES=12

both_rebuilt() {
	prints_times 2 "^$HCA_NAME$1 1 [01] qp_rebuilt 1$" cat /sys/kernel/debug/madcore/counters
}

break_qps() {
	fabric_fault "$1" qp0-error && fabric_fault "$1" qp1-error && eventually both_rebuilt "$1"
}

# Only a sweep can give a new port its LID and make it active.
new_port_is_swept() {
	fabric_plug 2 && eventually fabric_port_is 2 ACTIVE
}

require "the layer loads" load_core send_queue_size=64 recv_queue_size=64
require "OpenSM brings up a fabric" eval "fabric_use_fat_tree $FABRIC_NODES && fabric_up 2"
check "the SM's port comes back from the error state by itself" break_qps 0
check "so does another" break_qps 1
check "OpenSM sweeps again, and activates a new port" new_port_is_swept
check "the SA answers the other port by RMPP" eventually sa_lists_nodes $FABRIC_NODES
require "the fabric stops" fabric_stop
