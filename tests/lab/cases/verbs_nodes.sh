#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Nodes on verbs: who may have a NID, what is said when one cannot, and devices that come and go.
. tests/lab/lib.sh
in_lab_on_both_kernels
. tests/serve.sh

serve_start 192.0.2.2@o2ib
expect 3 "$lndtrace" ping 192.0.2.1@o2ib --nid 192.0.2.2@o2ib --service 9870
has "$tmp/err" "192.0.2.2@o2ib belongs to a liblnd node in process $server,"
has "$tmp/err" "ip address add ADDRESS/PREFIX dev peer0"

# With a connection that the kernel has to clear away.
background "$lndtrace" bench 192.0.2.2@o2ib --nid 192.0.2.1@o2ib --test latency --duration 10m \
	>/dev/null 2>&1
client=$!
serve_saw conn-up
kill -KILL "$server" "$client"
wait "$server" "$client" 2>/dev/null || true
serve_start 192.0.2.2@o2ib
expect 0 "$lndtrace" ping 192.0.2.2@o2ib --nid 192.0.2.1@o2ib
expect 0 as_nobody "$lndtrace" ping 192.0.2.2@o2ib --nid 192.0.2.1@o2ib
serve_stop 0

expect 3 "$lndtrace" serve 127.0.0.1@o2ib
has "$tmp/err" "on lo, which has no RDMA device"
expect 3 as_nobody "$lndtrace" serve 192.0.2.2@o2ib
has "$tmp/err" "needs root or CAP_NET_BIND_SERVICE"
(ulimit -l 16 && expect 3 as_nobody "$lndtrace" serve 192.0.2.2@o2ib --service 9870 --duration 1s)
has "$tmp/err" "locked-memory limit is 16 KiB.*ulimit -l"

build/tests/programs/verbs_nodes

unload_rdma
expect 3 "$lndtrace" serve 192.0.2.2@o2ib
has "$tmp/err" "no RDMA device"
