# SPDX-License-Identifier: GPL-2.0-only
# After figures.awk: the table, as text or, with rst=1, for the manual.
# Exits with 1 if a row did not count.

function cell(row, stack) {
	if ((row, stack) in failure)
		return "FAILED"
	if (samples[row, stack])
		return with_commas(figure(row, stack))
	if (!figure(row, stack))
		return ""
	borrowed = 1
	return with_commas(figure(row, stack)) "*"
}

function add(text) {
	table[lines, ++columns] = text
	if (length(text) > width[columns])
		width[columns] = length(text)
}

function add_heading(    heading, n, count) {
	count = split("Row,Work,Unit,Stock,madcore,Ratio,Floor,Spread", heading, ",")
	lines = 1
	for (n = 1; n <= count; n++)
		add(heading[n])
}

function add_row(row,    ratio) {
	lines++
	columns = 0
	ratio = figure(row, "madcore") ? figure(row, "stock") / figure(row, "madcore") : 0
	if (ratio && unit[row] == "successes")
		ratio = 1 / ratio
	add(row)
	add(title[row])
	add(unit[row] == "instructions" ? "" : unit[row])
	add(cell(row, "stock"))
	add(cell(row, "madcore"))
	add(!ratio ? "" : ratio < 100 ? sprintf("%.2f", ratio) : with_commas(ratio))
	add(cell(row, "floor"))
	add(spread(row) < 0 ? "" : sprintf("%.2f%%", spread(row)))
}

function print_line(line,    n, text, is_number) {
	for (n = 1; n <= columns; n++) {
		is_number = n >= 4
		text = text sprintf("%" (is_number && !rst ? "" : "-") width[n] "s  ", table[line, n])
	}
	sub(/ +$/, "", text)
	print text
}

function print_rule(    n) {
	for (n = 1; n <= columns; n++) {
		table[0, n] = sprintf("%" width[n] "s", "")
		gsub(/ /, "=", table[0, n])
	}
	print_line(0)
}

END {
	add_heading()
	for (n = 1; n <= rows; n++)
		if (name[n] in measured)
			add_row(name[n])

	if (rst)
		print_rule()
	print_line(1)
	print_rule()
	for (n = 2; n <= lines; n++)
		print_line(n)
	if (rst)
		print_rule()
	else
		print "\nA figure without a unit is in instructions." (borrowed ? " *: from an earlier run." : "")

	for (key in failure) {
		print "error: " failure[key] >"/dev/stderr"
		status = 1
	}
	exit status
}
