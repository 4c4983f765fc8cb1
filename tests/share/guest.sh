# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# ib_umad and the sharing of a port, on each pair of modules in PAIRS.
# Its parts are wire and, with FABRIC=1, fabric, which is on our modules.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

# run_groups PROGRAM GROUP...
run_groups() {
	local bits=

	[ "$1" = share-test ] || bits=" (32-bit)"
	"$@" 2>&1 | sed -E "s,^((not )?ok [0-9]+ - ),\1$pair$bits: ," >/tmp/results
	relay_tap /tmp/results
}

load_pair() {
	load_core && load_umad && load_ours ib_madsim && load_ours test_wire
}

has_aliases() {
	[ "$(modinfo -F alias /modules/ib_umad.ko | sort)" = "$(modinfo -F alias ib_umad | sort)" ]
}

# 67 ports: the first 64 have assigned numbers, and the rest allocated ones.
numbers_many_ports() {
	local class=/sys/class/infiniband_mad issm

	rmmod test_wire && load_ours test_wire spares=8 || return
	grep -H . "$class"/{umad,issm}{63,64,66}/dev
	[ "$(<"$class"/umad63/dev) $(<"$class"/issm63/dev)" = '231:63 231:127' ] &&
		[[ $(<"$class"/umad64/dev) != 231:* && $(<"$class"/issm66/ibdev) = spare7 ]] &&
		: </dev/infiniband/umad66 && exec {issm}</dev/infiniband/issm66 &&
		(($(</sys/class/infiniband/spare7/ports/8/cap_mask) & 2)) && exec {issm}<&-
}

test_on_wire() {
	local extensions=(claims tids issm input batches)

	[ "$pair" = madcore/madcore ] || extensions=(unsupported)
	run_groups share-test abi nodes "${extensions[@]}"
	[ "$UMAD" = stock ] || run_groups share-test issm-node limits removal
	# The debug kernel has no userfaultfd.
	[ "$UMAD" = stock ] || on_debug_kernel || run_groups share-test stall

	# The 32-bit entry points do not depend on the core.
	case $pair in
	stock/stock)		run_groups share-test32 abi ;;
	madcore/madcore)	run_groups share-test32 abi input batches ;;
	*)			return ;;
	esac
	on_debug_kernel || check "$pair: more than 64 ports get device numbers" numbers_many_ports
}

check "our ib_umad has the module aliases of the stock one" has_aliases

if [ -n "${FABRIC-}" ] && wanted fabric; then
	require "OpenSM brings up a fabric" shared_fabric
	# shellcheck source=tests/share/service-records.sh
	timed "ServiceRecords" . /madcore/tests/share/service-records.sh
	# shellcheck source=tests/share/ibacm.sh
	timed ibacm . /madcore/tests/share/ibacm.sh
fi
[ -z "${FABRIC-}" ] || require "the fabric stops" fabric_stop

for pair in ${PAIRS//,/ }; do
	STACK=${pair%/*} UMAD=${pair#*/}
	require "$pair: the last pair unloads" unload_module ib_core
	require "$pair: the $STACK ib_core and the $UMAD ib_umad load" load_pair
	! wanted wire || timed "$pair on the wire" test_on_wire
	require "$pair: the device is removed" rmmod test_wire
done

[ ! -f $TIMES ] || note <$TIMES
finish
