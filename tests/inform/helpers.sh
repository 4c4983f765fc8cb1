# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Subscribers by name, and what they have seen. "kernel" is the test module.

# subscribe NAME [OPTION...]: a program on HCA 1.
subscribe() {
	fabric_spawn "$1" madcore-events -C "${HCA_NAME}1" "${@:2}" </dev/null
}

# One word for each event: "accepted", "128", "lost:2", or "65:GID" with a subject.
transcript() {
	if [ "$1" = kernel ]; then
		dmesg --notime | sed -n 's/^madcore_subscriber: //p'
	else
		cat "$FABRIC_LOGS/$1.out"
	fi | awk '/taint/ { next }
		  { sub(/:$/, "", $1) }
		  $1 == "trap" { print $2 (/subject/ ? ":" $NF : ""); next }
		  $1 == "lost" || $1 == "refused" { print $1 ":" $NF; next }
		  { print $1 }' | paste -sd ' '
}

transcript_is() {
	local seen

	seen=$(transcript "$1")
	echo "$1 saw: $seen"
	echo "expected: $2"
	[[ $seen =~ ^$2$ ]]
}

declare -A expected

# sees NAME [EVENT...]: these are all that NAME has seen since it was last asked.
sees() {
	local name=$1

	shift
	[ $# -eq 0 ] || expected[$name]+="${expected[$name]:+ }$*"
	eventually transcript_is "$name" "${expected[$name]}"
}

# all_see "NAME..." [EVENT...]
all_see() {
	local name

	for name in $1; do
		sees "$name" "${@:2}" || return
	done
}

# starts NAME [OPTION...]: subscribes, and is accepted.
starts() {
	subscribe "$@" && sees "$1" accepted
}

# gid_of N: as inet_ntop() writes it.
gid_of() {
	fabric_port "$1" gids/0 | sed -E 's/:0+([0-9a-f])/:\1/g; s/(:0){3,}:/::/'
}

# Sets $group to a new multicast group, which HCA 1 creates by joining it.
new_group() {
	group=ff12:1234::$((++groups_made))
	inform-legacy "${HCA_NAME}1" join "$group"
}

records_are() {
	local listed

	listed=$(on 1 saquery IIR) || return
	echo "$listed"
	[ "$(sed -nE 's/^\s*(trap_num|dev_id)\.*//p' <<<"$listed" | xargs -r printf '%d\n' |
	     sort -n | paste -sd ' ')" = "$*" ]
}

# sa_has [NUMBER...]: the records at the SA, by trap number or device ID, are these.
sa_has() {
	eventually records_are "$@"
}

sa_is_empty() {
	eventually prints_times 0 . on 1 saquery IIR
}

pull_cable() {
	fabric_console "Unlink \"$(fabric_node "$1")\""
}

replace_cable() {
	fabric_console "ReLink \"$(fabric_node "$1")\"" && eventually fabric_port_is "$1" ACTIVE
}

mad_counter() {
	awk -v hca="${HCA_NAME}1" -v name="$1" '$1 == hca && $3 == 1 && $4 == name { print $5; found = 1 }
			  END { exit !found }' /sys/kernel/debug/madcore/counters
}
