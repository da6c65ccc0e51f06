#!/bin/bash
# export, from files and from a pipe: its three outputs, and clients that misbehave.
. tests/lib.sh
. tests/monitoring/lib.sh
command -v promtool >/dev/null || skip "promtool is not installed (package prometheus)"

lustre=tests/data/lustre-2.17
recording=tests/data/compat/recording-v1.jsonl
printf '%s\n' '{"event":"pool","host":"a\"}\\\n\u001b","device":"\u00e9\"","nid":"0@lo","name":"\\","size":1}' >"$tmp/hostile"
expect 0 "$lndtrace" export --once --from "$recording" "$tmp/hostile" "$lustre"/*.dmesg "$lustre"/*.pcap
mv "$tmp/out" "$tmp/all.prom"
expect 0 promtool check metrics <"$tmp/all.prom"
lacks "$tmp/err" .
sed -n '/^[^#]/s/ [^ ]*$//p' "$tmp/all.prom" | sort | uniq -d >"$tmp/repeated"
lacks "$tmp/repeated" .
while read -r name; do
	has docs/monitoring.md "\`${name#lndtrace_}\`"
done < <(awk '$2 == "TYPE" { print $3 }' "$tmp/all.prom")

expect 0 "$lndtrace" export --once --from "$lustre/queue-depth.node-b.dmesg"
has "$tmp/out" '^lndtrace_rejects_total\{.*reason="queue-depth",direction="sent",harmful="false",injected="false"\} 1$'
expect 0 "$lndtrace" export --once --from "$lustre/no-listener.pcap"
has "$tmp/out" '^lndtrace_rejects_total\{.*reason="no-listener",.*harmful="true",injected="false"\} [1-9]'

# Nothing that a drill causes, at either end, is in a series that alerts read.
for drill in demo flap link-down reject restart withhold-credits; do
	"$lndtrace" run --json --stats "$drill" | expect 0 "$lndtrace" export --once --from -
	has "$tmp/out" '^lndtrace_(device_events|rejects|credit_starvations)_total.*injected="true"\} [1-9]'
	lacks "$tmp/out" '(device_events|harmful="true"|starvations|ni_downs).*injected="false"\} [1-9]'
done

mkdir "$tmp/collector"
expect 0 "$lndtrace" export --once --from "$recording"
mv "$tmp/out" "$tmp/expected"
(umask 077 && expect 0 "$lndtrace" export --textfile "$tmp/collector/l.prom" --from "$recording")
cmp "$tmp/expected" "$tmp/collector/l.prom"
[[ $(stat -c '%a %n' "$tmp"/collector/*) == "644 $tmp/collector/l.prom" ]] || fail "$(ls -l "$tmp/collector")"

start_exporter --from "$recording"
scrape
cmp "$tmp/expected" "$tmp/metrics"
address=${url#http://} && address=${address%/metrics}

refuses() {
	expect "$1" "$lndtrace" export --from "$recording" "${@:3}"
	has "$tmp/err" "$2"
}

refuses 3 'already in use; choose another' --listen "$address"
refuses 2 'not an address and a port' --listen 9987
refuses 2 'not an address and a port' --listen 127.0.0.1:65536
refuses 2 'only files named \*.prom' --textfile "$tmp/hostile"
refuses 2 'cannot write .*absent' --textfile "$tmp/absent/l.prom"
refuses 2 'give one of' --once --listen "$address"
refuses 2 'absent' --once "$tmp/absent"
kill "$exporter"
wait "$exporter" || fail "SIGTERM did not end it cleanly"

# A page too large for a socket's buffers, so that a client that never reads does stall.
mkfifo "$tmp/pipe"
exec 3<>"$tmp/pipe"
start_exporter --max-peers 10000 --from "$tmp/pipe"
address=${url#http://} && address=${address%/metrics}
many_peers 10002 >&3
eventually 60 scraped '^lndtrace_peer_rejects_total\{host="oss1",peer="other"\} 2$'
has "$tmp/metrics" '^lndtrace_peer_overflow_events_total\{host="oss1"\} [4-6]$'

sent=20004
for request in '' 'GET /met' 'GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n' '\x00\xff\r\n\r\n' \
	'GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n1' 'GET /metrics HTTP/9\r\n\r\n'; do
	for _ in 1 2 3 4 5; do
		misbehave "${address/://}" "$request"
	done
	echo '{"event":"link-up","host":"oss1"}' >&3
	eventually 60 scraped "^lndtrace_events_total\{host=\"oss1\"\} $((++sent))$"
done

answers() {
	expect 0 curl -s --noproxy '*' -o /dev/null -w '%{http_code} %{content_type}' "${@:2}"
	has "$tmp/out" "^$1"
}

answers '200 text/plain; version=0.0.4' --head "$url"
answers 404 "$url/other"
answers 405 --data x "$url"
kill "$exporter"
wait "$exporter" || fail "SIGTERM did not end it cleanly while it waited on a pipe"
