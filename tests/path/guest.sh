# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# Redirecting from user space, path selectors and the path cache.
# STEPS lists the parts: wire and fabric.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh
# shellcheck source=tests/path/helpers.sh
. /madcore/tests/path/helpers.sh

STEPS=${STEPS:-wire,fabric}

require "our modules load" eval 'load_core && load_umad && load_ours ib_madsim'

if [[ $STEPS == *wire* ]] && wanted wire; then
	require "two cabled ports appear" load_ours test_wire
	path-test redirection >/tmp/results 2>&1
	relay_tap /tmp/results
	require "they are removed" rmmod test_wire
fi

if [[ $STEPS == *fabric* ]] && wanted fabric; then
	require "the kernel's asker loads" load_ours path_asker
	require "five software HCAs are plugged in" start_fabric
	# shellcheck source=tests/path/tavor.sh
	timed "the table against OpenSM" . /madcore/tests/path/tavor.sh
	# shellcheck source=tests/path/cache.sh
	timed "the cache" . /madcore/tests/path/cache.sh
	# shellcheck source=tests/path/distributed.sh
	timed "the distributed SA" . /madcore/tests/path/distributed.sh
	require "the fabric stops" fabric_stop
	note <$TIMES
fi
finish
