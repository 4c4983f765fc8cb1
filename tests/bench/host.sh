# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The benchmark and its tools work, on jobs too small to mean anything.

set -o pipefail
# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

export BENCH_ROWS=$OUT/rows BENCH_OUT=$OUT/bench
PATH=$TOP/tests/bench:$PATH
cd "$OUT" || exit

# One row of each kind.
grep -F '| counted |' "$TOP/tests/bench/rows" | grep -vE '^trip-(8|256|4096|16384|65536) ' |
	sed -E 's/count=[0-9]{3,}/count=256/g; s/load=[0-9]{4,}/load=100/; s/size=[0-9]{5,}/size=30000/
		/^memory /s/load=100/load=4096/' >rows

every_row_counts() {
	ONLY='' STACK='' REPEAT=1 PROFILE=trip-64 run >table
}

# The two count in unrelated ways.
profile_agrees_with_meter() {
	awk -v total="$(awk '{ print $1; exit }' bench/trip-64.madcore.profile)" '
		$1 == "trip-64" && $2 == "madcore" { ratio = total * $4 / $3 }
		END { print ratio; exit !(ratio > 0.95 && ratio < 1.05) }' bench/figures
}

publishes() {
	publish . && prints_times "$(wc -l <rows)" '^[a-z]' cat performance-table.inc &&
		prints_times 3 '^<polyline' cat performance.svg
}

# refuses SED-SCRIPT MESSAGE: to publish the figures so edited.
refuses() {
	mkdir -p edited && cp bench/versions edited && sed "$1" bench/figures >edited/figures &&
		BENCH_OUT=$OUT/edited complains "$2" publish edited
}

vital "every row counts, on both stacks and on bare verbs" every_row_counts
check "the profiler's total is the meter's" profile_agrees_with_meter
check "a profile names source lines" prints ' sim/hca/send\.c:[0-9]+ ' cat bench/trip-64.madcore.profile
check "the table and the chart are written" publishes
check "a run that left out a row is not published" refuses '/^cancel stock/d' 'left out: cancel'
check "nor is one with a row that failed" refuses 's/^cancel stock.*/cancel stock failed: x/' 'did not count'
done_testing
