# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A report on madcore, with OpenSM and the real diagnostics.

client=

# methods_sent COMMAND...: those of the MADs that the client sends meanwhile.
methods_sent() {
	fabric_spawn capture madctl capture "$client" </dev/null &&
		fabric_await capture grep -qs capturing "$FABRIC_LOGS/capture.out" && "$@" >&2 &&
		fabric_end capture && grep -q ' 0 missed$' "$FABRIC_LOGS/capture.out" &&
		sed -n 's/.* sent .* method \([^ ]*\) .*/\1/p' "$FABRIC_LOGS/capture.out" | sort -u | xargs
}

first_report() {
	mkdir /tmp/scratch && methods=$(methods_sent report first 0 env TMPDIR=/tmp/scratch madcore-report "$client")
}

# The port answers its own perfquery, and so sends GetResp too.
only_asked() {
	echo "$methods"
	[ "$methods" = 'Get GetResp GetTable' ] &&
		prints_times 2 ' sent .* class SubnDirected ' cat "$FABRIC_LOGS/capture.out"
}

names_no_node() {
	saquery -C "$client" -t 60000 NodeRecord |
		sed -n 's/.*_guid\.*0x0*//p; s/.*NodeDescription\.*//p' | grep . >/tmp/secrets &&
		(($(wc -l </tmp/secrets) == 4 * $(fabric_size nodes))) && lacks first -F -f /tmp/secrets
}

second_agrees() {
	report second 0 madcore-report "$client/1" && agree first second
}

# Three checks need the SM. The rest of the allowance is for a crowded host.
fails_without_sm() {
	local sm start=$SECONDS status=0

	sm=$(<"$FABRIC_STATE/sm0.pid")
	kill -STOP "$sm" || return
	report no-sm 1 madcore-report -t 4 "$client" || status=1
	kill -CONT "$sm"
	((!status && SECONDS - start < 3 * 4 + 30)) &&
		says no-sm {sminfo,PathRecord,table}': FAILED, (no answer|stopped at the time limit)$'
}

needs_root() {
	report user 3 setpriv --reuid 65534 --regid 65534 --clear-groups madcore-report "$client" &&
		says user 'checks: skipped, .*run as root$' '^No right to read it' '^Nothing could be checked'
}

needs_diagnostics() {
	report no-diags 3 unshare --mount bash -c "mount -t tmpfs none /usr/sbin && madcore-report $client" &&
		says no-diags 'checks: skipped, infiniband-diags is not installed$'
}

rejects_arguments() {
	local words

	for words in nothing0 "$client/9" "$client/" "$client $client" -x -t '-t 0' '-t 1s'; do
		# shellcheck disable=SC2086 # a list
		madcore-report $words >/tmp/output
		[[ $? -eq 2 && ! -s /tmp/output ]] || return
	done
}

require "OpenSM brings up a small fabric" shared_fabric
require "one HCA has no SM" find_client
vital "a report on a sound fabric passes" first_report
check "it names the layer and the port, and has each check and its time" says first \
	'^ib_core: madcore [0-9]' '^ib_umad: madcore [0-9]' '^kernel: 6\.' '^distribution: Debian' \
	"^$client/1: InfiniBand, ACTIVE" 'local SMP: ok, Channel Adapter' 'neighbour SMP: ok, Switch' \
	'sminfo: ok, master' 'PathRecord: ok, mtu 0x' 'perfquery: ok' '^Result: 6 passed, 0 failed, 0 skipped$' \
	"table: ok, $(fabric_size nodes) records, 7 segments, checksum [0-9]+$" 'table: [0-9]+ ms$'
check "it has counters from before and after" says first \
	"^$client/1 madcore QP1 received: [0-9]+ -> [1-9]" '^Read 12 error counters'
check "it sent no Set, and only two directed SMPs" only_asked
check "the same capture shows the Set of perfquery -R" prints '(^| )Set$' \
	methods_sent perfquery -C "$client" -t 10000 -R
check "it leaves no temporary file" rmdir /tmp/scratch
check "it has no GUID or description of any node" names_no_node
check "a second report agrees with it" second_agrees
check "an SM that does not answer is a failure, in time" fails_without_sm
check "a user is told to be root" needs_root
check "missing diagnostics are named" needs_diagnostics
check "a bad argument gives status 2 and no report" rejects_arguments
