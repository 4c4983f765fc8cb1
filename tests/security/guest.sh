# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2119 # no module needs parameters
# What CONFIG_SECURITY_INFINIBAND refuses, under SELinux with policy.cil.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

enforce_policy() {
	mount -t selinuxfs selinux /sys/fs/selinux &&
		dd if=/out/policy of=/sys/fs/selinux/load bs=1M && echo 1 >/sys/fs/selinux/enforce
}

load_all() {
	load_core && load_umad && load_ours ib_madsim && load_ours test_wire
}

# counts COUNTER HOW-MANY TEST: the test passes, and raises the counter by so much.
counts() {
	local before after

	before=$(mad_total "$1") && security-test "$3" && after=$(mad_total "$1") || return
	echo "$1 went from $before to $after"
	((after - before == $2))
}

buffers_are_back() {
	(($(live_objects ib_mad) <= $1))
}

# An RCU grace period may come between a free and its effect.
refuses_and_frees() {
	local before tries

	before=$(live_objects ib_mad) && ((before > 0)) && counts drop_denied 10000 receive || return
	for ((tries = 0; tries < 30; tries++)); do
		buffers_are_back "$before" && return
		sleep 1
	done
	echo "there were $before buffers, and are $(live_objects ib_mad)"
	return 1
}

# The confined capture sees only the last exchange, whose four packets end it.
captures_by_label() {
	# shellcheck disable=SC2016 # for the inner shell
	fabric_spawn capture bash -c 'echo -n u:r:confined >/proc/$$/attr/current && exec madctl capture' </dev/null &&
		fabric_await capture grep -qs capturing "$FABRIC_LOGS/capture.out" && security-test secrets &&
		fabric_end capture && prints '(^| )4 captured, 0 missed' cat "$FABRIC_LOGS/capture.out"
}

require "SELinux enforces the policy" enforce_policy
require "the modules load" load_all

check "QP0 is refused to the confined, and QP1 is not" security-test register
check "an agent on QP0 loses its right to send and to receive" counts drop_denied 1 revoke
check "a post with a denied P_Key fails, and nothing leaves" security-test post
# Symptom: denied
check "10,000 MADs with a denied P_Key are dropped and freed, and the next one arrives" refuses_and_frees
check "an RMPP segment with a denied P_Key gets no ACK" counts drop_denied 1 segment
check "a response with a denied P_Key does not end its request" counts drop_denied 1 response
check "a redirect to a denied P_Key is delivered, not followed" counts redirect_denied 1 redirect
check "a redirect that another agent has cached gives no access to its P_Key" security-test cached
check "a path with a denied P_Key is neither shared nor taken from the cache" counts path_cache_hit 1 path
check "a redirection takes no request that its owner could not receive" security-test redirection
check "a capture shows nothing that its owner could not receive" captures_by_label
# Last, as the port goes on asking the SA about these, which a capture would show.
check "each subscriber is checked by its own label, whoever came first" security-test subscribers
finish
