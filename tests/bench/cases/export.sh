#!/bin/bash
# A scrape of an exporter that has given each of 10,000 peers series of its own.
. tests/bench/lib.sh
. tests/monitoring/lib.sh

row scrape 'scrape of an exporter with 10,000 peers' ms '< 100'
row memory 'peak memory of that exporter' MiB '< 64'

many_peers 10000 >"$tmp/peers"
start_exporter --max-peers 10000 --from "$tmp/peers"
for _ in $(rounds); do
	# Sooner, and it would be given the previous page.
	sleep 1
	sample scrape lndtrace "$(calc "1000 * $(curl -sf --noproxy '*' -o /dev/null -w '%{time_total}' "$url")")"
done
scrape
(($(grep -c '^lndtrace_peer_credits{' "$tmp/metrics") == 10000)) || fail "some peers have no series"
sample memory lndtrace "$(awk '$1 == "VmHWM:" { print $2 / 1024 }' "/proc/$exporter/status")"
note scrape "$(grep -vc '^#' "$tmp/metrics") series, $(wc -c <"$tmp/metrics") bytes"
