# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Who may do what, and what a network namespace sees.

ENTRY=(wire0/1 class 11 lid 7)

# may_only_look WRAPPER...
may_only_look() {
	"$@" madctl agent && "$@" madctl stats && "$@" madctl set && "$@" madctl redirect || return
	exits 1 CAP_NET_ADMIN "$@" madctl set wire0/1 pace_sa off &&
		exits 1 CAP_NET_ADMIN "$@" madctl set max_reassemblies 5 &&
		exits 1 CAP_NET_ADMIN "$@" madctl redirect add "${ENTRY[@]}" to lid 8 &&
		exits 1 CAP_NET_ADMIN "$@" madctl redirect del "${ENTRY[@]}" &&
		exits 1 CAP_NET_ADMIN "$@" madctl limit add uid 0 gs 1 &&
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
		exits 1 namespace unshare --net madctl capture && eventually rdma system set netns shared
}

# A container with CAP_NET_ADMIN, which sees the host's devices and has none.
container_may_only_look() {
	local command

	for command in "set wire0/1 pace_sa off" "set max_reassemblies 5" "redirect flush" \
		       "limit add uid 0 gs 1" "limit add wire0/1 uid 0 gs 1" \
		       "redirect add ${ENTRY[*]} to lid 8" "redirect del ${ENTRY[*]}" capture "capture wire0"; do
		# shellcheck disable=SC2086 # a list
		exits 1 namespace unshare --net madctl $command || return
	done
}

check "a namespace sees nothing of a device that is another's" exclusive_devices_are_hidden
check "it sees a shared one" prints wire0/1 unshare --net madctl agent
check "but may neither change it nor capture" container_may_only_look
check "a user may only look" may_only_look "${NOBODY[@]}"
check "so may root without CAP_NET_ADMIN" may_only_look setpriv --bounding-set -net_admin
check "so may the root of a user namespace" may_only_look unshare --map-root-user --net
check "a user with CAP_NET_ADMIN may change a limit" capability_is_enough
check "the kernel refuses bad requests" madctl-abi refusals
