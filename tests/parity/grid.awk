# SPDX-License-Identifier: GPL-2.0-only
# Prints every combination of these conditions, in the words of the file "cases".

function cross(choices,    count, choice, i, j, n, longer) {
	count = split(choices, choice, ";")
	for (i = 1; i <= cells; i++)
		for (j = 1; j <= count; j++)
			longer[++n] = cell[i] choice[j]
	for (cells = 1; cells <= n; cells++)
		cell[cells] = longer[cells]
	cells = n
}

BEGIN {
	cells = 1
	cross("delay=1;delay=30;delay=150;delay=300;delay=600")
	cross("; loss=5; loss=20")
	cross("; rate=500 queue=64")
	cross(" time=1000; time=2000; time=30000")
	cross(" count=16; count=256; count=2000; count=200 gap=5")
	cross("; umad=1")
	cross("; ignored=200")
	for (i = 1; i <= cells; i++) {
		print cell[i]
		# By then stock has had its answers to a burst, and a pacer has not.
		split(cell[i], word, "[= ]")
		print cell[i] " change=" (cell[i] ~ /gap/ ? 502 : int(word[2] * 1.5) + 10) " later=16"
	}
}
