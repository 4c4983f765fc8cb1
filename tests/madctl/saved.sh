# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The settings file, and udev. Loading the modules anew stands for a reboot.

guid_of_port() {
	madctl -j status "wire0/$1" | jq -r '.ports[].guid'
}

all_in_force() {
	madctl set && madctl limit && madctl redirect
}

is_as_saved() {
	diff /tmp/in-force <(all_in_force)
}

set_and_save() {
	madctl set wire0/1 pace_sa off && madctl set max_queued 77 && madctl set tavor on &&
		madctl limit add uid 1000 gs 5 && madctl limit add wire0/2 cgroup '/a b/c#d' smp 1 gs 2 &&
		madctl redirect add wire0/1 class perf lid 7 to lid 9 pkey 0x8005 sl 1 && madctl set --save &&
		all_in_force >/tmp/in-force && cp "$CONF" /tmp/first.conf && cat "$CONF" &&
		grep -Fx "set $(guid_of_port 1) pace_sa off" "$CONF" && prints_times 6 '^[a-z]' cat "$CONF" &&
		madctl set --save && cmp "$CONF" /tmp/first.conf
}

start_udev() {
	mkdir -p /run/udev/rules.d &&
		sed 's|@SBINDIR@|/programs|' /madcore/packaging/udev/90-madcore.rules >/run/udev/rules.d/90-madcore.rules &&
		mount -t tmpfs none /lib/udev/rules.d && fabric_spawn udev /lib/systemd/systemd-udevd </dev/null &&
		fabric_await udev udevadm control --ping
}

udev_applies_it() {
	start_udev && load_wire && udevadm settle && is_as_saved
}

a_replug_keeps_later_changes() {
	madctl set wire0/1 pace_sa on && madctl set max_queued 78 && plug 0 && plug 1 && udevadm settle &&
		gives 'wire0/1 pace_sa on' madctl set wire0/1 pace_sa && gives 'max_queued 78' madctl set max_queued &&
		json 1 length redirect && fabric_end udev && umount /lib/udev/rules.d
}

# reads_the_same SED-SCRIPT...
reads_the_same() {
	local edit

	for edit; do
		sed -E "$edit" /tmp/first.conf >"$CONF" && ! cmp "$CONF" /tmp/first.conf && madctl set tavor auto &&
			madctl set max_queued 1 && madctl set wire0/1 pace_sa inherit && madctl redirect flush all &&
			madctl limit del uid 1000 && madctl set --load && is_as_saved || return
	done
}

write_by_hand() {
	printf '%s\n' '# ours' 'set tavor off   # for rack 7' 'set pace maybe' "set wire0:2 max_redirects 0x10" \
		'redirect flush all' 'set tavor' 'limit add cgroup "/a gs 1' 'set wire0 tavor on' \
		'set 0002:c903:0000:9999 tavor on' >"$CONF" && printf 'set max_outstanding 99' >>"$CONF" &&
		chmod 640 "$CONF" && cp "$CONF" /tmp/by-hand.conf
}

bad_lines_are_named() {
	write_by_hand && ! madctl set --load 2>/tmp/errors && cat /tmp/errors &&
		gives '3 5 6 7 8' eval "sed -n 's|^madctl: $CONF:\\([0-9]*\\): .*|\\1|p' /tmp/errors | paste -sd ' '" &&
		grep "3: 'pace' is neither .*pace_sa" /tmp/errors && grep 'skipping a line for 0002:c903' /tmp/errors &&
		gives 'tavor off' eval 'madctl set tavor | head -n 1' && gives 'max_outstanding 99' madctl set max_outstanding &&
		gives 'wire0/2 max_redirects 16' madctl set wire0/2 max_redirects && json 1 length redirect
}

saving_loses_nothing() {
	madctl set tavor on --save && gives 640 stat -c %a "$CONF" &&
		diff <(sed '2s/.*/# &\nset tavor on/' /tmp/by-hand.conf && echo) "$CONF" &&
		madctl set wire0/2 max_redirects inherit --save && grep -Fx '# set wire0:2 max_redirects 0x10' "$CONF" &&
		madctl limit add uid 7 gs 7 --save && madctl limit del uid 7 --save &&
		gives '# limit add uid 7 gs 7' tail -n 1 "$CONF" && madctl set --save &&
		! grep -vFxf <(sed 's/^# //' "$CONF" && cat "$CONF") /tmp/by-hand.conf
}

a_link_is_followed() {
	mv "$CONF" /tmp/real.conf && ln -s /tmp/real.conf "$CONF" && madctl set retry_busy off --save && [ -L "$CONF" ] &&
		grep -x 'set retry_busy off' /tmp/real.conf && rm "$CONF"
}

other_encodings_are_refused() {
	sed 's/./&\x00/g' /tmp/first.conf >"$CONF" && cp "$CONF" /tmp/wide.conf && exits 1 UTF-16 madctl set --load &&
		exits 1 UTF-16 madctl set --save && cmp "$CONF" /tmp/wide.conf &&
		tr '\n' '\r' </tmp/first.conf >"$CONF" && exits 1 'carriage return' madctl set --load
}

ports_are_named_in_any_form() {
	local guid name bytes

	guid=$(guid_of_port 2) && guid=${guid#0x} && bytes=$(sed 's/../&:/g; s/:$//' <<<"$guid") || return
	for name in 'wire0 2' 'wire0 port 2' wire0:2 /sys/class/infiniband/wire0/ports/2/ "0x$guid" "$guid" \
		    "${guid^^}" "$bytes" "$(sed 's/..../&:/g; s/:$//' <<<"$guid")" "(${guid#0})" "{0x$guid}" \
		    "$(</sys/class/infiniband/wire0/ports/2/gids/0)" "0xfe80000000000000$guid"; do
		# shellcheck disable=SC2086 # some are several words
		json '[2]' '[.ports[].port]' status $name && json '[2]' '[.ports[].port]' stats $name port || return
	done
	json 4 '.ports | length' status "$(</sys/class/infiniband/wire0/node_guid)" &&
		madctl set wire0 2 tavor off && madctl redirect add wire0 2 class perf lid 3 to lid 4 gid "$bytes" &&
		json "$(madctl -j status wire0/2 | jq '.ports[].gid')" '.[].to.gid' redirect wire0/2
}

# subscribes PORT [ARG...]
subscribes() {
	fabric_spawn events madctl events "${@:2}" </dev/null &&
		eventually prints "^$1 .*madctl\[$(pid_of events)\]" madctl agent subscribers && fabric_end events
}

events_finds_a_port_among_many() {
	rmmod test_wire && load_ours test_wire spares=21 plane=1 && subscribes spare0/2 spare0 &&
		subscribes spare20/8 spare20/8 && exits 1 'need a port with an SA' madctl events spare0/1
}

wrong_words_get_the_right_ones() {
	exits 2 'keywords are: class, method, attribute' madctl capture lids 5 sent x &&
		exits 2 "'lids' is neither a keyword (class, " madctl capture lids 5 &&
		exits 2 'service (wire0)' madctl stats wire1 && exits 2 'there are: agent, stats' madctl health
}

require "/etc can be written" make_etc_writable
vital "set --save writes what is in force, by port GUID" set_and_save
check "udev applies it to new modules" udev_applies_it
check "but not after a replug, which keeps what was set since" a_replug_keeps_later_changes
check "the file reads the same however it is saved" reads_the_same 's/$/\r/' '1,4d; 5s/^/\xef\xbb\xbf/' \
	'/"/!s/ /\t /g' 's/ (off|77)$/\xc2\xa0\1 # why/' 's/^(set|limit)/  madctl &/' 'G; s/pace_sa off/PACE_SA OFF/'
check "a bad line is named, and the others apply" bad_lines_are_named
check "saving loses nothing that was written by hand" saving_loses_nothing
check "a link to the file is followed" a_link_is_followed
check "a file that is not text is named, and left alone" other_encodings_are_refused
check "a port or a GUID is taken in any form that the tools print" ports_are_named_in_any_form
check "a wrong word gets the list of right ones" wrong_words_get_the_right_ones
check "events passes over a port without an SA, and works on the 171st" events_finds_a_port_among_many
require "the file is removed" rm "$CONF"
