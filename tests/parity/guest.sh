# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The same clients on the layer that STACK names. PART is a file here, or else "loads":
# those of /out/cases, for host.sh, which finds what came of them in /out/results.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

require "the $STACK ib_core loads" load_core
if [ "$PART" != loads ]; then
	# Each part asks what is wanted.
	# shellcheck source=/dev/null
	. "/madcore/tests/parity/$PART.sh"
fi

[[ -z ${CACHE_PATHS-} || $STACK == stock ]] ||
	echo on >/sys/module/ib_core/parameters/mad_cache_paths || exit
# shellcheck disable=SC2119 # no module parameters
load_umad && load_ours ib_madsim && load_ours parity_sa && sa-load </out/cases >/out/results || exit
[ "$STACK" = madcore ] || exit 0
mad_total path_cache_hit >/out/cache-hits || exit

# Pacing is off where the kernel has flow control.
touch /out/one-of-eight
prints '^on$' cat /sys/module/ib_core/parameters/mad_pace_sa >/dev/null || exit 0
touch /out/paced

# A port that does not pace sends what a stock one does.
for host in {1..7}; do
	madctl set "parity$host/1" pace_sa off || exit
done
grep hosts=8 /out/cases | sa-load >/out/one-of-eight
