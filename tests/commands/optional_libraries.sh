#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Only --on verbs needs rdma-core, and only --on ofi libfabric. Each says what is wrong with its own.
. tests/lib.sh

expect 0 ldd "$lndtrace" build/liblnd.so.*
has "$tmp/out" libc.so
lacks "$tmp/out" 'libfabric|libibverbs|librdmacm'

expect 2 "$lndtrace" serve 127.0.0.1@o2ib --on ofi --provider udp --duration 1s
has "$tmp/err" "'udp' lacks connected endpoints.*would do:.*tcp"

# The loader gives up at a file that is no library.
touch "$tmp"/{libfabric,librdmacm}.so.1
export LD_LIBRARY_PATH=$tmp
expect 3 "$lndtrace" serve 127.0.0.1@o2ib --on ofi --duration 1s
has "$tmp/err" "needs libfabric.*install it"
expect 3 "$lndtrace" serve 127.0.0.1@o2ib --on verbs --duration 1s
has "$tmp/err" "needs libibverbs and librdmacm.*$tmp/librdmacm.so.1.*install them"

# A library that lacks a function is refused, and the function is named.
cc -shared -x c /dev/null -o "$tmp/librdmacm.so.1"
expect 3 "$lndtrace" serve 127.0.0.1@o2ib --on verbs --duration 1s
has "$tmp/err" "undefined symbol: rdma_accept"

expect 0 "$lndtrace" run port-err --on sim
