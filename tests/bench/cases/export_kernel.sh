#!/bin/bash
# A scrape of an exporter that has read a snapshot of 10,000 kernel peers, and lists them all.
. tests/bench/lib.sh
. tests/monitoring/lib.sh

row kernel_scrape 'scrape of an exporter with 10,000 kernel peers' ms '< 100'
row kernel_memory 'peak memory of that exporter' MiB '< 64'

kernel_snapshot 10000 >"$tmp/snapshot"
# With these hooks, each peer has all the series that it has on a traced node.
printf '{"event":"hook-attached","time":"2026-01-01T00:00:01Z","host":"oss1","name":"%s"}\n' \
	message-walk libcfs_debug_msg >"$tmp/hooks"
start_exporter --max-peers 10000 --from "$tmp/snapshot" "$tmp/hooks"
for _ in $(rounds); do
	# Sooner, and it would be given the previous page.
	sleep 1
	before=$(cpu_time_ns "$exporter")
	sample kernel_scrape lndtrace "$(calc "1000 * $(curl -sf --noproxy '*' -o /dev/null -w '%{time_total}' "$url")")"
	reference kernel_scrape 'its processor time' "$(calc "($(cpu_time_ns "$exporter") - $before) / 1e6")"
done
scrape
(($(grep -c '^lndtrace_peer_stalls_total{.*@o2ib' "$tmp/metrics") == 10000)) || fail "some peers have no series"
sample kernel_memory lndtrace "$(awk '$1 == "VmHWM:" { print $2 / 1024 }' "/proc/$exporter/status")"
note kernel_scrape "$(grep -vc '^#' "$tmp/metrics") series, $(wc -c <"$tmp/metrics") bytes"
