# SPDX-License-Identifier: GPL-2.0-only
# Reads the file "rows", which comes first. name[1..rows] is their order.

FILENAME == ARGV[1] {
	if (/^[a-z]/) {
		split($0, field, / \| /)
		row = name[++rows] = field[1]
		guest_of[row] = field[2]
		stacks_of[row] = field[3]
		unit[row] = field[4]
		job[row] = field[5]
		title[row] = field[6]
	}
	next
}
