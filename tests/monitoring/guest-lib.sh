# shellcheck shell=bash
# For tests that run the exporter in a guest. They set $port.
. tests/monitoring/lib.sh

# start_as_the_unit_would ARGUMENT...: with only its capabilities. Leaves its id in $exporter.
start_as_the_unit_would() {
	local capabilities

	capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' packaging/lndtrace-export.service |
		sed 's/CAP_/+/g; s/ /,/g' | tr '[:upper:]' '[:lower:]')
	: >"$tmp/exporter"
	background setpriv --no-new-privs --bounding-set "-all,$capabilities" \
		"$lndtrace" export --interval 1s "$@" 2>>"$tmp/exporter"
	exporter=$!
	eventually 120 grep -q lndtrace "$tmp/exporter"
	has "$tmp/exporter" serving
}

# curl takes seconds to start in an emulated guest.
scrape() {
	{ printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3 && cat <&3 >"$tmp/metrics"; } 3<>"/dev/tcp/127.0.0.1/${port:?}"
}

# exports PATTERN: wait until it does.
exports() {
	(eventually 120 scraped "$1") || fail "$(grep -hvE '^#|_bucket| 0$' "$tmp/metrics" "$tmp/exporter")"
}
