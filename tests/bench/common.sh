# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2034 # used by the scripts that source this file
# Shared by the benchmark's scripts on the host. BENCH_ROWS names another list
# of rows, and BENCH_OUT another folder for the results.

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

HERE=$TOP/tests/bench
ROWS=${BENCH_ROWS:-$HERE/rows}
OUT=$(realpath -m "${BENCH_OUT:-$BUILD/bench}")
GUESTS=(counted iommu fabric wall)

# plan GUEST STACK: prints "ROW STACK JOB..." for all that one boot has to measure.
plan() {
	ONLY=${ONLY:-.*} awk -v guest="$1" -v boot="$2" -f "$HERE/rows.awk" -f "$HERE/plan.awk" "$ROWS"
}

# present table|chart AWK-ARG...
present() {
	awk -f "$HERE/rows.awk" -f "$HERE/figures.awk" -f "$HERE/$1.awk" "${@:2}"
}
