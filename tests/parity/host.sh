# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Loads on a model SA, on both layers and in counted time: all of the file "cases", and
# one in ONE_IN of those that grid.awk crosses, as SEED picks them. IOMMU=1 puts both layers
# behind one, and CACHE_PATHS=1 turns madcore's path cache on.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

HERE=$TOP/tests/parity

if [ "${PART-}" = tables ]; then
	# shellcheck source=tests/parity/tables.sh
	. "$HERE/tables.sh"
fi

all_loads() {
	grep '^[a-z]' "$HERE/cases"
	awk -f "$HERE/grid.awk" | awk -v one_in="$ONE_IN" -v state="${SEED:-1}" '
		{ state = (state * 16807 + 1) % 2147483647 }
		int(state / 1000) % one_in == 0'
}

run_loads() {
	mkdir -p "$OUT/$1" && cp "$OUT/cases" "$OUT/$1" &&
		boot_guest "${KERNEL:-6.12}" "$OUT/$1" STACK="$1" PART=loads ICOUNT=1 TIMEOUT=5400 \
			IOMMU="${IOMMU-}" CACHE_PATHS="${CACHE_PATHS-}" bash /madcore/tests/parity/guest.sh
}

# fair_share RESULTS-LINE: the first host has 9 in 10 of what each of the seven others has.
fair_share() {
	[[ $1 =~ resolved=([0-9]+).*first_host=([0-9]+) ]] &&
		((BASH_REMATCH[2] * 7 * 10 >= (BASH_REMATCH[1] - BASH_REMATCH[2]) * 9))
}

while read -r load; do
	! wanted "$load" || echo "$load" >&3
done < <(all_loads | awk '!seen[$0]++') 3>"$OUT/cases"

require "the loads run on the stock layer" run_loads stock
require "the loads run on madcore" run_loads madcore
paced=0
[ ! -f "$OUT/madcore/paced" ] || paced=1
[[ $paced == 1 || ${KERNEL:-6.12} != 6.12 ]] || bail_out "pacing is off on Linux 6.12"
relay_tap <(awk -v paced=$paced -v iommu="${IOMMU-}" -f "$HERE/judge.awk" \
	"$OUT"/{stock,madcore}/results)
[[ -z ${CACHE_PATHS-} || ${ONLY-} ]] ||
	check "the cache has answered some of that" test "$(<"$OUT/madcore/cache-hits")" -gt 0
while read -r line; do
	check "one pacing host among seven others gets its share: ${line%%:*}" fair_share "$line"
	note "  ${line#*: }"
done <"$OUT/madcore/one-of-eight"
done_testing
