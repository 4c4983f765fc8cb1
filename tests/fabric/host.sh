# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The demo, as a user runs it on a dump that has been through Windows.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

unset NODES TOPOLOGY KERNEL STACK HCA
export DEMO_OUT=$OUT/demo
dump="$OUT/my \"site's\" dump.txt"

demo() {
	env "$@" "$TOP/scripts/demo" 2>&1 | tee "$OUT/demo.txt"
	return "${PIPESTATUS[0]}"
}

stops_before_booting() {
	complains "$1" demo "${@:2}" && [ ! -e "$DEMO_OUT/console.log" ]
}

service_names_are() {
	diff <(printf 'kept-by-%s\n' "$@") <(sed -n 's/.*ServiceName\.\.*//p' "$OUT/demo.txt")
}

head -n 30 "$TOP/sim/topologies/example.topo" >"$dump"
check "a dump that is cut short stops the demo at once" stops_before_booting 'dump.txt:[0-9]+: ' "TOPOLOGY=$dump"
check "so does a bad NODES" stops_before_booting 'NODES must be' NODES=forty
check "so do TOPOLOGY and NODES together" stops_before_booting 'not both' "TOPOLOGY=$dump" NODES=40
check "so does an unknown KERNEL" stops_before_booting 'KERNEL must be' KERNEL=2.6
check "so does an unknown HCA" stops_before_booting 'HCA must be' HCA=mlx4

sed '1s/^/\xef\xbb\xbf/; s/$/\r/' "$TOP/sim/topologies/example.topo" >"$dump"
check "the demo passes on a user's dump" demo "TOPOLOGY=$dump"
check "modprobe mlx5_ib pulls in our ib_core" prints '^install insmod /modules/ib_core.ko' cat "$OUT/demo.txt"
check "ibstat shows the card" prints "^CA 'mlx5_1'" cat "$OUT/demo.txt"
check "it shows our ib_core and ib_umad" prints_times 2 'version:madcore' cat "$OUT/demo.txt"
check "the sample answers for ServiceRecords, then OpenSM again" service_names_are opensm sample opensm
check "ibping follows a redirect" prints 'the first was redirected' cat "$OUT/demo.txt"
check "madctl names OpenSM as an owner" prints 'mlx5_0/1 .* opensm\[[0-9]+\]' cat "$OUT/demo.txt"
check "madctl has figures for the SA class" prints 'mlx5_1/1 .*SubnAdm' cat "$OUT/demo.txt"
check "it shows SUBNET UP" prints 'SUBNET UP' cat "$OUT/demo.txt"
check "ibnetdiscover and saquery find the dump's nodes" prints_times 2 'all 9 nodes' cat "$OUT/demo.txt"
check "it passes on the software HCA too" demo HCA=madsim NODES=8
check "whose devices have their own names" prints 'madsim0/1 .* opensm' cat "$OUT/demo.txt"
done_testing
