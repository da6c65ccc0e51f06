# shellcheck shell=bash
# What the tests of export share. Source tests/lib.sh first.
: "${tmp:?}" "${lndtrace:?}"

# start_exporter ARGUMENT...: on a free port, leaving its address in $url and its id in $exporter.
start_exporter() {
	local told

	told=$(mktemp -p "$tmp")
	background "$lndtrace" export --json --listen 127.0.0.1:0 "$@" >"$told"
	export exporter=$!
	eventually 60 grep -q '}' "$told"
	url=$(jq -r .url "$told")
}

scrape() {
	curl -sSf --noproxy '*' --max-time 60 -o "$tmp/metrics" "$url"
}

# scraped PATTERN: whether a fresh scrape has it.
scraped() {
	scrape && grep -qE -- "$1" "$tmp/metrics"
}

# many_peers COUNT: events in which that many peers are rejected once, connect and carry traffic.
many_peers() {
	awk -v count="$1" 'BEGIN {
		for (i = 1; i <= count; i++) {
			ends = sprintf("\"host\":\"oss1\",\"device\":\"mlx5_0\",\"port\":1," \
				"\"nid\":\"198.18.0.0@o2ib\",\"peer\":\"198.18.%d.%d@o2ib\"", i / 256, i % 256)
			print "{\"event\":\"reject\"," ends ",\"direction\":\"sent\",\"reason\":\"queue-depth\"}"
			print "{\"event\":\"conn-up\"," ends ",\"queue_depth\":8,\"duration_ns\":2000000}"
			print "{\"event\":\"conn-stats\"," ends ",\"credits\":7,\"health\":1000}"
		}
	}'
}

# kernel_snapshot COUNT: of a server whose kernel has that many healthy peers.
kernel_snapshot() {
	awk -v count="$1" 'function nid(i) { return sprintf("198.18.%d.%d@o2ib", i / 256, i % 256) }
	BEGIN {
		print "lndtrace-snapshot 1 oss1 1767225600000000000"
		print "nid status alive refs peer rtr max tx min\n" nid(0) " up -1 1 8 0 256 256 200"
		print "ni status netdev sent received dropped fatal health local_interrupt local_dropped" \
			" local_aborted local_no_route local_timeout local_error"
		print nid(0), "up ib0 9 9 0 0 1000 0 0 0 0 0 0"
		print "nid refs state last max rtr min tx min queue"
		for (i = 1; i <= count; i++)
			print nid(i), "1 NA -1 8 8 8 8 5 0"
		print "peer_ni primary queue sent received dropped health remote_dropped remote_timeout remote_error network_timeout"
		for (i = 1; i <= count; i++)
			print nid(i), nid(i), 0, 1000000 + i, 2000000 + i, "0 1000 0 0 0 0"
		print "end of snapshot"
	}'
}

# misbehave HOST/PORT REQUEST: send it, and neither read nor close. The server may hang up first.
misbehave() {
	local client

	exec {client}<>"/dev/tcp/$1"
	(printf '%b' "$2" >&"$client") 2>/dev/null || true
}
