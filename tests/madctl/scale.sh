# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # the dollars are awk's
# Long dumps, and what happens around one that its reader has stalled.

# dumped_once NAME FILE COUNT: the agents of that process.
dumped_once() {
	gives "$3 $3" awk -v owner="\"pid\":$(pid_of "$1")," '
		index($0, owner) { all++; split($0, field, ","); different += !seen[field[4]]++ }
		END { print all, different }' "$2"
}

agents_come_and_go_in_a_dump() {
	act early hold 100 && act steady hold "$AGENTS" && stall agents -j agent &&
		fabric_end early && act late hold 100 && resume agents &&
		dumped_once steady /tmp/agents "$AGENTS" && fabric_end late
}

longest_messages_fit() {
	act claims claims && json 4096 '.[].attributes | length' agent wire0/2 class sa &&
		json "[[12,4096,256],[13,4096,256],[14,4096,256]]" \
			"map(select(.pid == $(pid_of claims)) | [.class, (.attributes, .to | length)])" \
			redirect offers
}

dumps_every_redirect() {
	madctl-abi fill "$REDIRECTS" && madctl redirect >/out/redirects &&
		prints_times "$REDIRECTS" ' to lid 288 ' cat /out/redirects
}

check "each of $AGENTS agents is dumped once, while others come and go" agents_come_and_go_in_a_dump
check "the longest claim and the longest offers are dumped whole" longest_messages_fit
check "$REDIRECTS redirects are dumped" dumps_every_redirect
require "the processes end" eval 'fabric_end steady && fabric_end claims'
