#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Every shipped drill on verbs, from the same files as on the simulator.
. tests/lab/lib.sh
. tests/serve.sh
in_lab --timeout 800

# The drills with routers have more nodes than a rail has ends.
ip -batch - <<END
$(printf 'address add 192.0.2.%d/24 dev rail0\n' {3..8})
$(printf 'address add 192.0.2.%d/24 dev peer0\n' 101 102)
$(printf 'address add 198.51.100.%d/24 dev peer1\n' 101 102)
address add 198.51.100.3/24 dev rail1
END

# The demo has a test of its own.
mapfile -t drills < <(printf '%s\n' inject/drills/*.yaml | grep -v /demo.yaml)
"$lndtrace" run "${drills[@]}" --on verbs --no-strict-timing --no-kernel >"$tmp/all" || true
grep -v '^PASSED' "$tmp/all" || true

# Soft-RoCE has no device with two ports.
has "$tmp/all" '^NOT RUN LU-12287 .*two ports of one device'
has "$tmp/all" '^NOT RUN reconnect-10000 '
has "$tmp/all" "^${#drills[@]} drills on verbs: .* 0 failed, 2 not run"
for drill in port-err device-fatal flap lid-change; do
	has "$tmp/all" "^PASSED +$drill .*faults by the kernel module$"
done
for drill in link-down blackhole loss remove; do
	has "$tmp/all" "^PASSED +$drill .*faults for real$"
done

# Without the rights, the fault is done in process, and the report says so.
expect 0 as_nobody "$lndtrace" run - --on verbs --no-strict-timing < <(sed 's/]}/], service: 9870}/' inject/drills/lid-change.yaml)
has "$tmp/out" 'with faults in process'
has "$tmp/err" "kernel's events are left out"

# An external node takes traffic, and a fault that would hit another program takes --yes.
cat >"$tmp/external.yaml" <<END
nodes:
  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}
  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1], kind: external}
traffic: [{from: client, to: server, op: put, size: 16KiB, inflight: 4, rate: 40/s}]
steps: [{at: 500ms, inject: port-err, target: 192.0.2.1@o2ib, for: 600ms}]
duration: 2s
expect: [{event: failover}, {failed: 0}]
END
serve_start 192.0.2.2@o2ib 198.51.100.2@o2ib1
background stdbuf -oL ibv_asyncwatch -d rxe0 >"$tmp/bystander"
eventually 60 test -s "$tmp/bystander"
expect 3 "$lndtrace" run "$tmp/external.yaml" --on verbs --no-kernel
has "$tmp/err" 'would hit others.*--yes'
expect 0 "$lndtrace" run "$tmp/external.yaml" --on verbs --no-kernel --yes
has "$tmp/bystander" PORT_ERR
serve_stop 0
