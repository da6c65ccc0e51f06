#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# On 5.10, the nearest to RHEL 8: the module, the kernel's hooks with no module BTF, and liblnd's
# probes in processes that start later. Then the self-test, and modules that the kernel refuses.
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

kill $server
wait $server
for device in rxe1 rxe2 rxe3; do
	remove_device $device
done
rmmod lndtrace_inject

echo "A module for another RDMA stack has other checksums"
module=$(modinfo -n lndtrace_inject)
perl -0777 -pe 's/....(\0{4}ib_register_client\0{38})/MOFE$1/s' "$module" >"$tmp/misfit.ko"
mount --bind "$tmp/misfit.ko" "$module"
expect 3 "$lndtrace" inject port-err rxe0 --for 100ms --yes --force
has "$tmp/err" 'does not fit the running RDMA stack.*dkms install'
umount "$module"

echo "As under Secure Boot"
echo 1 >/sys/module/module/parameters/sig_enforce
expect 3 "$lndtrace" inject port-err rxe0 --for 100ms --yes --force
has "$tmp/err" 'only signed modules.*Secure Boot.*mokutil'

expect 0 "$lndtrace" doctor --self-test
for line in 'yes +device-name' 'yes +traced' 'no +qp-number' 'not-known +offsets' 'no +windows' 'no +module-signing'; do
	has "$tmp/out" "^  $line "
done
