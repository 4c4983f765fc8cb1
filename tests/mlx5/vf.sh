# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Card 1 is a virtual function: it cannot use QP0, and gets only packets with a GRH.

sends_no_smps() {
	prints 0x101c cat /sys/class/infiniband/mlx5_1/device/device &&
		complains . on 1 smpquery -D nodedesc 0 && prints '\.host2$' on 2 smpquery nodedesc "$(fabric_lid 1)"
}

check "a virtual function cannot send SMPs, and the SM still reaches its port" sends_no_smps
check "a program that gives no GRH is refused" complains 'Invalid argument' on 1 saquery NodeRecord
check "the kernel's path query is answered" kernel_finds_path 1 2
# shellcheck source=tests/fabric/ipoib.sh
. /madcore/tests/fabric/ipoib.sh
require "IPoIB stops" rmmod ib_ipoib

port_goes_down() {
	pull_cable 2 && sees ports "65:$(gid_of 2)" && replace_cable 2
}

unsubscribes() {
	fabric_end ports && eventually prints_times 0 . on 2 saquery IIR
}

if on_madcore; then
	check "its subscription is accepted" starts ports -n 65
	check "and gets its Notice" port_goes_down
	check "and is removed from the SA" unsubscribes
	check "a redirect of another class cannot be added without a GID" \
		complains 'needs a GID' madctl redirect add mlx5_1/1 class 11 lid 7 to lid 8
fi
