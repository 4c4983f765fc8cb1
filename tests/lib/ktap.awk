# SPDX-License-Identifier: GPL-2.0-only
# Turns KUnit's nested KTAP, from the kernel log, into one TAP line per case.
# A result that sums up passed cases is left out; a failed one never is.

{
	match($0, /^ */)
	depth = RLENGTH / 4
}

/^ *# Subtest: / {
	title[depth] = $3
	summary[depth - 1] = 1
	next
}

/^1\.\.[0-9]+$/ {
	suites_planned = substr($0, 4)
	next
}

/^ *(not )?ok [0-9]+ / {
	verdict = $1 == "ok" ? "ok" : "not ok"
	sub(/^ *(not )?ok [0-9]+ /, "")
	suites_seen += depth == 0
	if (!summary[depth] || verdict != "ok")
		print verdict, ++count, "-", (depth > 0 ? title[1] ": " : "") \
		      (depth > 1 ? title[2] ": " : "") $0
	summary[depth] = 0
	next
}

/^ +/ && !/KTAP version|^ *1\.\.|# module:|: pass:|\.speed:/ {
	print
}

END {
	if (!suites_seen || suites_seen != suites_planned)
		print "not ok", ++count, "-", suites_seen + 0, "suites ran, of", suites_planned + 0
	print "1.." count
}
