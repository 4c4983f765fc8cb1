# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # the dollars are awk's
# madctl as it is installed: help, the manual page and completion. Nothing here asks the kernel.

OBJECTS=(agent capture check events failures limit names path redirect set stats status top)
root=$OUT/root
PATH=$root/usr/sbin:$PATH

installs() {
	mkdir -p "$BUILD/bin" &&
		flock "$BUILD/bin" make -s -C "$TOP/tools/madctl" O="$BUILD/bin" DESTDIR="$root" PREFIX=/usr install &&
		gives $'sbin/madctl\nshare/bash-completion/completions/madctl\nshare/man/man8/madctl.8' \
			eval 'find "$root/usr" -type f -printf "%P\n" | sort'
}

each_object_is_explained() {
	local object

	diff <(printf '%s\n' "${OBJECTS[@]}") <(madctl --help | awk '/^  [a-z]/ { print $1 }' | sort) || return
	for object in "${OBJECTS[@]}"; do
		prints "^Usage: madctl $object" madctl "$object" --help &&
			prints "^Usage: madctl $object" madctl "$object" help &&
			grep "^\\.SS $object" "$root/usr/share/man/man8/madctl.8" &&
			completes "$object" "$object" || return
	done
}

names_are_unambiguous() {
	gives '[]' jq -c 'group_by([.kind, (.name | ascii_downcase)]) |
		map(select(map(.number) | unique | length > 1))' <(madctl -j names) &&
		prints '^attribute PathRecord number 0x0035 class SubnAdm$' madctl names
}

completes_words() {
	completes 'stats status' -j stat && completes 'PathRecord' capture attribute pathr &&
		completes 'show flush add del offers' redirect '' && completes --prometheus stats --pro &&
		completes dropped -w file capture dr && completes '' capture count ''
}

each_drop_has_a_cause() {
	gives '' comm -23 \
		<(sed -n '/define MAD_DROP_REASONS/,/^$/s/.*,\s*\([a-z_]*\)).*/\1/p' "$TOP/include/madcore/counters.h" | sort) \
		<(sed -n 's/^\s*{ "\([a-z_]*\)",.*/\1/p' "$TOP/tools/madctl/causes.c" | sort)
}

# A row's first cell, less its markup, is the text of a "symptom" here or of a comment in another suite.
each_symptom_is_staged() {
	local rows staged

	rows=$(sed -n '/You see/d; s/``//g; s/^   \* - \(.\)/\l\1/p' "$TOP/Documentation/troubleshooting.rst") &&
		staged=$(cat "$TOP"/tests/*/*.sh "$TOP"/kunit/*.c | sed "s/'\\\\''/\x01/g" | sed -nE \
			"s/^\s*symptom ('([^']*)'|([a-z_]+)) .*/\2\3/p; s/^\s*# Symptom: //p; s|^/\* Symptom: (.*) \*/|\1|p" |
			tr '\1' "'") &&
		[ "$rows" ] && diff -i <(sort -fu <<<"$rows") <(sort -fu <<<"$staged")
}

vital "madctl installs, with its manual page and completion" installs
# shellcheck source=tools/madctl/completion.sh
. "$root/usr/share/bash-completion/completions/madctl"
check "every object has help, a section of the manual page and completion" each_object_is_explained
check "the manual page has no mistake of markup" \
	gives '' eval 'groff -man -ww -z "$root/usr/share/man/man8/madctl.8" 2>&1'
check "no object is bad usage" exits 2 Usage madctl
check "no name stands for two numbers" names_are_unambiguous
check "completion knows commands, keywords and names" completes_words
check "check has a likely cause for each reason of a drop" each_drop_has_a_cause
check "each symptom of the troubleshooting page is staged by a test" each_symptom_is_staged
