# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bad arguments. This is in the guest, so that one that is let through changes no real port.

# Each line is the word that the message must name, and the arguments.
bad_arguments_are_named() {
	local words status=0

	while read -r -a words; do
		rejects "${words[@]}" || status=1
	done <<-'END'
		agents			agents
		--jason			--jason agent
		-x			agent -x
		-w			capture -w
		-w			agent -w file
		--prometheus		agent --prometheus
		--prometheus		-j stats --prometheus
		--print			capture --print -w -
		-j			-j top
		no-such-hca		agent no-such-hca
		1x			stats wire0/1x
		two			status one two
		class			agent class
		class			agent class 1 class 2
		SubnAdmin		agent class SubnAdmin
		256			capture class sa,256
		0x			agent id 0x
		1e3			agent pid 1e3
		18446744073709551617	agent id 18446744073709551617
		PathRecord		capture class perf attribute PathRecord
		GetTable		capture class cm method GetTable
		0x10000			capture attribute 0x10000
		3			capture buffer 3
		0			capture count 0
		nan			top interval nan
		0			top interval 0
		PortSideways		events trap PortSideways
		3			events lid 9-3
		fe80:::1		events subject fe80:::1
		vendor			events trap 64 vendor
		128			events trap 128 subject fe80::1
		to			redirect add wire0/1 class sa lid 1
		lid			redirect del wire0/1 class sa
		16			redirect add wire0/1 class sa lid 1 to lid 2 sl 16
		0xc000			redirect add wire0/1 class sa lid 1 to lid 0xc000
		extra			names extra
	END
	return $status
}

check "a bad argument is named, and gives status 2" bad_arguments_are_named
check "it is not echoed to the terminal as it is" rejects '\x1b[2J' $'\e[2J'
