#!/bin/bash
# A real Prometheus scrapes two exporters during drills: one in the lab with eBPF, and one that
# follows the simulator. The counts must equal what was injected, only real trouble may fire an
# alert, and the dashboards must show what liblnd measures.
. tests/lib.sh
. tests/monitoring/lib.sh
. tests/monitoring/panels.sh
. tests/monitoring/prometheus.sh
command -v prometheus >/dev/null || skip "prometheus is not installed"
install_grafana

port=$(free_port)
mkdir "$tmp/shared"
echo "$port" >"$tmp/shared/port"
background tests/lab/run --forward "$port" --shared "$tmp/shared" --timeout 800 -- tests/monitoring/guest
lab=$!

mkfifo "$tmp/pipe"
exec 3<>"$tmp/pipe"
start_exporter --from "$tmp/pipe"
scrape_each_second "${url#http://}" "127.0.0.1:$port/metrics"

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

echo "The dashboards"
sleep 1 # they are drawn at a whole second, which must not lie before the scrape of the flaps
render "fleet,fleet,$EPOCHSECONDS" "drill,drill,$EPOCHSECONDS" "node,node,$EPOCHSECONDS,guest1|client"
holds "$tmp/panels" 'map(select(.row == "liblnd programs only")) | length > 8 and all(.empty_queries == [])'
holds "$tmp/panels" 'map(select(.view == "node" and (.title | test("^(NIs|Health|Messages|Throughput|Latency|Peers)$"))))
	| length == 6 and all(.has_data)'
holds "$tmp/panels" 'map(select(.title == "Nodes in trouble, and why").rows[] | [.Node, .Device, .Why | .text])
	| any(. == ["guest1", "rxe9", "port errors"])'

touch "$tmp/shared/flapped.checked"
wait $lab
