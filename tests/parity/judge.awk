# SPDX-License-Identifier: GPL-2.0-only
# Usage: awk -v paced=0|1 [-v iommu=1] -f judge.awk STOCK-RESULTS OUR-RESULTS
#
# Prints TAP: a test for each load, with the figures of both layers.

BEGIN {
	FS = ": "
	ROUND_TRIPS_LATER = 12
}

function parse(text, values,    count, word, i) {
	split("", values)
	count = split(text, word, "[= ]")
	for (i = 1; i < count; i += 2)
		values[word[i]] = word[i + 1] + 0
}

# Both layers meet the same losses, unless a full queue or a new SM decides which attempts count.
# Without pacing both layers send alike, and at a full SA the moment of each post decides: the
# stock layer's own result for eight hosts varies by a tenth. Behind an IOMMU, it takes so long
# over a burst that the SA makes room for a few more, and how many varies by 2 in 100.
function noise() {
	if (!paced && !sa_has_room() && !load["loss"])
		return stock["resolved"] / (load["hosts"] > 1 ? 10 : 100)
	if (iommu && !sa_has_room() && !load["loss"])
		return stock["resolved"] / 50
	return load["rate"] || load["change"] ? 2 * sqrt(stock["resolved"] * load["loss"] / 100) : 0
}

function sa_has_room() {
	return !load["rate"] || load["gap"] || load["count"] + load["later"] <= load["queue"]
}

function loses_nothing() {
	return !load["loss"] && (!load["change"] || !load["count"])
}

# A short queue delays an answer by only a few jiffies, so it is harder to tell from a lossy link.
function transmissions_allowed() {
	return load["queue"] < 64 ? 1.5 : 1.3
}

# Under flow control a query waits out the timeouts of those before it, and the kernel rounds
# each of those: after 46 s, the stock layer's own time varies by 0.1 s.
function delay_allowed_us() {
	return ROUND_TRIPS_LATER * (load["delay"] + load["jitter"]) * 1000 + (paced ? 0 : stock["last_us"] / 100)
}

function fault() {
	if (!($1 in stock_results))
		return "stock has no result"
	if (load["close"])
		return ours["sent"] == load["count"] ? "" : "some never leave"
	if (ours["resolved"] < stock["resolved"] - noise())
		return "fewer resolve"
	if (sa_has_room() && loses_nothing() && ours["last_us"] > stock["last_us"] + delay_allowed_us())
		return "the last answer is late"
	if (load["same"] && load["rate"] == 1000 && (ours["resolved"] < load["count"] || ours["sent"] >= 200))
		return "the job's queries are not shared"
	# The rest is what pacing must gain.
	if (!paced)
		return ""
	if (load["hosts"] > 1)
		return ours["resolved"] > stock["resolved"] ? "" : "the hosts gain nothing"
	if (load["rate"] && load["time"] == 30000 && load["count"] == 2000 && loses_nothing() &&
	    !load["umad"] && (ours["resolved"] < 2000 || ours["sent"] > transmissions_allowed() * 2000))
		return "the overloaded SA is not spared"
	return ""
}

function figures(result) {
	return result["resolved"] " of " result["sent"] " sent, in " result["last_us"] / 1000 " ms"
}

NR == FNR {
	stock_results[$1] = $2
	planned++
	next
}

{
	parse($1, load)
	parse($2, ours)
	if ($1 in stock_results)
		parse(stock_results[$1], stock)
	why = fault()
	print (why ? "not ok " : "ok ") FNR " - " $1 (why ? ": " why : "")
	print "#   resolved: " figures(ours) "; stock " figures(stock)
}

END {
	print "1.." planned
}
