# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A tenant's cgroup, and what the kernel holds meanwhile.

CGROUPS=/sys/fs/cgroup
TENANT=$CGROUPS/tenant
TENANT_MIB=16

mount_cgroups() {
	[ -f $CGROUPS/cgroup.procs ] || mount -t cgroup2 none $CGROUPS || return
	echo +memory >$CGROUPS/cgroup.subtree_control
}

pinned_kib() {
	awk '/^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

new_tenant() {
	mkdir -p $TENANT && echo ${TENANT_MIB}M >$TENANT/memory.max && pinned_before=$(pinned_kib)
}

# The tenant is at its limit, nobody was killed, and the host holds not much more than that.
is_bounded() {
	local charged=$(($(<$TENANT/memory.current) >> 10)) pinned=$(($(pinned_kib) - pinned_before))

	echo "$charged KiB are charged, and $pinned KiB pinned" | tee -a /out/pinned
	((charged > (TENANT_MIB - 4) << 10 && pinned < TENANT_MIB * 1280)) && grep -x 'oom_kill 0' $TENANT/memory.events
}

# Linux 5.10 leaves this figure up to 128 KiB behind.
is_uncharged() {
	awk '$1 == "slab_unreclaimable" { print; low = $2 < 200 * 1024 } END { exit !low }' $TENANT/memory.stat
}

# tenant_ends NAME
tenant_ends() {
	fabric_end "$1" && eventually is_uncharged && rmdir $TENANT
}
