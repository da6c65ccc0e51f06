#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The commands that we advise work, and leave a server with many peers running.
. tests/interop/lib.sh
in_lab_with_lustre --guests 1

lnet_start 'o2ib(rail0)'
lnetctl net show -v 3 >"$tmp/settings"
expect 0 "$lndtrace" explain --json "$tmp/settings"
holds "$tmp/out" '.[-1].healthy'

lnetctl peer add --prim_nid 192.0.2.2@o2ib --nid 192.0.2.3@o2ib
for host in {10..109}; do
	lnetctl peer add --prim_nid "192.0.2.$host@o2ib"
	lnetctl route add --net "o2ib$host" --gateway "192.0.2.$host@o2ib"
done

# A peer's second NID finds it too.
expect 0 lnetctl peer show --nid 192.0.2.3@o2ib -v 3
has "$tmp/out" 'health value: [0-9]+'
lacks "$tmp/out" '192.0.2.10@'
expect 0 lnetctl route show -v
has "$tmp/out" 'net: o2ib109'
expect 0 lnetctl net set --nid 192.0.2.1@o2ib --health 1000
for command in 'export --backup' 'net show -v' 'net show -v 3'; do
	# shellcheck disable=SC2086
	lnetctl $command >"$tmp/settings"
	expect 0 "$lndtrace" check --json "$tmp/settings"
	holds "$tmp/out" '.[-1].net == "o2ib" and .[-1].queue_depth == 8'
done
