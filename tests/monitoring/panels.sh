# shellcheck shell=bash
# For tests that put the dashboards through Grafana's own code. Source tests/lib.sh first.
: "${tmp:?}"
grafana=$PWD/build/grafana

# Debian's Node cannot load @grafana/data as it comes, since it mixes two kinds of module.
bundle_grafana() {
	echo "export * from '@grafana/data'; export { lastValueFrom } from 'rxjs';" |
		(cd "$grafana" && node_modules/.bin/esbuild --bundle --platform=node --log-level=error \
			--outfile=node_modules/grafana-bundle.js)
}

install_grafana() {
	command -v npm >/dev/null || skip "npm is not installed"
	mkdir -p "$grafana"
	(
		flock 9
		! cmp -s tests/monitoring/schema/package-lock.json "$grafana/installed" || exit 0
		cp tests/monitoring/schema/package*.json "$grafana"
		npm ci --prefix "$grafana" --include=dev --ignore-scripts --no-audit --no-fund --loglevel error &&
			bundle_grafana &&
			cp tests/monitoring/schema/package-lock.json "$grafana/installed"
	) 9>"$grafana/lock" || skip "cannot install Grafana's packages with npm"
}

# render VIEW...: leaves the panels in $tmp/panels. See render.js.
render() {
	NODE_PATH=$grafana/node_modules node tests/monitoring/render.js "${api:?}" "$@" >"$tmp/panels"
}

# shows VIEW TITLE FILTER: a jq filter is true of that panel. In `table`, a cell is "TEXT" or "TEXT COLOR".
shows() {
	jq -c --arg view "$1" --arg title "$2" 'select(.view == $view and .title == $title and .type != "annotation")' \
		"$tmp/panels" >"$tmp/panel"
	holds "$tmp/panel" 'def cell: [.text, (.color // "text" | select(. != "text"))] | join(" ");
		def table: .rows | map(map_values(cell));
		def line(name): .series[] | select(.name == name).points;
		length == 1 and (.[0] | '"$3)"
}

# none VIEWS FILTER WHAT: no panel of those views is such.
none() {
	jq -r "select(.view | test(\"$1\")) | select($2) | \"\\(.view): \\(.title)\"" "$tmp/panels" >"$tmp/such"
	[[ ! -s $tmp/such ]] || fail "$3:"$'\n'"$(cat "$tmp/such")"
}
