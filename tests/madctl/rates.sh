# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Rate limits. Only the least time is judged, which a slow guest cannot make shorter.

# takes_a_second COMMAND...
takes_a_second() {
	local start=${EPOCHREALTIME/./}

	"$@" && ((${EPOCHREALTIME/./} - start >= 1000000))
}

held() {
	madctl -j limit | jq 'map(.held) | add'
}

# is_not_held COMMAND...
is_not_held() {
	local before

	before=$(held) && "$@" && gives "$before" held
}

binds_a_user() {
	madctl limit add uid nobody gs 50 && gives 'uid 65534 gs 50 held 0' madctl limit &&
		takes_a_second "${NOBODY[@]}" madctl-stage gs 70 && (($(held) > 0)) &&
		json true '.ports[].counters.rate_limited > 0' stats wire0/1 port
}

spares_the_rest() {
	is_not_held "${NOBODY[@]}" madctl-stage smp 200 && is_not_held madctl-stage gs 200
}

binds_smps_apart() {
	madctl limit add uid 65534 smp 50 && takes_a_second "${NOBODY[@]}" madctl-stage smp 70 &&
		is_not_held "${NOBODY[@]}" madctl-stage gs 200 && madctl limit del uid nobody && json '[]' . limit
}

# A second's worth of retries may be sent at once.
binds_retries() {
	local before start=$SECONDS

	madctl limit add wire0/1 uid nobody gs 5 && before=$(mad_total sent) &&
		"${NOBODY[@]}" madctl-stage retries 200 &&
		(($(mad_total sent) - before <= 5 * (SECONDS - start + 3)))
}

is_for_its_port_and_lasts() {
	madctl limit del wire0/1 uid nobody && madctl limit add wire0/2 uid 0 gs 1 &&
		is_not_held madctl-stage gs 50 && plug 0 && json '[]' . limit && plug 1 &&
		gives 'wire0/2 uid 0 gs 1 held 0' madctl limit && madctl limit del wire0/2 uid 0
}

a_held_writer_can_be_killed_or_unplugged() {
	madctl limit add uid 0 gs 1 && fabric_spawn first madctl-stage gs 1000 </dev/null &&
		fabric_spawn second madctl-stage gs 1000 </dev/null && eventually json true '.[].held > 1' limit &&
		fabric_end first && plug 0 && eventually fabric_has_ended second && plug 1 && madctl limit del uid 0
}

binds_a_user_namespace() {
	madctl limit add uid nobody gs 50 && chmod a+rw /dev/infiniband/umad* &&
		takes_a_second "${NOBODY[@]}" unshare --map-root-user madctl-stage gs 70 && madctl limit del uid nobody
}

binds_a_cgroup_made_later() {
	exits 0 'no cgroup' madctl limit add cgroup "$CGROUPS/jobs/" gs 50 && mkdir -p "$CGROUPS"/jobs{/a/b,2} &&
		CGROUP=$CGROUPS/jobs/a/b takes_a_second madctl-stage gs 70 &&
		CGROUP=$CGROUPS/jobs2 is_not_held madctl-stage gs 200
}

binds_a_process_that_is_moved_in() {
	local before

	before=$(held) && fabric_spawn moved madctl-stage gs 100000000 </dev/null &&
		eventually json 1 length agent pid "$(pid_of moved)" && pid_of moved >"$CGROUPS"/jobs/cgroup.procs &&
		eventually json true ".[].held > $before" limit &&
		json '"/jobs"' '.[].cgroup' agent pid "$(pid_of moved)" && fabric_end moved &&
		madctl limit del cgroup 0::/jobs
}

refuses_bad_limits() {
	rejects uid limit add gs 5 && rejects smp limit add uid 0 && rejects 0 limit add uid 0 gs 0 &&
		rejects nobody2 limit add uid nobody2 gs 1 && rejects /a/../b limit add cgroup /a/../b gs 1 &&
		exits 1 'no such limit' madctl limit del uid 5 && json '[]' . limit
}

chmod a+rw /dev/infiniband/umad*
check "there is no limit by default" json '[]' . limit
symptom 'rate_limited rises' binds_a_user
check "it spares that user's SMPs, and other users" spares_the_rest
check "SMPs have a limit of their own" binds_smps_apart
check "retries are no way around it" binds_retries
check "a port's limit is for that port, and outlasts a replug" is_for_its_port_and_lasts
check "a writer that waits can be killed, and lets its device go" a_held_writer_can_be_killed_or_unplugged
check "a user namespace is no way around it" binds_a_user_namespace
check "a bad limit is named" refuses_bad_limits
if ! on_debug_kernel; then
	require "cgroups are mounted" mount_cgroups
	check "a limit binds a cgroup that is made later, and all below it" binds_a_cgroup_made_later
	check "and a process that is moved into it" binds_a_process_that_is_moved_in
fi
check "a limit that is left goes with the module" madctl limit add uid 1 gs 1
