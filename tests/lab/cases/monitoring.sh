#!/bin/bash
# A real Prometheus scrapes two exporters during drills: one in the lab with eBPF, and one that
# follows the simulator. The counts must equal what was injected, only real trouble may fire an
# alert, and every query of the dashboards must return data.
. tests/lib.sh
. tests/monitoring/lib.sh
command -v prometheus >/dev/null || skip "prometheus is not installed"
started=$EPOCHSECONDS

is_taken() {
	[[ -n $(ss -Htan "sport = :$1") ]]
}

port=$((20000 + RANDOM % 10000))
while is_taken $port; do ((++port)); done
mkdir "$tmp/shared"
echo $port >"$tmp/shared/port"
background tests/lab/run --forward $port --shared "$tmp/shared" --timeout 800 -- tests/monitoring/guest
lab=$!

guest_has() {
	local status=0

	[[ ! -e $tmp/shared/$1 ]] || return 0
	! kill -0 $lab 2>/dev/null || return 1
	wait $lab || status=$?
	((status != 77)) || skip "the lab cannot run here"
	fail "the guest ended with status $status before it had $1"
}

mkfifo "$tmp/pipe"
exec 3<>"$tmp/pipe"
start_exporter --from "$tmp/pipe"
address=${url#http://}
cat >"$tmp/prometheus.yml" <<END
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [$PWD/dashboards/alerts.yml]
scrape_configs:
  - job_name: lndtrace
    static_configs: [{targets: ["${address%/metrics}", "127.0.0.1:$port"]}]
END
background prometheus --config.file "$tmp/prometheus.yml" --storage.tsdb.path "$tmp/data" \
	--web.listen-address 127.0.0.1:0 2>"$tmp/log"
eventually 120 grep -q 'Server is ready' "$tmp/log"
eventually 120 grep -q 'Listening on' "$tmp/log"
api=http://$(sed -n 's/.*"Listening on" address=\([0-9.:]*\).*/\1/p' "$tmp/log")/api/v1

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

# rose_by EXPECTED SELECTOR: and Prometheus saw it at zero first, so rate() misses nothing.
rose_by() {
	counts "$1" "$2"
	counts 0 "min_over_time($2[1h])"
}

# events_in FILE FILTER
events_in() {
	jq -s "map(select($2)) | length" "$1"
}

echo "Before anything has happened"
eventually 600 guest_has started
counts 5 'lndtrace_port_up{host="guest1"}'
counts 1 'lndtrace_hook_attached{hook="ib_dispatch_event"}'
touch "$tmp/shared/started.checked"

echo "Drills on the simulator"
"$lndtrace" run --json --stats demo withhold-credits >"$tmp/simulated"
cat "$tmp/simulated" >&3
counts 3 'lndtrace_faults_total{host="client"}'
counts 1 'lndtrace_device_events_total{host="client",event="port-err",injected="true"}'
counts 1 'lndtrace_device_events_total{host="client",event="device-fatal",injected="true"}'
counts 2 'lndtrace_rejects_total{host="server",reason="queue-depth",direction="sent",harmful="false"}'
counts 2 'lndtrace_recovery_duration_seconds_count{host="client",injected="true"}'
counts "$(events_in "$tmp/simulated" '.event == "failover"')" 'lndtrace_failovers_total{host!="guest1"}'
counts "$(events_in "$tmp/simulated" '.event == "credit-stall"')" \
	'lndtrace_credit_starvations_total{host!="guest1",injected="true"}'

echo "A node in the lab, and a fault under it"
eventually 600 guest_has served
counts 1 'lndtrace_ni_up{host="guest1",nid="192.0.2.2@o2ib",device="rxe2",port="1"}'
counts 1 'lndtrace_operation_duration_seconds_count{host="guest1",nid="192.0.2.1@o2ib",op="put"} >= bool 20'
touch "$tmp/shared/served.checked"
eventually 600 guest_has injected
rose_by 1 'lndtrace_faults_active{host="guest1"}'
rose_by 1 'lndtrace_ni_injected{host="guest1"}'
touch "$tmp/shared/injected.checked"

echo "A drill in the lab, which both the kernel and liblnd report"
eventually 600 guest_has drilled
drill=$tmp/shared/drill
rose_by 3 'lndtrace_faults_total{host="guest1"}'
rose_by 1 'lndtrace_device_events_total{device="rxe0",event="port-err",injected="true"}'
rose_by 1 'lndtrace_device_events_total{device="rxe0",event="device-fatal",injected="true"}'
counts $((1 + $(events_in "$drill" '.event == "ni-down"'))) 'lndtrace_ni_downs_total{host="guest1",injected="true"}'
counts "$(events_in "$drill" '.event == "reject"')" 'lndtrace_rejects_total{host="guest1",harmful="false"}'
counts "$(events_in "$drill" '.event == "failover"')" 'lndtrace_failovers_total{host="guest1"}'
counts 1 "sum(lndtrace_operation_duration_seconds_count) >= bool 40 + $(tail -n 1 "$drill" | jq .delivered)"
counts 0 'lndtrace_faults_active'
touch "$tmp/shared/drilled.checked"

echo "A storm, with HTTP clients that misbehave"
eventually 600 guest_has stormed
rose_by 10000 'lndtrace_device_events_total{device="rxe9",event="lid-change",injected="true"}'
counts 0 'lndtrace_lost_events_total'
fired='count by (alertname, device) (max_over_time(ALERTS{alertstate="firing",host!=""}[1h]))'
value_is "$fired" '' || fail "injected faults fired an alert: $(cat "$tmp/answer")"
touch "$tmp/shared/stormed.checked"

echo "Real flaps fire their alert"
eventually 600 guest_has flapped
rose_by 3 'lndtrace_device_events_total{device="rxe9",event="port-err",injected="false"}'
eventually 120 value_is "$fired" 1
holds "$tmp/answer" '.[0].data.result[0].metric == {alertname: "LndtracePortFlapping", device: "rxe9"}'

# as_grafana_would NODE: fill in the variables of the query on standard input.
as_grafana_would() {
	sed "s/[$]node/$1/g; s/[$]device/.*/g; s/[$]__rate_interval/10m/g; s/[$]__range/1h/g"
}

has_data() {
	jq -e '[.data.result[].values[][1]] | any(. != "NaN")' "$tmp/answer" >/dev/null
}

echo "The dashboards' queries"
checked=0
while read -r where && read -r expr; do
	ask query_range "query=$expr" "start=$started" "end=$EPOCHSECONDS" step=1
	has_data || fail "no data for $where: $expr"
	((++checked))
done < <({
	queries dashboards/node.json | as_grafana_would 'guest1|client'
	queries dashboards/fleet.json dashboards/drill.json | as_grafana_would '.*'
} | jq -r '.where, (.expr | gsub("\n"; " "))')
((checked == $(grep -ch '"expr":' dashboards/*.json | paste -sd+))) || fail "only $checked queries ran"

# One arm of an "or" could hide a mistyped other.
while read -r selector; do
	ask series "match[]=$selector"
	[[ $(<"$tmp/answer") == *__name__* ]] || fail "no series matches $selector"
done < <(queries dashboards/*.json | jq -r .expr | cat - dashboards/alerts.yml | as_grafana_would '.*' |
	grep -oE 'lndtrace_[a-z_]+\{[^}]*\}' | sort -u)

while read -r variable; do
	[[ $variable =~ ^label_values\((.*),\ ([a-z]+)\)$ ]] || fail "cannot read $variable"
	ask "label/${BASH_REMATCH[2]}/values" "match[]=${BASH_REMATCH[1]}"
	holds "$tmp/answer" '.[0].data | any(. == "guest1" or . == "rxe0")'
done < <(jq -r '.templating.list[] | select(.type == "query").query' dashboards/*.json | as_grafana_would guest1)
echo "$checked queries returned data"

touch "$tmp/shared/flapped.checked"
wait $lab
