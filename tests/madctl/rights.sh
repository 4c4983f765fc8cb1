# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Who may do what, and what a network namespace sees.

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
ENTRY=(wire0/1 class 9 lid 7)

# may_only_look WRAPPER...
may_only_look() {
	"$@" madctl agent && "$@" madctl stats && "$@" madctl set && "$@" madctl redirect || return
	exits 1 CAP_NET_ADMIN "$@" madctl set wire0/1 pace_sa off &&
		exits 1 CAP_NET_ADMIN "$@" madctl set max_reassemblies 5 &&
		exits 1 CAP_NET_ADMIN "$@" madctl redirect add "${ENTRY[@]}" to lid 8 &&
		exits 1 CAP_NET_ADMIN "$@" madctl redirect del "${ENTRY[@]}" &&
		exits 1 CAP_NET_ADMIN "$@" madctl redirect flush &&
		exits 1 CAP_NET_ADMIN "$@" madctl capture -w /tmp/refused && [ ! -e /tmp/refused ]
}

capability_is_enough() {
	"${NOBODY[@]}" --inh-caps +net_admin --ambient-caps +net_admin madctl set max_reassemblies 5 &&
		gives 5 cat /sys/module/ib_core/parameters/mad_max_reassemblies
}

exclusive_devices_are_hidden() {
	rdma system set netns exclusive && gives '[]' unshare --net madctl -j agent &&
		exits 2 "'wire0'" unshare --net madctl set wire0 pace_sa off &&
		fabric_spawn elsewhere unshare --net madctl capture </dev/null &&
		fabric_await elsewhere grep -qs capturing "$FABRIC_LOGS/elsewhere.out" && capture here &&
		madctl-actor flood 1 && capture_ends here '4 captured, 0 missed' &&
		capture_ends elsewhere '0 captured, 0 missed' && eventually rdma system set netns shared
}

check "a namespace sees nothing of a device that is another's" exclusive_devices_are_hidden
check "it sees a shared one" prints wire0/1 unshare --net madctl agent
check "a user may only look" may_only_look "${NOBODY[@]}"
check "so may root without CAP_NET_ADMIN" may_only_look setpriv --bounding-set -net_admin
check "so may the root of a user namespace" may_only_look unshare --map-root-user --net
check "a user with CAP_NET_ADMIN may change a limit" capability_is_enough
check "the kernel refuses bad requests" madctl-abi refusals
