# SPDX-License-Identifier: GPL-2.0-only
# Merges the listings of "gcov --stdout". A line counts once, however many
# objects it is inlined into, and has run if it has in any of them.

BEGIN {
	FS = ":"
	gsub(/ /, "|", others)
	others = "^(" others ")/"
}

$2 + 0 == 0 && $3 == "Source" {
	file = index($4, tree) == 1 ? substr($4, length(tree) + 1) : ""
	while (sub(/^\.\//, "", file) || sub(/[^\/.]+\/\.\.\//, "", file))
		;
	if (file ~ others || file ~ /^\.\./)
		file = ""
	next
}

file && $1 ~ /^ *([0-9]+\*?|#####)$/ {
	line = file ":" ($2 + 0)
	if (!(line in ran)) {
		ran[line] = 0
		lines[file]++
		all_lines++
		text[line] = $0
		sub(/^[^:]*:[^:]*:/, "", text[line])
	}
	if ($1 !~ /#/ && !ran[line]) {
		ran[line] = 1
		covered[file]++
		all_covered++
	}
}

function row(name, part, whole) {
	return sprintf("%-32s %5d of %5d  %5.1f%%", name, part, whole, int(1000 * part / whole) / 10)
}

END {
	if (!all_lines) {
		print "error: no guest left any counts" >"/dev/stderr"
		exit 1
	}
	for (file in lines)
		print row(file, covered[file], lines[file]) | "sort"
	close("sort")

	printf "" >missed
	by_place = "sort -t : -k 1,1 -k 2,2n >>'" missed "'"
	for (line in ran)
		if (!ran[line])
			print line ":" text[line] | by_place
	close(by_place)

	met = 100 * all_covered >= goal * all_lines
	print row("total", all_covered, all_lines) ", which " (met ? "meets" : "misses") " the goal of " goal "%"
	exit !met
}
