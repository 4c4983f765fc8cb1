# SPDX-License-Identifier: GPL-2.0-only
# The views of a profile, from the two files that "report" prepares.

FILENAME == ARGV[1] {
	# Our own files were compiled in a folder called "tree"; the rest are the kernel's headers.
	is_ours = sub(/.*\/tree\/(\.\/)?/, "", $3)
	if ($2 == "??")
		next
	if (!($1 in innermost))
		innermost[$1] = $2
	if (is_ours && !($1 in line))
		line[$1] = $3 " " $2 (callee[$1] == "" ? "" : " > " callee[$1])
	if (is_ours)
		chain[$1] = $2 (chain[$1] == "" ? "" : " > " chain[$1])
	callee[$1] = $2
	next
}

$2 == "operations" {
	operations = $3
	next
}

$2 == "user" {
	own["module", "user space"] += $3
	total += $3
	next
}

function charge(view, key) {
	own[view, key] += $2 == "self" ? $3 : 0
	after[view, key] += $2 == "after" ? $3 : 0
}

{
	total += $2 == "self" ? $3 : 0
	charge("module", $4)
	charge("function", $5 " [" $4 "]")
	if ($1 in line) {
		charge("inline", chain[$1] " [" $4 "]")
		charge("line", line[$1])
	}
}

function show(view, heading,    key, part, sorter) {
	printf "\n%s\n%9s %9s %9s\n", heading, "sum", "own", "kernel"
	fflush()
	sorter = "sort -k 1,1rn"
	for (key in own) {
		split(key, part, SUBSEP)
		if (part[1] == view && own[key] + after[key] >= least * operations)
			printf "%9.1f %9.1f %9.1f  %s\n", (own[key] + after[key]) / operations,
			       own[key] / operations, after[key] / operations, part[2] | sorter
	}
	close(sorter)
}

END {
	printf "%.1f instructions for each of %d operations.\n", total / operations, operations
	print "\"own\" ran in that place, and adds up to the total. \"kernel\" ran in the kernel proper"
	print "after a call or a return from there, so it is also in the kernel's own lines."
	show("module", "By module")
	show("function", "By function")
	show("inline", "By function, with those that were inlined into it apart")
	show("line", "By source line")
}
