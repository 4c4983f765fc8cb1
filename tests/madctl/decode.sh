# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # the dollars are awk's
# Other programs read what the guest wrote into $OUT.

FIELDS=(erf.flags.cap infiniband.lrh.{slid,dlid} infiniband.mad.{mgmtclass,method,attributeid}
	infiniband.mad.transactionid infiniband.lrh.{vl,sl} infiniband.bth.{p_key,destqp}
	infiniband.deth.{q_key,srcqp} infiniband.grh.{sgid,dgid} erf.lctr _ws.expert.message _ws.col.Info)

# decode NAME: NAME.pcap becomes NAME.txt, with the FIELDS of a packet on each line.
decode() {
	HOME=$OUT tshark -n -r "$OUT/$1.pcap" -T fields -E occurrence=f "${FIELDS[@]/#/-e}" >"$OUT/$1.txt"
}

decode_all() {
	decode story && decode pipe && decode slow && decode fabric
}

# Port 1 has LID 272 and port 2 has 288. Two captures may order packets of two CPUs differently.
story_is_what_madctl_printed() {
	diff <(cut -f 1-7 "$OUT/story.txt" | sort) <(
		jq -r 'select(.kind != "failed") | (256 + 16 * .port) as $own | [{received: 0, sent: 1, dropped: 2}[.kind],
			if .kind == "sent" then $own, .lid else .lid, $own end,
			.class, .method, .attribute, .tid] | @tsv' "$OUT/story.json" |
			awk '{ printf "%d\t%d\t%d\t0x%02x\t0x%02x\t0x%04x\t%s\n", $1, $2, $3, $4, $5, $6, $7 }' |
			sort
	)
}

# has NAME COUNT FIELD...: COUNT packets start with these fields, which are patterns.
has() {
	local IFS=$'\t'

	prints_times "$2" "^${*:3}"$'\t' cat "$OUT/$1.txt"
}

story_is_as_told() {
	has story 60 '[012]' && has story 7 1 272 288 0x0b 0x01 0x0031 &&
		has story 6 1 272 1911 0x0b 0x03 0x0031 && has story 7 2 272 288 0x0b 0x03 0x0031 &&
		has story 2 0 288 272 0x0b 0x81 0x0032
}

addresses_are_whole() {
	has story 2 '[01]' 272 288 0x03 0x01 0x0035 '[^	]*' 0x00 3 32773 0x000001 0x0*80010000 0x0*1 \
		'fe80::[0-9a-f:]+' 'fe80::[0-9a-f:]+'
}

# The ports had no LIDs when the capture began.
fabric_is_decoded() {
	local sm node

	read -r sm node <"$OUT/lids" &&
		grep -m 1 -P "^0\t$sm\t$node\t0x03\t0x92\t0x0011\t.*GetTableResp" "$OUT/fabric.txt" &&
		has fabric 2 '[01]' "$node" "$sm" 0x01 0x01 0x0010 '[^	]*' 0x0f &&
		has fabric 2 '[01]' "$sm" "$node" 0x04 0x81 0x0012 &&
		grep -m 1 $'^1\t65535\t65535\t0x81\t0x02\t0x0015\t.*SubnSet(PortInfo)' "$OUT/fabric.txt"
}

nothing_is_malformed() {
	! awk -F '\t' '$4 == "" || $17 ~ /[Mm]alformed/ { print; found = 1 } END { exit !found }' \
		"$OUT"/{story,pipe,slow,fabric}.txt
}

prometheus_reads_it() {
	/usr/bin/python3 - "$OUT/stats.prom" <<-'END'
	import sys
	from prometheus_client.parser import text_string_to_metric_families as parse

	samples = [s for family in parse(open(sys.argv[1], encoding="utf-8").read()) for s in family.samples]
	assert len({(s.name, *sorted(s.labels.items())) for s in samples}) == len(samples)

	def values(name, **labels):
	    return [s.value for s in samples if s.name == name and labels.items() <= s.labels.items()]

	assert values("madcore_drops_total", device='$(x)"\ufffd\\', port="2", qp="1", reason="no_owner") == [7]
	assert values("madcore_class_events_total", port="1", event="timed_out") == [4]
	assert values("madcore_destination_timeouts", destination="lid 1911") == [3]
	buckets = values("madcore_response_seconds_bucket", port="1", qp="1")
	assert buckets == sorted(buckets) and buckets[0] == 0
	assert values("madcore_response_seconds_bucket", port="1", qp="1", le="+Inf") == [7]
	owners = [s.labels["owner"] for s in samples if s.name == "madcore_agent_outstanding" and s.value == 2]
	assert len(owners) == 1 and owners[0].startswith('a"\\\n\ufffd[2J\ufffd\ufffd\xe9['), owners
	END
}

each_redirect_came_once() {
	gives 144000 awk '{ different += !seen[$3, $5]++ } END { print different }' "$OUT/redirects"
}

require "tshark reads the captures" decode_all
check "it finds the LIDs, class, method and attribute that were sent" story_is_as_told
check "it agrees with madctl's own lines on every packet" story_is_what_madctl_printed
check "it finds the SL, keys, QPs and GIDs" addresses_are_whole
check "it decodes a sweep and the diagnostics, with the LIDs that the SM gave" fabric_is_decoded
check "every packet is a MAD, and none is malformed" nothing_is_malformed
check "the pipe carried its three packets" has pipe 3 '[01]' 2.. 2.. 0x0b
check "the file records how many were missed" gives 1990 awk -F '\t' '{ n += $16 } END { print n }' "$OUT/slow.txt"
check "Prometheus's own parser reads the metrics, with names as text" prometheus_reads_it
check "no redirect was dumped twice" each_redirect_came_once
