# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# set and redirect.

PARAMETERS=/sys/module/ib_core/parameters

lists_every_parameter() {
	diff <(cd $PARAMETERS && printf '%s\n' mad_* mad_max_{queued,outstanding} | sort) \
		<(madctl -j set | jq -r '.[] | select(.port | not) | "mad_" + .name' | sort)
}

port_overrides_and_inherits() {
	local values='[.[] | [.value, .inherited]]'

	madctl set wire0/1 Pace_SA OFF && madctl set tavor on && gives on cat $PARAMETERS/mad_tavor &&
		json '[["off",false],["on",true],["on",true]]' "$values" set wire0 pace_sa &&
		madctl set wire0 max_redirects 0x10 && madctl set wire0/2 max_redirects inherit &&
		madctl set mad_max_redirects 010 &&
		json '[[16,false],[10,true],[16,false]]' "$values" set wire0 max_redirects
}

refuses_bad_settings() {
	rejects pace set pace on && rejects pace set wire0/1 pace on && rejects auto set pace_sa auto &&
		rejects 1 set wire0/1 max_sa_window 1 && rejects 0 set max_message_kb 0 &&
		rejects max_message_kb set wire0/1 max_message_kb 1 && rejects inherit set tavor inherit &&
		rejects again set tavor off again && gives on cat $PARAMETERS/mad_tavor
}

adds_and_deletes() {
	local origin=(class 0x33 oui 0x001405 lid 7 gid fe80::7 qpn 5)
	local target=(lid 9 gid fe80::9 qpn 72 qkey 0x00001234 pkey 0x8005 sl 2 tclass 3 flow 4)

	madctl redirect add wire0/1 "${origin[@]}" to "${target[@]}" &&
		madctl redirect add wire0/2 class perfmgt lid 0x10 to lid 17 gid 0x0002c90300000001 &&
		gives "wire0/1 ${origin[*]} to ${target[*]} hits 0 permanent" madctl redirect show wire0/1 &&
		json '["PerfMgt",16,"fe80::2:c903:0:1"]' '.[] | [.class_name, .lid, .to.gid]' redirect class 4 &&
		madctl redirect del wire0/1 "${origin[@]}" && json '[2]' '[.[].port]' redirect &&
		exits 1 'no such entry' madctl redirect del wire0/1 "${origin[@]}"
}

flush_spares_permanent() {
	json '[0,0,0]' '[.[].flushed]' redirect flush && json '[0,1,0]' '[.[].flushed]' redirect flush all &&
		json '[]' . redirect
}

explains_refusals() {
	exits 2 P_Key madctl redirect add wire0/1 class sa lid 1 to lid 2 pkey 0x8123 &&
		rejects wire0 redirect add wire0 class sa lid 1 to lid 2
}

entry_steers_requests() {
	madctl redirect add wire0/1 class 11 lid 288 to lid 289 && capture steered wire0/1 sent &&
		madctl-actor flood 2 && capture_ends steered '2 captured, 0 missed' &&
		prints_times 2 ' sent lid 289 ' cat "$FABRIC_LOGS/steered.out" && json 2 '.[].hits' redirect
}

check "set lists every module parameter of the layer, and ib_umad's" lists_every_parameter
check "a port inherits a setting until it has its own" port_overrides_and_inherits
check "a bad setting is named, and changes nothing" refuses_bad_settings
check "redirect shows an entry as it was added, and deletes it" adds_and_deletes
check "flush takes permanent entries only when told to" flush_spares_permanent
check "an entry that the kernel refuses gets its reason" explains_refusals
symptom 'it is sent, but to another LID than you asked for' entry_steers_requests
