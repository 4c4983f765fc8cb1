# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The timer's script, beside OpenSM. The files that it leaves in /out are for host.sh.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

# write_metrics NAME [SECTION...]
write_metrics() {
	mkdir -p "/out/$1" &&
		sh <(sed 's|@SBINDIR@|/programs|g' /madcore/packaging/monitoring/write-metrics) "/out/$1" "${@:2}"
}

series_of() {
	sed '/^#/d; s/ [^ ]*$//' "/out/$1/madcore.prom"
}

has_sample() {
	grep -Fx "madcore_$2" "/out/$1/madcore.prom"
}

says_it_is_down() {
	! write_metrics unloaded && diff <(echo madcore_up) <(series_of unloaded) && has_sample unloaded 'up 0'
}

has_the_gauges() {
	local port='{device="madsim1",port="1"}'

	write_metrics idle && has_sample idle 'up 1' && has_sample idle "port_state$port 4" &&
		has_sample idle "sm_lid$port $(fabric_lid 0)" && has_sample idle "sa_pacing$port 1" &&
		has_sample idle "check_sa_up$port 1" && has_sample idle "is_sm$port 0" &&
		has_sample idle 'is_sm{device="madsim0",port="1"} 1'
}

stays_steady() {
	on 1 saquery NodeRecord && on 1 perfquery && smpdump -C madsim1 -D 0,1,7,7,7 0x11 &&
		fabric_spawn listener madctl events madsim1 </dev/null &&
		eventually grep accepted "$FABRIC_LOGS/listener.out" && write_metrics busy &&
		diff <(series_of idle) <(series_of busy)
}

has_detail_on_request() {
	write_metrics all all && prints '^madcore_agent_backlog\{.*owner="opensm' series_of all &&
		prints '^madcore_source_requests\{.*request="SubnAdm GetTable NodeRecord"' series_of all
}

check "without the layer, the file says only that" says_it_is_down
require "a fabric comes up" shared_fabric
check "there are gauges for the port, the SM and pacing" has_the_gauges
note "$(series_of idle | grep -c madsim1) series for a port"
check "a port has fewer than 100 series" test "$(series_of idle | grep -c madsim1)" -lt 100
check "programs and timeouts add none" stays_steady
check "the detail is there on request" has_detail_on_request
require "the listener ends" fabric_end listener
require "the fabric stops" fabric_stop
finish
