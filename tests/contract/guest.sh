# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The contract's rules, on the core that STACK names.
#
# ONLY chooses tests by their functions' names or their rules.
#
#   RECV_QUEUE=n  ib_core's recv_queue_size; a small one makes adapters cheaper
#   EXCEPT=name   leaves out a test that this kernel's stock layer is known to fail

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

RULES=/madcore/tests/contract/rules
LAST_RULE=159
PARAMETERS=/sys/module/ib_core/parameters
EXPORTS=(ib_{register,unregister}_mad_agent ib_{create,free,post}_send_mad ib_modify_mad
	 ib_free_recv_mad ib_get_rmpp_segment ib_response_mad ib_is_mad_class_rmpp
	 ib_get_mad_data_offset ib_mad_kernel_rmpp_agent)

declare -A tested=()

# chosen NAME "RULES: claim": whether to run this test; if so, its rules count.
chosen() {
	local rule

	# shellcheck disable=SC2086 # a list
	wanted "$1" ${2%%:*} || return
	for rule in ${2%%:*}; do
		[[ $rule != C* ]] || tested[$rule]=1
	done
	[ "$1" != "${EXCEPT-}" ]
}

# shell_test "RULES: claim" COMMAND...
shell_test() {
	! chosen "$2" "$1" || check "$@"
}

reload_core() {
	unload_module ib_core && load_core "$@"
}

# kallsyms gives a module's symbol a capital only if it is exported to all.
exported_to_all() {
	local pattern

	pattern=$(IFS='|' && echo "${EXPORTS[*]}")
	[ "$(grep -cE " T ($pattern)\s+\[ib_core\]" /proc/kallsyms)" -eq ${#EXPORTS[@]} ]
}

prebuilt_clients_load() {
	modprobe -a ib_umad ib_cm && rmmod ib_umad ib_cm
}

queue_sizes_are() {
	local file

	for file in "$PARAMETERS"/{send,recv}_queue_size; do
		echo "$file: mode $(stat -c %a "$file"), value $(<"$file")"
		[ "$(stat -c %a "$file") $(<"$file")" = "444 $1" ] || return
		shift
	done
}

default_queue_sizes() {
	[ -z "${RECV_QUEUE-}" ] || reload_core || return
	queue_sizes_are 128 512
}

clamped_queue_sizes() {
	reload_core send_queue_size=1 recv_queue_size=100000 && queue_sizes_are 64 8192 &&
		reload_core send_queue_size=100000 recv_queue_size=1 && queue_sizes_are 8192 64 &&
		load_kernel_tests madcore_contract && tee /dev/stderr <"$TESTS/queue_sizes" | grep -qx ok
}

# Prints what is wrong with the table of rules, or with the tests' cover of it.
find_gaps() {
	local rule level text number=0

	while read -r rule level text; do
		[[ $rule == C* ]] || continue
		[[ "$rule $level" =~ ^C$((++number))\ (MUST|FREE)$ ]] || echo "bad entry: $rule $level"
		if [ "$level" = MUST ] && [ -z "${tested[$rule]-}" ]; then
			case $text in
			*' | debug kernel only'*)	! on_debug_kernel || echo "$rule has no test" ;;
			*' | '?*)			;;
			*)				echo "$rule has neither a test nor a reason" ;;
			esac
		fi
		unset "tested[$rule]"
	done <"$RULES"
	[ "$number" -eq "$LAST_RULE" ] || echo "the table ends at C$number"
	[ ${#tested[@]} -eq 0 ] || echo "tests name unknown rules: ${!tested[*]}"
}

every_rule_is_covered() {
	! find_gaps | grep .
}

require "the $STACK core loads" load_core ${RECV_QUEUE:+"recv_queue_size=$RECV_QUEUE"}
# The rules name each packet of a transfer, and the peer is slow enough to draw probes.
[ "$STACK" = stock ] || require "RMPP recovery is off" tee $PARAMETERS/mad_rmpp_recovery <<<off
# RoCE ports take their addresses from this interface.
require "the loopback interface comes up" busybox ip link set lo up
require "the adapters and the tests load" load_kernel_tests madcore_contract

mapfile -t plan <$TESTS/plan
for line in "${plan[@]}"; do
	! chosen "${line%% *}" "${line#* }" || run_kernel_test "${line%% *}" "${line#* }"
done

! has_real_dma || shell_test "C150: no DMA mapping outlives its device" no_dma_mapping_left
shell_test "C2: the twelve functions are exported to modules of any licence" exported_to_all
shell_test "C3: the kernel's own ib_umad and ib_cm accept the core's symbol versions" \
	prebuilt_clients_load
shell_test "C8: the queue sizes are read-only and default to 128 and 512" default_queue_sizes
shell_test "C1 C8: the core stops and restarts, with queue sizes held to 64..8192" \
	clamped_queue_sizes
# The rules that need a scripted driver have no test on a real one.
[[ ${ONLY-} || $HCA != madsim ]] || check "every MUST rule has a test that ran, or a reason" every_rule_is_covered
finish
