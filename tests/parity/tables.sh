# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# RMPP tables over the benchmark's cable, on both layers and in counted time. Recovery may cost no
# table, and at most twice the packets: none more if nothing is lost or late. It may cost no time,
# but for a slow receiver's answers to two needless probes.

CABLES=(
	'size=100000 count=4'
	'size=100 count=100 loss=10'
	'size=400 count=100 loss=10'
	'size=100000 count=8 loss=1'
	'size=20000 count=16 loss=10'
	'size=4000 count=32 loss=30'
	'size=400 count=16 delay=300'
	'size=100000 count=8 delay=10'
	'size=100000 count=8 delay=100'
	'size=100000 count=4 delay=1000'
	'size=100000 count=8 delay=100 loss=1'
)

# Each row is a receiver's kind, a cable's number and a figure.
plan_tables() {
	local n kind

	for n in "${!CABLES[@]}"; do
		wanted "${CABLES[n]}" || continue
		for kind in "${@:2}"; do
			echo "$kind-$n-time $1 lossy $kind ${CABLES[n]} may_fail=1"
			echo "$kind-$n-packets $1 lossy $kind ${CABLES[n]} may_fail=1 packets=1"
		done
	done
}

# send_tables STACK KIND...
send_tables() {
	mkdir -p "$OUT/$1" && plan_tables "$@" >"$OUT/$1/plan" && touch "$OUT/$1/figures" &&
		boot_guest "${KERNEL:-6.12}" "$OUT/$1" STACK="$1" REPEAT=1 ICOUNT=1 \
			bash /madcore/tests/bench/measure.sh
}

# per_table STACK ROW: prints "FIGURE ARRIVED".
per_table() {
	awk -v row="$2" '$1 == row && $4 + 0 { printf "%.0f %d\n", $3 / $4, $4 }' "$OUT/$1/figures"
}

# is_no_worse KIND NUMBER
is_no_worse() {
	local ns arrived packets stock_ns stock_arrived stock_packets factor=1 spare_ms=0

	read -r ns arrived < <(per_table madcore "$1-$2-time") &&
		read -r packets _ < <(per_table madcore "$1-$2-packets") &&
		read -r stock_ns stock_arrived < <(per_table stock "reports-$2-time") &&
		read -r stock_packets _ < <(per_table stock "reports-$2-packets") || return
	[[ ${CABLES[$2]} != *@(loss|delay)* ]] || factor=2
	[[ ! ${CABLES[$2]} =~ delay=([0-9]+) ]] || spare_ms=$((2 * BASH_REMATCH[1]))
	echo "$arrived tables, each in $((ns / 1000)) us and $packets packets;" \
		"stock: $stock_arrived, $((stock_ns / 1000)) us, $stock_packets" | tee "$OUT/last"
	((arrived >= stock_arrived && ns <= stock_ns + spare_ms * 1000000 && packets <= stock_packets * factor))
}

require "the tables are sent on the stock layer" send_tables stock reports
require "the tables are sent on madcore" send_tables madcore reports silent
for n in "${!CABLES[@]}"; do
	wanted "${CABLES[n]}" || continue
	check "${CABLES[n]}" is_no_worse reports "$n" && note "  $(<"$OUT/last")"
	check "${CABLES[n]}, to a receiver that reports no gaps" is_no_worse silent "$n" && note "  $(<"$OUT/last")"
done
done_testing
