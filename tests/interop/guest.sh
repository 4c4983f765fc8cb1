# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# One end of the cable.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

load_all() {
	load_core && load_umad && load_ours ib_madsim && modprobe virtio_console || return
	until [ -c "$(echo /dev/vport*p1)" ]; do
		sleep 0.1
	done
}

require "its ib_core and ib_umad load" load_all
interop-rmpp /dev/vport*p1 "$LID" "$PEER_LID" >/out/results 2>&1
relay_tap /out/results
finish
