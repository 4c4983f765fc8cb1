# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The other half of harness.c. TESTS is the test module's folder in debugfs.

# run_kernel_test NAME TITLE
# Reading a test's file runs it. Without a verdict, an earlier test has hung.
run_kernel_test() {
	local name=$1 title=$2 lines=()

	mapfile -t lines <"$TESTS/$name"
	if [ ${#lines[@]} -eq 0 ]; then
		echo "Bail out! No verdict from $name"
		exit 1
	elif [ "${lines[-1]}" = ok ]; then
		pass "$title"
		[ -z "${lines[0]}" ] || printf '%s\n' "${lines[@]::${#lines[@]}-1}"
	else
		fail "$title"
		printf '%s\n' "# in $name()" "${lines[@]::${#lines[@]}-1}"
	fi
}
