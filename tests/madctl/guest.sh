# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# madctl on each of STEPS. All but "fabric" and "health" use the cabled ports of
# test_wire.ko. The files that it leaves in /out are for tests/madctl/decode.sh.

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh
# shellcheck source=tests/madctl/helpers.sh
. /madcore/tests/madctl/helpers.sh
# shellcheck source=tests/madctl/cgroups.sh
. /madcore/tests/madctl/cgroups.sh

STEPS=${STEPS:-layers,arguments,figures,rights,settings,capture,scale,fabric}
AGENTS=${AGENTS:-4000}
REDIRECTS=${REDIRECTS:-144000}
# shellcheck disable=SC2034 # for the steps
CONF=/etc/madcore/settings.conf
# shellcheck disable=SC2034
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# json EXPECTED JQ-FILTER ARG...: of "madctl -j ARG...".
json() {
	madctl -j "${@:3}" >/tmp/json && gives "$1" jq -c "$2" /tmp/json
}

pid_of() {
	cat "$FABRIC_STATE/$1.pid"
}

# act NAME ARG...: madctl-actor, until "fabric_end NAME".
act() {
	fabric_spawn "$1" madctl-actor "${@:2}" </dev/null &&
		fabric_await "$1" grep -qsx ready "$FABRIC_LOGS/$1.out"
}

# stage NAME ARG...: likewise, madctl-stage.
stage() {
	fabric_spawn "$1" madctl-stage "${@:2}" </dev/null &&
		fabric_await "$1" grep -qsx ready "$FABRIC_LOGS/$1.out"
}

# symptom TEXT COMMAND...: stages a row of the troubleshooting page. usage.sh sees that each has one.
symptom() {
	check "symptom: $1" "${@:2}"
}

# capture NAME ARG...: its lines and messages go to $FABRIC_LOGS/NAME.out.
capture() {
	fabric_spawn "$1" madctl capture "${@:2}" </dev/null &&
		fabric_await "$1" grep -qs capturing "$FABRIC_LOGS/$1.out"
}

# capture_ends NAME "N captured, N missed"
capture_ends() {
	fabric_end "$1" && prints "^madctl: $2\$" cat "$FABRIC_LOGS/$1.out"
}

# stall NAME ARG...: madctl writes into a pipe until that is full, and stays in its dump.
stall() {
	local first

	mkfifo "/tmp/$1.pipe" || return
	madctl "${@:2}" >"/tmp/$1.pipe" &
	stalled_pid[$1]=$!
	exec {first}<"/tmp/$1.pipe"
	stalled_fd[$1]=$first
	eventually grep -q pipe_write "/proc/$!/wchan" && is_in_a_dump "$1"
}
declare -A stalled_pid stalled_fd

kill_stalled() {
	kill -KILL "${stalled_pid[$1]}"
}

# resume NAME: the whole output goes to /tmp/NAME.
resume() {
	local fd=${stalled_fd[$1]}

	cat <&"$fd" >"/tmp/$1"
	exec {fd}<&-
	rm "/tmp/$1.pipe"
	wait "${stalled_pid[$1]}"
}

# The generic netlink sockets that are in a dump, as /proc/PID/fd names them.
dumping_sockets() {
	awk '$2 == 16 && $7 == 1 { print "socket:[" $10 "]" }' /proc/net/netlink
}

# is_in_a_dump NAME: of stall. Other processes, such as top, may be in dumps too.
is_in_a_dump() {
	grep -Fx -f <(dumping_sockets) <(readlink "/proc/${stalled_pid[$1]}/fd"/*)
}

make_etc_writable() {
	[ -d /tmp/etc ] || { cp -a /etc /tmp/etc && mount --bind /tmp/etc /etc; }
}

plug() {
	echo "$1" >/sys/module/test_wire/parameters/plugged
}

# Each step starts with new modules, and so with no counts.
load_wire() {
	# shellcheck disable=SC2119 # no module needs parameters
	unload_module ib_core && load_core && load_umad && load_ours ib_madsim && load_ours test_wire
}

for step in ${STEPS//,/ }; do
	wanted "$step" || continue
	started=$SECONDS
	[[ $step =~ ^(layers|fabric|health)$ ]] || require "$step: the modules load" load_wire
	# shellcheck source=/dev/null
	. "/madcore/tests/madctl/$step.sh"
	note "$step: $((SECONDS - started)) s"
done
finish
