# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Hot removal, with clients at work.

is_gone() {
	[ ! -e "/sys/class/infiniband/$HCA_NAME$1" ] && ! grep -sx "$HCA_NAME$1" /sys/class/infiniband_mad/*/ibdev
}

# The request would wait an hour, so only the removal can end it.
unplug_under_request() {
	local before

	before=$(fabric_counter 1 undeliverable)
	fabric_spawn waiter smpquery -C "${HCA_NAME}1" -t 3600000 nodedesc 49000 </dev/null
	eventually counter_exceeds 1 undeliverable "$before" && ! fabric_has_ended waiter &&
		madsim-bridge unplug "${HCA_NAME}1" && is_gone 1 && eventually fabric_has_ended waiter
}

plug_again() {
	fabric_plug 1 && eventually sa_lists_nodes "$NODES"
}

lose_ibsim() {
	fabric_end sm0 && fabric_end sm2 && fabric_end ibsim && eventually fabric_port_is 0 DOWN
}

kill_bridge() {
	fabric_end bridge KILL && eventually is_gone 0 && eventually is_gone 1 && eventually is_gone 2
}

check "an HCA with IPoIB and a waiting request is unplugged" unplug_under_request
check "plugged in again, it reaches the SA" plug_again
check "without ibsim the links go down" lose_ibsim
check "killing the bridge unplugs every HCA" kill_bridge
