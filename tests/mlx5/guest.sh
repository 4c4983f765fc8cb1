# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# What only the real drivers can show, with OpenSM on card 0. STEPS lists the files here to run.
# On the stock layer, they show what happens there.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh
# shellcheck source=tests/inform/helpers.sh
. /madcore/tests/inform/helpers.sh

NODES=8
ASKER=/sys/module/path_asker/parameters/query

on_madcore() {
	[ "$STACK" = madcore ]
}

# kernel_finds_path FROM TO: by the kernel's SA client, which needs no help with a GRH.
kernel_finds_path() {
	echo "sa mlx5_$1 $(gid_of "$1") $(gid_of "$2") 0:00" >"$ASKER" && prints '^[1-5]$' cat "$ASKER"
}

bring_up() {
	load_core && load_umad && load_ours path_asker && fabric_use_fat_tree "$NODES" &&
		fabric_start 1 && fabric_plug 1 "${CARD_1:-mlx5}" && fabric_plug 2 && start_sm 0 10 &&
		fabric_await_sm 0 'SUBNET UP' && eventually fabric_port_is 1 ACTIVE
}

require "OpenSM brings up three cards" bring_up
for step in ${STEPS//,/ }; do
	wanted "$step" || continue
	# shellcheck source=/dev/null
	. "/madcore/tests/mlx5/$step.sh"
done
require "the fabric stops" fabric_stop
finish
