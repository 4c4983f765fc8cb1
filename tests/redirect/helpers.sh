# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Driving the model, and reading what it and the layer have counted.

MODEL=/sys/kernel/debug/redirect_model

# set_parameter NAME VALUE: of ib_core.
set_parameter() {
	echo "$2" >"/sys/module/ib_core/parameters/$1"
}

# scene [FILE=VALUE...]: change the model, and zero its counts.
scene() {
	local setting

	for setting in asked_{at_qp1,elsewhere}=0 {answered,sets}=0 "$@"; do
		echo "${setting#*=}" >"$MODEL/${setting%=*}" || return
	done
}

# new_model [FILE=VALUE...]: a new device, so a new cache, window and counters.
new_model() {
	unload_module redirect_model && load_ours redirect_model && scene "$@"
}

model() {
	echo "$(<"$MODEL/$1")"
}

# counter NAME [DEVICE PORT QP]
counter() {
	awk -v wanted="${2:-model0} ${3:-1} ${4:-1} $1" '
		$1 " " $2 " " $3 " " $4 == wanted { print $5; found = 1 }
		END { exit !found }' /sys/kernel/debug/madcore/counters
}

# holds VALUE -OPERATOR VALUE: as test does, but it shows the values.
holds() {
	echo "expected: $*"
	test "$@"
}

# asked AT-QP1 ELSEWHERE: the requests that reached the model in this scene.
asked() {
	holds "$(model asked_at_qp1) $(model asked_elsewhere)" = "$1 $2"
}

# counted NAME VALUE [DEVICE PORT QP]
counted() {
	echo "counter $1"
	holds "$(counter "$1" "${@:3}")" -eq "$2"
}
