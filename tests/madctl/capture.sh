# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Capturing the story of madctl-actor, which is 26 packets sent, 26 received and 8 dropped,
# and 4 timeouts.

# NAME:PACKETS:FILTER
FILTERS=(
	'port:31:wire0/1' 'class:4:class SA,perf' 'name:4:attribute pathrecord' 'number:8:attr 0x32'
	'method:25:method SEND' 'kind:8:dropped' 'all_of:7:wire0/2 class 11 method 3 received'
)

capture_the_story() {
	local filter name words

	capture file -w /out/story.pcap && capture lines -j || return
	for filter in "${FILTERS[@]}"; do
		IFS=: read -r name _ words <<<"$filter"
		# shellcheck disable=SC2086 # several words
		capture "$name" $words || return
	done
	act story story && capture_ends file '60 captured, 0 missed' && fabric_end lines
}

filters_choose() {
	local filter name packets status=0

	for filter in "${FILTERS[@]}"; do
		IFS=: read -r name packets _ <<<"$filter"
		capture_ends "$name" "$packets captured, 0 missed" || status=$?
	done
	return $status
}

drops_have_reasons() {
	grep '^{' "$FABRIC_LOGS/lines.out" >/out/story.json &&
		gives $'7 no_owner\n4 timed_out\n1 unmatched' \
			jq -rs 'map(.reason // empty) | group_by(.)[] | "\(length) \(.[0])"' /out/story.json &&
		prints '^madctl: 7 dropped by the layer: no_owner$' cat "$FABRIC_LOGS/file.out" &&
		prints ' wire0/2 dropped no_owner lid 272 qpn 1 class 0x0b method Send attribute 0x0031 ' \
			cat "$FABRIC_LOGS/kind.out"
}

# Only the SA query and its response have a GRH.
names_the_far_gid() {
	local one two

	read -r one two _ < <(madctl -j status wire0 | jq -r '[.ports[].gid] | join(" ")') &&
		gives "$(printf '%s\n' "1 "{received,sent}" $two" "2 "{received,sent}" $one")" \
			jq -rs 'map(select(.gid) | "\(.port) \(.kind) \(.gid)") | sort[]' /out/story.json
}

# Agent numbers rise, so the flood's server and client get the next two.
chooses_an_agent() {
	local last

	last=$(madctl -j agent | jq 'map(.id) | max') && capture agent agent $((last + 2)) &&
		madctl-actor flood 3 && capture_ends agent '6 captured, 0 missed' &&
		prints_times 6 " wire0/1 .* agent $((last + 2))\$" cat "$FABRIC_LOGS/agent.out"
}

writes_to_a_pipe() {
	fabric_spawn pipe bash -c 'madctl capture count 3 -w - | cat >/out/pipe.pcap' </dev/null &&
		fabric_await pipe grep -qs capturing "$FABRIC_LOGS/pipe.out" && madctl-actor flood 1 &&
		eventually fabric_has_ended pipe && capture_ends pipe '3 captured, 0 missed'
}

# 4 KiB hold 10 records, and 500 round trips are 2000.
stopped_reader_delays_nothing() {
	capture slow buffer 4 -w /out/slow.pcap && kill -STOP "$(pid_of slow)" &&
		eventually grep '^State:.*stopped' "/proc/$(pid_of slow)/status" && madctl-actor flood 500 &&
		kill -CONT "$(pid_of slow)" && capture_ends slow '10 captured, 1990 missed'
}

ends_with_its_process() {
	local before

	before=$(</sys/module/ib_core/refcnt) && capture doomed &&
		gives $((before + 1)) cat /sys/module/ib_core/refcnt && fabric_end doomed KILL &&
		gives "$before" cat /sys/module/ib_core/refcnt
}

reports_bad_files() {
	exits 1 "'/no/where'" madctl capture -w /no/where && exits 1 'No space' madctl capture -w /dev/full
}

vital "nine captures see the traffic at once" capture_the_story
check "each filter chooses its packets" filters_choose
check "drops come with their reasons" drops_have_reasons
check "a packet with a GRH shows the GID of the far end" names_the_far_gid
check "only its owner can read the file" gives 600 stat -c %a /out/story.pcap
check "a filter chooses an agent" chooses_an_agent
check "a capture goes to a pipe, and ends at its count" writes_to_a_pipe
symptom '"missed" is not 0' stopped_reader_delays_nothing
check "a capture ends when its process is killed" ends_with_its_process
check "a file that cannot be written is reported" reports_bad_files
check "a bad read loses no record" madctl-abi reading
check "there is a limit to the number of captures" madctl-abi crowd
require "the process ends" fabric_end story
