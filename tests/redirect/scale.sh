# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The size of the cache.

SERVICES=3

# Whole pages of slab and vmalloc memory, after empty slabs have been given back.
kernel_kib() {
	echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null
	awk '/^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

sweep() {
	scene sweep="$1" && holds "$(model answered)" -eq $(($1 * SERVICES))
}

# fill_cache NODES: sets cache_kib. A sweep without redirects warms up all else.
fill_cache() {
	local before

	cache_kib=
	new_model && sweep 100 && kernel_kib && before=$(kernel_kib) && scene service_qpn=72 &&
		sweep "$1" && cache_kib=$(($(kernel_kib) - before)) &&
		asked $(($1 * SERVICES)) $(($1 * SERVICES)) && counted redirect_evicted 0
}

note_cache() {
	note "$(($1 * SERVICES)) entries: $cache_kib KiB, with $(model address_handles) address handles"
}

all_are_cached() {
	sweep "$1" && asked 0 $(($1 * SERVICES))
}

stays_bounded() {
	sweep 1100 && counted redirect_evicted $((1100 * SERVICES - 3072))
}

test_cache() {
	check "1,000 nodes with 3 redirected services each fit by default" fill_cache 1000
	note_cache 1000
	check "they take less than 1 MiB" holds "$cache_kib" -gt 0 -a "$cache_kib" -lt 1024
	check "a second sweep never asks QP1" all_are_cached 1000
	check "1,100 nodes meet the limit" stays_bounded

	set_parameter mad_max_redirects 150000
	set_parameter mad_redirect_age_s 3600
	check "48,000 nodes fit with the limit raised" fill_cache 48000
	note_cache 48000
	check "the first 1,000 of them are still there" all_are_cached 1000
}
