#!/bin/bash
# The alert rules under promtool, and the dashboards against Grafana's schema.
# panels*.sh and tests/lab/cases/monitoring.sh run their queries.
. tests/lib.sh
. tests/monitoring/panels.sh
command -v promtool >/dev/null || skip "promtool is not installed (package prometheus)"

expect 0 promtool check config dashboards/prometheus.yml
expect 0 promtool test rules tests/monitoring/*alerts.yml
cat tests/monitoring/*alerts.yml >"$tmp/tests"
while read -r alert; do
	has "$tmp/tests" "alertname=\"$alert\""
	has docs/monitoring.md "^### $alert$"
done < <(sed -n 's/.*- alert: //p' dashboards/alerts.yml)

# shellcheck disable=SC2016 # the dollars are jq's and Grafana's
for dashboard in dashboards/*.json; do
	holds "$dashboard" '.[0] | [.templating.list[].name] == ["datasource", "node", "device"]'
	holds "$dashboard" '[.[0].panels[] | .panels[]? // .] | map(select(.type != "row"))
		| all(.description > "" and .fieldConfig.defaults.unit > "" and .targets != [])'
	holds "$dashboard" '[.[0].panels[] | ., .panels[]?] | map(.id) | length == (unique | length)'
	holds "$dashboard" '[.[0].panels[].gridPos | [range(.x; .x + .w)] as $x | range(.y; .y + .h) | [$x[], .]
		| .[-1] as $y | .[:-1][] | [., $y]] | length == (unique | length) and all(.[0] < 24)'
	holds "$dashboard" '[.. | .datasource? // empty | .uid] | unique == ["${datasource}"]'
	lacks "$dashboard" 'vector\('
done

install_grafana
ln -s "$grafana/node_modules" "$tmp/node_modules"
cp tests/monitoring/schema/strict.ts "$tmp"

# as_typescript NAME: the JSON on standard input, as a constant of Grafana's type.
as_typescript() {
	{
		echo "import { Dashboard } from './strict'; export const dashboard: Dashboard ="
		cat
	} >"$tmp/$1.ts"
}

for dashboard in dashboards/*.json; do
	name=$(basename "$dashboard" .json)
	as_typescript "$name" <"$dashboard"
done
# Three slips that must be caught, or the check proves nothing.
jq '.panels[0].options.colorMode = "loud"' dashboards/fleet.json | as_typescript slip-value
jq '.panels[-1].panels[0].fieldConfig.defaults.custom.thickness = 1' dashboards/fleet.json | as_typescript slip-key
jq 'del(.schemaVersion)' dashboards/fleet.json | as_typescript slip-missing
(cd "$tmp" && expect 2 node node_modules/typescript/bin/tsc --noEmit --strict --skipLibCheck \
	--module node16 --lib es2020 ./*.ts)
blamed=$(grep -oE '^[^ (]+' "$tmp/out" | sort -u | xargs)
[[ $blamed == 'slip-key.ts slip-missing.ts slip-value.ts' ]] || fail "$(grep -v '^slip' "$tmp/out")"

if [[ -n $(type -P grafana grafana-server) ]]; then
	tests/monitoring/import-into-grafana
else
	echo "The dashboards were not imported into Grafana: no server is on PATH."
fi
