# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # the dollars are jq's and Grafana's
# The alert rules, the dashboard and the units, against the metrics of a real run.

set -o pipefail
# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

FILES=$TOP/packaging/monitoring
TOOLS=$CACHE/monitoring
PATH=$PATH:$TOOLS/usr/bin

each_alert_is_tested() {
	promtool test rules "$TOP/tests/monitoring/alerts-test.yml" &&
		diff <(sed -n 's/.*- alert: //p' "$FILES/alerts.yml") \
			<(sed -n 's/^  - name: //p' "$TOP/tests/monitoring/alerts-test.yml")
}

# As rules, which promtool can parse.
queries_are_valid() {
	jq '{groups: [{name: "panels", rules: [.panels[].targets[] |
		{record: "panel", labels: {query: .expr}, expr: (.expr | gsub("\\$instance"; ".*"))}]}]}' \
		"$FILES/dashboard.json" >"$OUT/panels.yml" &&
		prints 'SUCCESS: [1-9][0-9]+ rules' promtool check rules "$OUT/panels.yml"
}

# Each metric, event and reason that they name.
use_only_default_series() {
	local text name status=0

	text=$(grep 'expr:' "$FILES/alerts.yml" && jq -r '.panels[].targets[].expr' "$FILES/dashboard.json")
	for name in $(grep -o 'madcore_[a-z_]*' <<<"$text") \
		    $(grep -oE '(event|reason)=~?"[^"]*' <<<"$text" | sed 's/.*"//' | tr '|' ' '); do
		grep -qE "^${name}[ {]|\"$name\"" "$OUT/idle/madcore.prom" || { echo "no $name"; status=1; }
	done
	return "$status"
}

metrics_are_well_formed() {
	promtool check metrics <"$OUT/idle/madcore.prom" && promtool check metrics <"$OUT/all/madcore.prom"
}

units_are_valid() {
	local libraries=$TOOLS/lib/x86_64-linux-gnu more=$TOOLS/usr/lib/x86_64-linux-gnu

	mkdir -p "$OUT/units" && cp "$FILES"/madcore-metrics.* "$OUT/units" &&
		sed -i "s|/usr/libexec/madcore-tools/|$FILES/|" "$OUT/units/madcore-metrics.service" &&
		SYSTEMD_UNIT_PATH=$OUT/units:$TOOLS/lib/systemd/system prints_times 0 . with_errors \
			"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$more:$more/systemd" \
			"$TOOLS/usr/bin/systemd-analyze" verify --man=no madcore-metrics.{service,timer}
}

with_errors() {
	"$@" 2>&1 | tee /dev/stderr
}

relay_guest 6.12 "$OUT" bash /madcore/tests/monitoring/guest.sh
check "promtool finds the metrics well formed" metrics_are_well_formed
check "promtool tests each alert" each_alert_is_tested
check "promtool parses each query of the dashboard" queries_are_valid
check "alerts and panels use only series that are there by default" use_only_default_series
check "systemd-analyze finds nothing wrong with the timer and its service" units_are_valid
done_testing
