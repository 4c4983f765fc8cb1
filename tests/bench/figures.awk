# SPDX-License-Identifier: GPL-2.0-only
# After rows.awk: reads lines "ROW STACK TOTAL OPERATIONS" or "ROW STACK failed: WHY".
# The last file is this run's. One before it only fills gaps, with its latest figures.

BEGIN {
	divisor["us"] = 1e3
	divisor["million"] = divisor["ms"] = 1e6
}

FILENAME != ARGV[ARGC - 1] {
	if ($3 != "failed:")
		earlier[$1, $2] = $3 / $4
	next
}

{ measured[$1] = 1 }

$3 == "failed:" {
	failure[$1, $2] = $0
	next
}

{
	value = $3 / $4
	if (!samples[$1, $2]++ || value < lowest[$1, $2])
		lowest[$1, $2] = value
	if (value > highest[$1, $2])
		highest[$1, $2] = value
	sum[$1, $2] += value
}

# The mean of the repeats, in the row's unit, or 0 if there is none that counts.
function figure(row, stack,    value) {
	if ((row, stack) in failure)
		return 0
	value = samples[row, stack] ? sum[row, stack] / samples[row, stack] : earlier[row, stack]
	return value / (unit[row] in divisor ? divisor[unit[row]] : 1)
}

# How far the repeats lie apart, in percent, on the stack where that is furthest; or -1.
function spread(row,    stack, n, percent, most) {
	most = -1
	for (n = split(stacks_of[row], stack, " "); n; n--) {
		if (samples[row, stack[n]] < 2 || !lowest[row, stack[n]])
			continue
		percent = 100 * (highest[row, stack[n]] / lowest[row, stack[n]] - 1)
		if (percent > most)
			most = percent
	}
	return most
}

function with_commas(value,    text) {
	text = sprintf(value < 10 && value != int(value) ? "%.1f" : "%.0f", value)
	while (match(text, /[0-9][0-9][0-9][0-9](,|$)/))
		text = substr(text, 1, RSTART) "," substr(text, RSTART + 1)
	return text
}
