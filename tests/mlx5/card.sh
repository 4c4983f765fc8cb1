# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The model itself.

is_driven_by_mlx5() {
	prints '/mlx5_core$' readlink /sys/class/infiniband/mlx5_1/device/driver &&
		prints_times 0 . cat /sys/module/mlx5_{core,ib}/taint &&
		test -e /sys/module/ib_core/holders/mlx5_ib
}

counts_packets() {
	local sent received

	sent=$(fabric_port 1 counters/unicast_xmit_packets) &&
		received=$(fabric_port 1 counters/port_rcv_packets) && kernel_finds_path 1 2 &&
		(($(fabric_port 1 counters/unicast_xmit_packets) > sent)) &&
		(($(fabric_port 1 counters/port_rcv_packets) > received))
}

report_passes() {
	prints_times 2 '^mlx5_1: driver mlx5_core, model MT4123, .*firmware 20|^Result: 6 passed, 0 failed' \
		madcore-report mlx5_1
}

plug_is_refused() {
	complains "$1" madsim-bridge plug "$2" "$(fabric_node 3)" "${@:3}" &&
		prints_times 3 . ls /sys/class/infiniband
}

check "the distribution's own drivers have the card" is_driven_by_mlx5
check "its port counts packets" counts_packets
check "madcore-report names the card, and its checks pass" report_passes
check "a card cannot have another name than its driver's" plug_is_refused 'chose another name' mlx5_9 mlx5
check "an unknown model is refused" plug_is_refused 'one of madsim, mlx5, mlx5-vf' mlx5_3 mlx4
check "so is an unknown fault" complains 'one of send-error,' fabric_fault 1 fire
