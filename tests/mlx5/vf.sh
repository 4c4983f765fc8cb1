# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Card 1 is a virtual function: it cannot use QP0, and gets only packets with a GRH.

sends_no_smps() {
	prints 0x101c cat /sys/class/infiniband/mlx5_1/device/device &&
		complains . on 1 smpquery -D nodedesc 0 && prints '\.host2$' on 2 smpquery nodedesc "$(fabric_lid 1)"
}

# saquery adds no GRH.
answer_goes_elsewhere() {
	raises 1 refused complains . on 1 saquery -t 1000 NodeRecord "$(fabric_lid 1)"
}

check "a virtual function cannot send SMPs, and the SM still reaches its port" sends_no_smps
check "an answer without a GRH does not reach it" answer_goes_elsewhere
check "the kernel's path query is answered" kernel_finds_path 1 2
# shellcheck source=tests/fabric/ipoib.sh
. /madcore/tests/fabric/ipoib.sh
require "IPoIB stops" rmmod ib_ipoib

port_goes_down() {
	pull_cable 2 && sees ports "65:$(gid_of 2)" && replace_cable 2
}

unsubscribes() {
	fabric_end ports && eventually prints_times 0 . on 2 saquery IIR
}

start_server() {
	fabric_spawn paths path-record-server -C mlx5_2 -r 3600 -v </dev/null &&
		fabric_await paths grep -q 'Serving paths' "$FABRIC_LOGS/paths.out"
}

redirect_to() {
	fabric_end redirector && { ! on_madcore || madctl redirect flush mlx5_1/1; } &&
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

if on_madcore; then
	check "its subscription is accepted" starts ports -n 65
	check "and gets its Notice" port_goes_down
	check "and is removed from the SA" unsubscribes
	require "a server of paths starts on card 2" start_server
	check "it follows the SA's redirect to a LID and a GID" follows_to "lid=$(fabric_lid 2),gid=$(gid_of 2)"
	check "and one to a LID alone, keeping its GRH" follows_to "lid=$(fabric_lid 2)"
	check "a redirect of another class cannot be added without a GID" \
		complains 'needs a GID' madctl redirect add mlx5_1/1 class 11 lid 7 to lid 8
	require "the redirector and the server end" eval 'fabric_end redirector && fabric_end paths'
fi
