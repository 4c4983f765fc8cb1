# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Unmodified ibacm on HCA 1, with programs/verbs.c in place of libibverbs.

start_ibacm() {
	cat >/tmp/ibacm.options <<-EOF
	log_file $FABRIC_LOGS/ibacm.log
	log_level 2
	lock_file /tmp/ibacm.pid
	server_mode unix
	route_prot sa
	EOF
	echo "client madsim1 1 default" >/tmp/ibacm.addresses
	fabric_spawn ibacm env LD_PRELOAD=/programs/share-verbs.so SHARE_DEVICE=madsim1 \
		ibacm -P -O /tmp/ibacm.options -A /tmp/ibacm.addresses </dev/null
	fabric_await ibacm prints 'dump' on 1 saquery --gid "$(fabric_port 1 gids/0)" MCMR
}

# Only the SA can have told ibacm which GID belongs to that LID.
resolves_path() {
	local guid

	guid=$(fabric_guid 0) &&
		prints "dgid: fe80::.*:$(printf %x $((guid & 0xffff)))\$" \
			ib_acme -f l -s "$(fabric_lid 1)" -d "$(fabric_lid 0)"
}

check "ibacm starts, and joins its multicast group at the SA" start_ibacm
check "it resolves a path through the SA" eventually resolves_path
check "it stops" fabric_end ibacm
