#!/bin/bash
# What the dashboards show of nodes that run only Lustre, from scrapes that
# tests/interop/cases/alerts.sh recorded. An argument names other scrapes, packed with xz.
. tests/lib.sh
. tests/monitoring/prometheus.sh
. tests/monitoring/check-panels.sh
command -v prometheus >/dev/null || skip "prometheus is not installed"

install_grafana
xz -dc "${1:-tests/data/scrapes/alerts-2.17.0.txt.xz}" >"$tmp/scrapes"
replay_scrapes "$tmp/scrapes"
check_panels "$(end_of "$tmp/scrapes")"

# One arm of an "or" could hide a mistyped other. Only liblnd counts starvation.
{
	jq -r '.panels[].targets[]?.expr, .annotations.list[].expr' dashboards/*.json
	cat dashboards/alerts.yml
} | sed -E 's/[$](node|device)/.*/g' | grep -oP '(?<![:\w])lndtrace_[a-z_]+(\{[^}]*\})?' | grep -v starvations | sort -u >"$tmp/selectors"
has "$tmp/selectors" '^lndtrace_route_up$'
jq -Rrs 'split("\n")[:-1] | to_entries | map("label_replace(absent_over_time(\(.value)[1h]), \"selector\", \(.value | tojson), \"\", \"\")")
	| join(" or ")' "$tmp/selectors" >"$tmp/query"
ask query "query=$(<"$tmp/query")" "time=$(end_of "$tmp/scrapes")"
holds "$tmp/answer" '.[0].data.result == []'
