# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# HCA 0 has OpenSM, HCA 1 asks and listens, and HCA 2 has the cable that is pulled.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

NODES=8
SAMPLES=$((MINUTES < 10 ? 3 : 9))
# What the last third of the run may add.
MAX_GROWTH_KIB=256
MAX_GROWTH_BUFFERS=8
MAX_REST_S=20
FABRIC_PATIENCE=300

# Two long answers, a walk by directed routes, counters, and a request that nobody answers.
queries() {
	prints_times $((NODES * NODES)) 'PathRecord dump' on 1 saquery -t 60000 PathRecord &&
		prints 'LinkRecord dump' on 1 saquery -t 60000 LinkRecord &&
		prints_times $NODES '^(Switch|Ca)' on 1 ibnetdiscover &&
		prints '^PortXmitPkts' on 1 perfquery "$(fabric_lid 2)" 1 &&
		complains failed on 1 smpquery -t 100 nodedesc 49000
}

# patiently COMMAND...: eventually, without keeping a CPU busy.
patiently() {
	sleep 1
	eventually "$@"
}

# Each change of the link makes OpenSM sweep the fabric, and report it to the subscriber.
round() {
	fabric_console "Unlink \"$(fabric_node 2)\"" && patiently fabric_port_is 2 DOWN &&
		patiently sa_lists_nodes $((NODES - 1)) &&
		fabric_console "ReLink \"$(fabric_node 2)\"" && patiently fabric_port_is 2 ACTIVE &&
		patiently sa_lists_nodes $NODES && queries
}

# Prints: seconds, rounds, MADs received, KiB of slab and vmalloc, MAD buffers.
# The caches are kept in slabinfo.N, to show which one grows.
sample() {
	local slab vmalloc

	echo 2 >/proc/sys/vm/drop_caches && sleep 1 && slab=$(live_slab '') || return
	cat /proc/slabinfo >"/out/slabinfo.$taken"
	vmalloc=$(awk '$1 == "VmallocUsed:" { print $2 }' /proc/meminfo)
	echo "$((SECONDS - start)) $rounds $(mad_total received) $((${slab#* } + vmalloc)) $(live_objects ib_mad)"
}

# Rests about as long as it works, to leave the host to others.
soak() {
	local taken began

	start=$SECONDS rounds=0
	for ((taken = 1; taken <= SAMPLES; taken++)); do
		while :; do
			began=$SECONDS
			round >/tmp/round 2>&1 || { tail -n 20 /tmp/round | note; return 1; }
			((++rounds))
			sleep $((SECONDS - began < MAX_REST_S ? SECONDS - began : MAX_REST_S))
			((SECONDS - start < MINUTES * 60 * taken / SAMPLES)) || break
		done
		sample | tee -a /out/samples | note || return
	done
}

# is_flat COLUMN LIMIT: the first third warms up. The lowest sample of a third is
# its level, since whatever is on its way at the moment only adds to a sample.
is_flat() {
	awk -v column="$1" -v limit="$2" -v each=$((SAMPLES / 3)) '
		{ third = int((NR - 1) / each) }
		!(third in level) || $column < level[third] { level[third] = $column }
		END { print "from " level[1] " to " level[2]; exit !(level[1] > 0 && level[2] - level[1] <= limit) }
	' /out/samples
}

# Trap 65 says that a port has gone.
heard_every_round() {
	prints_times "$rounds" '^trap 65 ' cat "$FABRIC_LOGS/events.out"
}

start_subscriber() {
	fabric_spawn events madcore-events -C madsim1 </dev/null
	fabric_await events grep -q accepted "$FABRIC_LOGS/events.out"
}

require "our ib_core loads" load_core
require "OpenSM brings up $NODES nodes" eval "fabric_use_fat_tree $NODES && fabric_up 3"
require "a program subscribes to all traps" start_subscriber

note "seconds, rounds, MADs received, KiB of slab and vmalloc, MAD buffers:"
soak
vital "every round of $MINUTES min succeeds: $rounds" test $? -eq 0
check "the subscriber hears of each pulled cable once" eventually heard_every_round
check "the kernel's memory grows by at most $MAX_GROWTH_KIB KiB" is_flat 4 $MAX_GROWTH_KIB
check "the MAD buffers grow by at most $MAX_GROWTH_BUFFERS" is_flat 5 $MAX_GROWTH_BUFFERS
check "kmemleak finds nothing while the fabric is up" nothing_leaked
require "the fabric stops" eval 'fabric_end events && fabric_stop'
finish
