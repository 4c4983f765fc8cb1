# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# RMPP between two guests, one with each layer, whose cable is a pair of FIFOs.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

# start_guest STACK LID PEER-LID
start_guest() {
	local cable="-chardev pipe,id=cable,path=${OUT//,/,,}/$1-cable"

	QEMU_ARGS="$cable -device virtio-serial-pci -device virtserialport,chardev=cable" \
		boot_guest 6.12 "$OUT/$1" STACK="$1" LID="$2" PEER_LID="$3" MEMORY=512 \
		bash /madcore/tests/interop/guest.sh >"$OUT/$1.tap" 2>&1 &
	guests[$1]=$!
}

declare -A guests

mkfifo "$OUT"/{madcore,stock}-cable.in
ln -s madcore-cable.in "$OUT/stock-cable.out"
ln -s stock-cable.in "$OUT/madcore-cable.out"

start_guest madcore 1 2
start_guest stock 2 1
for stack in madcore stock; do
	check "$stack: the guest ends well, and its kernel never complains" wait "${guests[$stack]}"
	relay_tap <(sed -E "s/^((not )?ok [0-9]+ - |# )/&$stack: /" "$OUT/$stack.tap")
done
rm "$OUT"/*-cable.*
done_testing
