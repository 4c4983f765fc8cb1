# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The other half of harness.c.

TESTS=/sys/kernel/debug/madcore_rig

# With this, the rig's adapters have a real DMA device, whose buffers bounce.
has_real_dma() {
	[[ $(</proc/cmdline) == *swiotlb=force* ]]
}

# load_kernel_tests MODULE [PARAMETER=value...]: on the ib_core that is loaded.
load_kernel_tests() {
	local core=/sys/module/ib_core/parameters is_madcore=0 real_dma=0 connectx=0

	[ "$(core_in_use)" != madcore ] || is_madcore=1
	! has_real_dma || real_dma=1
	[ "$HCA" != mlx5 ] || connectx=1
	load_adapters || return
	unload_module madcore_rig &&
		load_ours madcore_rig madcore=$is_madcore real_dma=$real_dma connectx=$connectx \
			iommu="${IOMMU:-0}" send_queue_size="$(<$core/send_queue_size)" \
			recv_queue_size="$(<$core/recv_queue_size)" &&
		load_ours "$@"
}

# run_kernel_test NAME TITLE
# Reading a test's file runs it. Without a verdict, an earlier test has hung.
run_kernel_test() {
	local name=$1 title=$2 lines=()

	mapfile -t lines <"$TESTS/$name"
	if [ ${#lines[@]} -eq 0 ]; then
		echo "Bail out! No verdict from $name"
		exit 1
	elif [ "${lines[-1]}" = ok ]; then
		pass "$title"
		[ -z "${lines[0]}" ] || printf '%s\n' "${lines[@]::${#lines[@]}-1}"
	else
		fail "$title"
		printf '%s\n' "# in $name()" "${lines[@]::${#lines[@]}-1}"
	fi
}
