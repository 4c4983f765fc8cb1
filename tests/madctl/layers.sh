# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# status under no layer, the stock one and ours.

without_a_layer() {
	gives 'layer none umad none' madctl status && exits 1 'ib_core is not loaded' madctl agent
}

under_stock() {
	STACK=stock load_wire &&
		json '["stock",null,"stock",4]' '[.layer, .version, .umad, (.ports | length)]' status &&
		exits 1 "not madcore's" madctl stats wire0/1 && exits 1 "madcore's" madctl events
}

under_stock_umad() {
	UMAD=stock load_wire && prints '^layer madcore .* umad stock$' madctl status &&
		exits 1 "madcore's" madctl events && exits 1 "madcore's ib_umad" madctl set max_queued 5 &&
		madctl-actor flood 1
}

without_ports() {
	plug 0 && json '[]' .ports status && exits 1 'no port' madctl check && plug 1
}

under_madcore() {
	load_wire && gives "madctl $(sed 's/^madcore-//' /sys/module/ib_core/version)" madctl -V &&
		prints '^layer madcore version [0-9.]+ umad madcore$' madctl status &&
		prints "^wire0/2 state ACTIVE link_layer InfiniBand lid 288 .* guid 0x[0-9a-f]{16} redirects 0 " \
			madctl status wire0/2
}

names_no_port() {
	rejects wire1 agent wire1 && rejects wire0/9 stats wire0/9 && rejects wire0/4 agent wire0/4 &&
		rejects x status wire0/x && rejects wire capture wire
}

symptom 'layer none' without_a_layer
symptom 'layer stock otherwise' under_stock
symptom 'layer madcore, umad stock' under_stock_umad
check "status shows our layer, its version and the ports" under_madcore
symptom 'no ports' without_ports
check "a port that is not there, or has no MAD service, is bad usage" names_no_port
