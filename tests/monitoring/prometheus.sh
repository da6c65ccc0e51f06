# shellcheck shell=bash
# For tests that run a real Prometheus. Source tests/lib.sh first.
: "${tmp:?}"

# start_prometheus [FLAG]...: with $tmp/prometheus.yml and $tmp/data. Leaves its address in $api.
# shellcheck disable=SC2120 # the flags are optional
start_prometheus() {
	background prometheus --config.file "$tmp/prometheus.yml" --storage.tsdb.path "$tmp/data" \
		--web.listen-address 127.0.0.1:0 "$@" 2>"$tmp/log"
	eventually 120 grep -qs 'Server is ready' "$tmp/log"
	eventually 120 grep -q 'Listening on' "$tmp/log"
	api=http://$(sed -n 's/.*"Listening on" address=\([0-9.:]*\).*/\1/p' "$tmp/log")/api/v1
}

# scrape_each_second HOST:PORT/PATH...: start it with our rules and those targets.
scrape_each_second() {
	local target

	cat >"$tmp/prometheus.yml" <<END
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [$PWD/dashboards/alerts.yml]
scrape_configs:
  - job_name: lndtrace
    static_configs:
END
	for target; do
		echo "      - {targets: ['${target%%/*}'], labels: {__metrics_path__: '/${target#*/}', instance: '$target'}}"
	done >>"$tmp/prometheus.yml"
	start_prometheus
}

# ask PATH KEY=VALUE...: leaves the answer in $tmp/answer.
ask() {
	local pair arguments=()

	for pair in "${@:2}"; do arguments+=(--data-urlencode "$pair"); done
	curl -sS --noproxy '*' --fail-with-body -G -o "$tmp/answer" "${arguments[@]}" "$api/$1" ||
		fail "${*:2}: $(cat "$tmp/answer")"
}

value_is() {
	ask query "query=$1"
	[[ $(jq -r '[.data.result[].value[1]] | join(" ")' "$tmp/answer") == "$2" ]]
}

# counts EXPECTED SELECTOR
counts() {
	(eventually 120 value_is "sum($2)" "$1") || fail "$(cat "$tmp/answer")"
}

no_alert_has_fired() {
	value_is 'max_over_time(ALERTS{alertstate="firing"}[1h])' '' || fail "an alert fired: $(cat "$tmp/answer")"
}

# save_scrapes: print what was scraped, as OpenMetrics.
save_scrapes() {
	ask query 'query={__name__=~"lndtrace_.*|up"}[1h]'
	jq -r '.data.result[] | .metric.instance |= sub(".*/"; "")
		| (.metric | "\(.__name__){\(del(.__name__) | to_entries | map("\(.key)=\(.value | tojson)") | join(","))}") as $series
		| .values[] | "\($series) \(.[1]) \(.[0])"' "$tmp/answer"
	echo '# EOF'
}

# replay_scrapes FILE: start it with what save_scrapes printed. Those do not say when a series
# ended, so a short look-back stands in for that.
replay_scrapes() {
	expect 0 promtool tsdb create-blocks-from openmetrics "$1" "$tmp/data"
	: >"$tmp/prometheus.yml"
	start_prometheus --query.lookback-delta 3s --storage.tsdb.retention.time 100y
}

# end_of FILE: the last second of those scrapes.
end_of() {
	awk '/^up/ && $NF > last { last = $NF } END { printf "%d\n", last }' "$1"
}

free_port() {
	local port=$((20000 + RANDOM % 10000))

	while [[ -n $(ss -Htan "sport = :$port") ]]; do ((++port)); done
	echo $port
}

# guest_has STEP: whether the lab, whose id is in $lab, has made that file in $tmp/shared.
guest_has() {
	local status=0

	[[ ! -e $tmp/shared/$1 ]] || return 0
	! kill -0 "${lab:?}" 2>/dev/null || return 1
	wait "$lab" || status=$?
	((status != 77)) || skip "the lab cannot run here"
	fail "the guest ended with status $status before it had $1"
}
