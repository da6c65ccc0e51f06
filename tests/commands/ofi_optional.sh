#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Only --on ofi needs libfabric, and it says what is wrong with the library or the provider.
. tests/lib.sh

expect 0 ldd "$lndtrace" build/liblnd.so.*
has "$tmp/out" librdmacm
lacks "$tmp/out" libfabric

expect 2 "$lndtrace" serve 127.0.0.1@o2ib --on ofi --provider udp --duration 1s
has "$tmp/err" "'udp' lacks connected endpoints.*would do:.*tcp"

# The loader gives up at a file that is no library.
touch "$tmp/libfabric.so.1"
export LD_LIBRARY_PATH=$tmp
expect 3 "$lndtrace" serve 127.0.0.1@o2ib --on ofi --duration 1s
has "$tmp/err" "needs libfabric.*install it"
expect 0 "$lndtrace" run port-err --on sim
