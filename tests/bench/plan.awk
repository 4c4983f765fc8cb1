# SPDX-License-Identifier: GPL-2.0-only
# After rows.awk: "ROW STACK JOB..." for the guest of kind "guest" that boots the
# stack "boot". The floor uses no MAD layer, and is measured beside madcore.

function job_for(row, stack,    text) {
	text = job[row]
	if (stack == "stock")
		gsub(/ stock:/, " ", text)
	else
		gsub(/ stock:[^ ]*/, "", text)
	return text (stack == "floor" ? " bare=1" : "")
}

END {
	for (n = 1; n <= rows; n++) {
		row = name[n]
		if (guest_of[row] != guest || row !~ "^(" ENVIRON["ONLY"] ")$")
			continue
		count = split(stacks_of[row], stack, " ")
		for (s = 1; s <= count; s++)
			if ((stack[s] == "stock") == (boot == "stock"))
				print row, stack[s], job_for(row, stack[s])
	}
}
