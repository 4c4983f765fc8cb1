# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The SM's port redirects card 1's path queries to a server on card 2.

start_server() {
	fabric_spawn paths path-record-server -C mlx5_2 -r 3600 -v </dev/null &&
		fabric_await paths grep -q 'Serving paths' "$FABRIC_LOGS/paths.out"
}

redirect_to() {
	fabric_end redirector && madctl redirect flush mlx5_1/1 &&
		fabric_spawn redirector madcore-redirector -C mlx5_0 -a 0x35 3 2 "$1" </dev/null &&
		fabric_await redirector grep -q Redirecting "$FABRIC_LOGS/redirector.out"
}

served() {
	grep -c "^lid $(fabric_lid 1) " "$FABRIC_LOGS/paths.out" || true
}

# follows_to TARGET: the first query is redirected, and the second finds that in the cache.
follows_to() {
	local before followed hits

	redirect_to "$1" && before=$(served) && followed=$(mad_counter redirect_followed) &&
		hits=$(mad_counter redirect_cache_hit) && kernel_finds_path 1 0 && kernel_finds_path 1 2 &&
		prints "^$((before + 2)) $((followed + 1)) $((hits + 1))\$" \
			echo "$(served) $(mad_counter redirect_followed) $(mad_counter redirect_cache_hit)"
}

require "a server of paths starts on card 2" start_server
check "the kernel follows the SA's redirect to a LID and a GID" \
	follows_to "lid=$(fabric_lid 2),gid=$(gid_of 2)"
check "and one to a LID alone" follows_to "lid=$(fabric_lid 2)"
require "the redirector and the server end" eval 'fabric_end redirector && fabric_end paths'
