#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# On 5.10, the nearest to RHEL 8: the module, the kernel's hooks with no module BTF, and liblnd's
# probes in processes that start later.
. tests/lab/lib.sh
. tests/lab/watch.sh
. tests/serve.sh
in_lab --kernel 5.10

! has_module_btf || fail "this kernel has module BTF"
start_watcher all "$lndtrace" watch --json --all-processes --ops
serve_start 192.0.2.2@o2ib
expect 0 "$lndtrace" bench 192.0.2.2@o2ib --nid 192.0.2.1@o2ib --peer-credits 32 --test put --size 3000 --count 20
expect 0 "$lndtrace" inject port-err rxe2 --for 100ms --yes --force
saw all '"ni-up"'
stop_watcher all

checks "$tmp/all" <<END
where({event: "reject", reason: "queue-depth"}) | count({source: "kernel", offered_depth: 32}) == 2 and count({source: "core"}) == 2

once({event: "port-err", source: "kernel", device: "rxe2", port: 1, injected: true}) and once({event: "ni-down", pid: $server})

where({event: "op-stats", op: "put", nid: "192.0.2.1@o2ib"}) | (where({name: "size", bytes: 4096}) | map(.count) | add) as \$puts
	| \$puts >= 20 and (where({name: "size-sum"}) | map(.bytes) | add) == 3000 * \$puts
END
