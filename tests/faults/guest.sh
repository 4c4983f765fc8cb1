# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Faults and overload. STEPS lists the files here to run, each on freshly loaded modules.
# ONLY chooses among those, the kernel tests, and the parts loading, umad, netlink and namespaces.
#
#   ROUNDS=n    removals under load
#   SEED=n      the first seed, of the removals and of the model
#   SEEDS=n     how many the model tries

set -o pipefail
# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

SEED=${SEED:-1}

# Short queues make adapters cheap, under KASAN and when there are many.
load_layer() {
	local queues=(send_queue_size=128 recv_queue_size=512)

	if on_debug_kernel || [ "$step" = removal ]; then
		queues=(send_queue_size=64 recv_queue_size=64)
	fi
	load_core "${queues[@]}" && load_kernel_tests madcore_faults
}

# for_tests_in GROUP COMMAND: runs COMMAND NAME CLAIM for each.
for_tests_in() {
	local line plan

	mapfile -t plan <"$TESTS/plan"
	for line in "${plan[@]}"; do
		if [[ $line == *" $1: "* ]] && wanted "${line%% *}" "$step"; then
			"$2" "${line%% *}" "${line#*: }"
		fi
	done
}

# shown NAME COMMAND...: a check whose output is of interest even if it passes.
shown() {
	if "${@:2}" >/tmp/shown 2>&1; then
		pass "$1"
	else
		fail "$1"
	fi
	note </tmp/shown
}

# What it says goes to /tmp/capture.
start_capture() {
	rm -f /tmp/capture
	madctl capture -w /dev/null 2>/tmp/capture &
	capture=$!
	until grep -qs capturing /tmp/capture; do
		kill -0 "$capture" 2>/dev/null || return
		nap 300
	done
}

end_capture() {
	kill "$capture" && wait "$capture"
}

for step in ${STEPS//,/ }; do
	[[ $step =~ ^(bounds|drivers|errors|large)$ ]] || wanted "$step" || continue
	unload_module ib_core
	# shellcheck source=/dev/null
	. "/madcore/tests/faults/$step.sh"
	note "$step ended after $SECONDS s"
done
finish
