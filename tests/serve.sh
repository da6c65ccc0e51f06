# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# One `lndtrace serve` in the background, for scripts that have read tests/lib.sh.

serve_is_listening() {
	kill -0 "$server" 2>/dev/null || fail "serve has ended: $(cat "$tmp/serve.err")"
	grep -qs '"listening"' "$tmp/serve"
}

# serve_start ARGUMENT...: its JSON goes to $tmp/serve, and its id to $server.
serve_start() {
	rm -f "$tmp/serve"
	background "$lndtrace" serve --json "$@" >"$tmp/serve" 2>"$tmp/serve.err"
	server=$!
	eventually 120 serve_is_listening
}

# serve_stop STATUS: after this, the last line of $tmp/serve has its totals.
serve_stop() {
	local status=0

	kill "$server"
	wait "$server" || status=$?
	((status == $1)) || fail "serve exited $status: $(tail "$tmp/serve" "$tmp/serve.err")"
}

# serve_saw PATTERN: wait for a line of its output.
serve_saw() {
	eventually 60 grep -qE -- "$1" "$tmp/serve"
}
