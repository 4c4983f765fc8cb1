# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # each $ in single quotes is for sed, or is meant as text
# The fat-tree generator, and the reader of ibnetdiscover dumps.

set -o pipefail
# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

PATH=$TOP/sim/topologies:$PATH
EXAMPLE=$TOP/sim/topologies/example.topo
FORMS=$TOP/tests/topology
cd "$OUT" || exit

# tree_has NODES [SWITCHES PORTS CABLES]
tree_has() {
	fat-tree "$1" | import - tree && prints "^$*( |$)" cat tree/size && prints_times 4 ^H- cat tree/hosts
}

every_small_tree() {
	local nodes

	for nodes in {8..80}; do
		tree_has "$nodes" || return
	done
}

# import_edited SED-SCRIPT: the example, edited.
import_edited() {
	sed -E "$1" "$EXAMPLE" >edited.topo && import edited.topo edited
}

reads_the_same() {
	import_edited "$1" && ! cmp "$EXAMPLE" edited.topo && diff -r example edited
}

# refuses SED-SCRIPT LINE-TEXT MESSAGE: it names the first line with LINE-TEXT, and writes nothing.
refuses() {
	local line

	line=$(sed -E "$1" "$EXAMPLE" | grep -nF -m 1 -- "$2") &&
		complains "^error: edited.topo:${line%%:*}: .*$3" import_edited "$1" && [ ! -e edited/net ]
}

net_has() {
	grep -Fx -- "$2" "$1/net"
}

odd_path() {
	local name='-a b\n$(false)"'\''=%s.topo'

	cp -- "$EXAMPLE" "$name" && import "$name" "$name.d" 2>notes && diff -r -- example "$name.d" &&
		grep -F -- "note: $name:" notes
}

commands_stay_out() {
	prints 'edited.topo:1: skipping' import_edited '1i do Quit\ninclude "/etc/passwd"' && diff -r example edited
}

long_description() {
	prints 'cutting descriptions' import_edited "/^Rt/s/gateway/$(printf 'x%.0s' {1..300})/" &&
		prints '^Rt .* "x{63}"$' cat edited/net
}

back_to_back() {
	printf '%s\n' 'Ca 2 "H-0200000000000010" # "a"' '[2](12) "H-0200000000000020"[2] (22) # lid 1 lmc 0 "b" lid 2 4xQDR' \
		      'Ca 2 "H-0200000000000020" # "b"' '[2](22) "H-0200000000000010"[2] (12) # lid 2 lmc 0 "a" lid 1 4xQDR' |
		import - pair && prints_times 2 '^\[1\] "H-[0-9]+"\[1\]' cat pair/net
}

# notes SED-SCRIPT LINE-TEXT OTHER-LINE-TEXT MESSAGE: a note names the first line with each text.
notes() {
	local line other

	line=$(sed -E "$1" "$EXAMPLE" | grep -nF -m 1 -- "$2") &&
		other=$(sed -E "$1" "$EXAMPLE" | grep -nF -m 1 -- "$3") &&
		prints "^note: edited.topo:${line%%:*}: line ${other%%:*} .*$4" import_edited "$1"
}

# EXAMPLE is the file to edit.
saved_forms_read_the_same() {
	local edit

	import "$EXAMPLE" example || return
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/[ \t]+([[0-9])/\t\1/g' 's/.*/  & /' G; do
		reads_the_same "$edit" || return
	done
}

reads_ibsim_net() {
	prints 'ibsim.net:[0-9]+: this node has no GUID, and gets 0x0200000000000100' import "$FORMS/ibsim.net" named &&
		prints '^4 1 9 3$' cat named/size &&
		net_has named 'Ca 1 "H-0200c90300000700" # "gamma"' &&
		net_has named 'Ca 1 "H-0200000000000200" # "alpha one"' &&
		net_has named '[2] "H-0200000000000300"[1] # lid 0 12xDDR'
}

reads_ports_report() {
	prints 'no node GUIDs' import "$FORMS/ports.txt" report && prints '^4 1 13 3$' cat report/size &&
		net_has report 'Switch 8 "S-0200000000000a00" # "leaf - A" base port 0 lid 1 lmc 0' &&
		net_has report '[1] "S-0200000000000a00"[1] # lid 2 lmc 0 "" lid 0 4xEDR' &&
		net_has report 'Ca 1 "H-0200000000000200" # "bob'\''s HCA-1"' &&
		net_has report caguid=0x0200000000000301
}

check "the default tree has 40 nodes" prints_times 40 '^(Switch|Ca)' fat-tree
check "they are 4 spines, 8 leaves and 28 hosts" tree_has 40 12 136 60
check "1008 nodes are 22 spines, 43 leaves and 943 hosts" tree_has 1008 65 3868 1889
check "every size from 8 to 80 makes a consistent tree" every_small_tree
for nodes in 7 4097 040 4e1 -40 'a[0]'; do
	check "NODES=$nodes is refused" complains 'NODES must be a whole number' fat-tree "$nodes"
done

require "the example imports" import "$EXAMPLE" example
check "it has 9 nodes, 2 switches, 117 ports and 10 cables" prints '^9 2 117 10$' cat example/size
check "the first host is where the dump was taken" prints 'login mlx5_0$' head -n 1 example/hosts
check "an aggregation node is not taken for a host" prints_times 0 Aggregation cat example/hosts
check "NDR becomes HDR" net_has example '[3] "H-0200c90300a1000f"[1] # lid 0 4xHDR'
check "a chosen host's cable moves from port 2 to port 1" net_has example '[1] "H-0200c90300a20001"[1] # lid 0 4xFDR10'
check "another host's cable stays on port 2" net_has example '[2] "H-0200c90300a30000"[2] # lid 0 4xFDR'
check "a LID in a description is not a port's" net_has example '[1] "S-0200c90300f00200"[3] # lid 0 lmc 0 "" lid 0 1xSDR'
check "quotes in a description are kept" \
	net_has example 'Switch 40 "S-0200c90300f00200" # rack "A" switch base port 0 lid 7 lmc 0'
check "a node's GUID gives way to its port's, with a note" \
	prints "from the node's, so that becomes 0x0200c90300f00107" import "$EXAMPLE" example
check "a port GUID that ibsim cannot hold gets a note" \
	prints 'cannot keep this port.s GUID, and gives it 0x0200c90300a40002' import_edited 's/c90300a40002/c90300a40009/'
check "ends that disagree on the rate get a note" \
	notes '$s/2xHDR/1xHDR/' '[9][ext 9]' 1xHDR 'gives this cable 1xHDR, but it runs at 2xHDR'
check "so do ends that disagree on a GUID" \
	notes '$s/b00001/b00007/' '[9][ext 9]' b00007 'another GUID, 0x0200c90300b00007'
check "and on a LID" notes '$s/lid 30/lid 31/' '[9][ext 9]' 'lid 31' 'another LID, 31'
check "a node with two GUIDs gets a note" \
	prints 'keeps the GUID of its ID, and not 0x0200c90300b00009' import_edited 's/^(rtguid=.*)0$/\19/'
check "a description that is too long is cut, with a note" long_description
check "two hosts without a switch are a fabric" back_to_back
check "a file's name may hold anything" odd_path
check "ibsim's commands in a dump are not passed on" commands_stay_out

check "CRLF changes nothing" reads_the_same 's/$/\r/'
check "a byte order mark changes nothing" reads_the_same '1,/^Hostname/{/Initiated/!d;s/^/\xef\xbb\xbf/}'
check "spaces for tabs change nothing" reads_the_same 's/\t/    /g'
check "indentation and trailing blanks change nothing" reads_the_same 's/.*/  & /'
check "empty lines change nothing" reads_the_same 'G'
check "upper-case IDs change nothing" reads_the_same 's/"[SHR]-[0-9a-f]+"/\U&/'
check "the fields of --full change nothing" reads_the_same '/^\[/s/$/ s=4 w=2 v=4/'
check "a prompt and warnings change nothing" reads_the_same '1i [root@login ~]# ibnetdiscover\nibwarn: [7] timed out'

check "a missing node is refused" refuses '/^Rt/,$d' '"R-' 'does not define'
check "a cable with one end is refused" refuses '$d' '"R-' 'has no cable'
check "ends that disagree are refused" refuses 's/(f00200")\[39\]/\1[40]/' '[1][ext 1]' disagrees
check "a port out of range is refused" refuses 's/^\[65\]/[66]/' '[66]' 'has no port 66'
check "a port cabled twice is refused" refuses 's/^\[9\]\[ext/[4][ext/' '[4][ext 9]' 'already cabled'
check "a node defined twice is refused" refuses '$a Ca 1 "H-0200c90300a10010" # "twin"' twin 'already defined'
check "a line cut short is refused" refuses '$s/f00100.*/f0/' $'b00001) \t"S-' 'expected a node ID'
check "a bad number of ports is refused" refuses 's/^Switch\t40/Switch 300/' 'Switch 300' 'from 1 to 254'
check "a bad vendor ID is refused" refuses 's/^vendid=.*/vendid=acme/' acme hexadecimal
check "a cable without a node is refused" refuses '1i [7] "S-0200c90300f00100"[7]' '[7]' 'follows no'
check "a node out of reach is refused" refuses '$a Switch 8 "S-0200c90300f00300" # "island"' island 'cannot be reached'
check "two ports with one GUID are refused" \
	refuses 's/c90300b00001/c90300a40002/' $'Rt\t' 'port GUID 0x0200c90300a40002'
check "a fabric without a host is refused" complains 'no cabled Ca' import - none <<<'Switch 8 "S-0200000000000001"'
check "an empty file is refused" complains 'no Switch or Ca line' import /dev/null none
check "UTF-16 is refused" complains 'iconv' import <(iconv -t UTF-16 "$EXAMPLE") none
check "CR alone as the end of lines is refused" complains 'carriage return' import <(tr '\n' '\r' <"$EXAMPLE") none
check "a missing file is refused" complains 'does not exist' import missing.topo none
check "a folder is refused" complains 'is a folder' import example none

check "a net file of ibsim is read, with its names, GUIDs and options" reads_ibsim_net
check "so is the report of ibnetdiscover -p" reads_ports_report
EXAMPLE=$FORMS/ibsim.net
check "a net file reads the same however it is saved" saved_forms_read_the_same
check "a name that no node has is refused" refuses 's/"beta" /"bet"/' '"bet"' '"bet", which the file does not define'
EXAMPLE=$FORMS/ports.txt
check "a report reads the same however it is saved" saved_forms_read_the_same
check "its ends must agree" refuses 's/^(SW +1  )1/\17/' 'SW     1  7' disagrees
check "a line of it that is cut short is refused" refuses '/^CA +3/s/ 0x0200000000000a00.*//' 'CA     3' 'expected the far end'
done_testing
