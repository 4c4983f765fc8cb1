# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Unmodified OpenSM, osmtest, diagnostics and IPoIB on a simulated fat tree.
# HCA 0 has the first SM, HCA 1 the tools, and HCA 2 the standby SM.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

NODES=${NODES:-40}
# Each is a file here. All need sweep, and failover and bridge need ipoib.
STEPS=${STEPS:-sweep,diagnostics,osmtest,loss,trap,ipoib,failover,bridge,unplug}

require "the $STACK ib_core loads" load_core
require "the ${UMAD:-$STACK} ib_umad loads" load_umad
require "a fat tree of $NODES nodes is made" fabric_use_fat_tree "$NODES"
require "three HCAs are cabled to ibsim" timed "start-up" fabric_start 3

for step in ${STEPS//,/ }; do
	case $step in
	sweep)	wanted sweep || true ;;
	ipoib)	wanted ipoib || [[ failover =~ ^(${ONLY-})$ || bridge =~ ^(${ONLY-})$ ]] ;;
	*)	wanted "$step" ;;
	esac || continue
	# shellcheck source=/dev/null
	. "/madcore/tests/fabric/$step.sh"
done

note <$TIMES
finish
