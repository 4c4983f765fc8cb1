# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# An unprivileged program in a cgroup of 16 MiB.

# hoards PART COUNT: it gets ENOMEM, and others go on.
hoards() {
	new_tenant && CGROUP=$TENANT stage hoarder "$@" && is_bounded && madctl-actor flood 3 &&
		json '[[1000,"/tenant"]]' 'map([.uid, .cgroup]) | unique' agent pid "$(pid_of hoarder)" &&
		tenant_ends hoarder
}

has_room_to_live() {
	(echo 0 >"$TENANT/cgroup.procs" && printf -v _ %100000s '') && grep -x 'oom_kill 0' "$TENANT/memory.events"
}

loses_its_own_requests() {
	new_tenant && CGROUP=$TENANT stage hoarder never-read && madctl-stage ask 45000 && is_bounded &&
		json '[true,true]' '.[] | [.backlog + .drops.umad_no_memory == 45000, .backlog > 20000]' \
			agent pid "$(pid_of hoarder)" && has_room_to_live && tenant_ends hoarder
}

# Each ends with its table or with a timeout report.
loses_its_own_tables() {
	stage server serve-tables 20 && new_tenant && CGROUP=$TENANT stage hoarder ask-tables 20 &&
		eventually json '[20,true]' '.[] | [.backlog, .drops.umad_no_memory >= 4]' agent pid "$(pid_of hoarder)" &&
		fabric_end server && is_bounded && tenant_ends hoarder
}

# What a program has read of files must make way.
page_cache_costs_no_mad() {
	new_tenant && echo 1 >/proc/sys/vm/drop_caches &&
		(echo 0 >"$TENANT/cgroup.procs" && cat /usr/lib/x86_64-linux-gnu/*.so.*.* >/dev/null) &&
		cat "$TENANT/memory.current" && (($(<"$TENANT/memory.current") > 15 << 20)) && CGROUP=$TENANT stage hoarder never-read &&
		madctl-stage ask 8000 && json '[8000,{}]' '.[] | [.backlog, .drops]' agent pid "$(pid_of hoarder)" &&
		tenant_ends hoarder
}

require "cgroups are mounted" mount_cgroups
chmod a+rw /dev/infiniband/umad*
check "its sends are charged to it" hoards hoard-sends 100000
symptom 'the program gets ENOMEM' hoards hoard-agents 20000
symptom umad_no_memory loses_its_own_requests
check "so are the tables that it does not read" loses_its_own_tables
check "a cgroup that is full of page cache loses nothing" page_cache_costs_no_mad
