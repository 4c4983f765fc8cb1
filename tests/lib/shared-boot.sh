# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Several runs in one guest. Each line of /out/runs is a run's name, script and variables.
# A run has a folder of its own as /out, and starts with no module loaded.

mkdir /run/out && mount --bind /out /run/out || exit
names=() scripts=() variables=()
while read -r name script list; do
	names+=("$name") scripts+=("$script") variables+=("$list")
done </out/runs

for n in "${!names[@]}"; do
	echo "# Run: ${names[n]}"
	out=/run/out/${names[n]}
	mkdir -p "$out" && : >"$out/command" && mount --bind "$out" /out || exit
	start=$SECONDS

	next=${names[n + 1]+run}
	[[ ${variables[n]} != *FABRIC=1* || ${variables[n + 1]-} != *FABRIC=1* ]] || next=fabric
	# shellcheck disable=SC2086 # a list
	env ${variables[n]} NEXT="$next" bash "/madcore/${scripts[n]}" || {
		echo "# Its status was $?."
		bash -c '. /madcore/tests/lib/guest.sh && clear_away' 2>&1 | sed 's/^/# /'
	}
	echo "# It took $((SECONDS - start)) s."
	rm -rf /tmp/*
	[ "$next" = fabric ] || rm -rf /run/fabric
	# A fabric that is handed on has its logs open there.
	umount --lazy /out || exit
done
echo "# Runs ended"
