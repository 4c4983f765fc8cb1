# SPDX-License-Identifier: GPL-2.0-only
# After figures.awk: an SVG of the rows "trip-LOAD", with both axes logarithmic.

BEGIN {
	WIDTH = 720; HEIGHT = 400
	LEFT = 76; RIGHT = 590; TOP = 64; BOTTOM = 344
	LOWEST = 500; HIGHEST = 500000
	MAX_LOAD = 65536
	INK = "#222222"; FAINT = "#e2e2e2"
}

function x_of(load) {
	return LEFT + (RIGHT - LEFT) * log(load) / log(MAX_LOAD)
}

function y_of(cost) {
	return BOTTOM - (BOTTOM - TOP) * log(cost / LOWEST) / log(HIGHEST / LOWEST)
}

function label(x, y, anchor, colour, words, more) {
	printf "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\"%s>%s</text>\n",
	       x, y, anchor, colour, more, words
}

function axes(    load, cost) {
	for (cost = 1000; cost < HIGHEST; cost *= 10) {
		grid_line(cost)
		grid_line(3 * cost)
	}
	printf "<path d=\"M%d %dH%d\" stroke=\"%s\"/>\n", LEFT, BOTTOM, RIGHT, INK
	for (load = 1; load <= MAX_LOAD; load *= 4) {
		printf "<path d=\"M%.1f %dv5\" stroke=\"%s\"/>\n", x_of(load), BOTTOM, INK
		label(x_of(load), BOTTOM + 20, "middle", INK, load < 10 ? load : with_commas(load))
	}
	label((LEFT + RIGHT) / 2, BOTTOM + 44, "middle", INK, "Requests outstanding")
}

function grid_line(cost) {
	printf "<path d=\"M%d %.1fH%d\" stroke=\"%s\"/>\n", LEFT, y_of(cost), RIGHT, FAINT
	label(LEFT - 10, y_of(cost) + 4, "end", INK, with_commas(cost))
}

# The label stands at the line's end, but never on top of the one before, which is lower.
function series(stack, colour, dashes,    n, cost, x, y, points) {
	for (n = 1; n <= rows; n++) {
		if (name[n] !~ /^trip-[0-9]+$/)
			continue
		cost = figure(name[n], stack)
		x = x_of(substr(name[n], length("trip-") + 1))
		y = y_of(cost)
		points = points sprintf(" %.1f,%.1f", x, y)
		printf "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", x, y, colour
	}
	printf "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s/>\n",
	       substr(points, 2), colour, dashes ? " stroke-dasharray=\"" dashes "\"" : ""
	label_y = label_y && y > label_y - 16 ? label_y - 16 : y
	label(x + 10, label_y + 4, "start", colour, stack " " with_commas(cost))
}

END {
	print "<!-- SPDX-License-Identifier: GPL-2.0-only -->"
	print "<!-- Written by tests/bench/publish. -->"
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"", WIDTH, HEIGHT
	printf " viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n", WIDTH, HEIGHT
	printf "<rect width=\"%d\" height=\"%d\" fill=\"#ffffff\"/>\n", WIDTH, HEIGHT
	label(16, 26, "start", INK, "Instructions per round trip", " font-size=\"16\" font-weight=\"bold\"")
	label(16, 45, "start", "#555555", "One emulated CPU and a software HCA. Both axes are logarithmic.")
	axes()
	series("floor", "#666666", "5 4")
	series("madcore", "#0b62a4")
	series("stock", "#b8500a")
	print "</svg>"
}
