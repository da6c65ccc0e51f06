#!/bin/bash
# tools/check-layers passes the core, and fails on a planted include and on a loop.
. tests/lib.sh

tree=$tmp/tree
mkdir "$tree"
cp -r lnd-core "$tree"
expect 0 tools/check-layers "$tree"

# refused FILE INCLUDE MESSAGE
refused() {
	echo "#include \"$2\"" >"$tree/lnd-core/$1"
	expect 1 tools/check-layers "$tree"
	has "$tmp/err" "^lnd-core/$1:1: $3"
	rm "$tree/lnd-core/$1"
}
refused src/lnd/planted.c ../lnet/op.h 'lnd-core/src/lnd may not use lnd-core/src/lnet/op.h'
refused transport/sim/planted.c lnd-core/src/lnd/conn.h 'lnd-core/transport may not use'

# Both are in one layer, so only the loop is wrong.
mkdir -p "$tree"/util/{hen,egg}
echo '#include "util/egg/egg.h"' >"$tree/util/hen/hen.h"
touch "$tree/util/egg/egg.h"
expect 0 tools/check-layers "$tree"
echo '#include "util/hen/hen.h"' >"$tree/util/egg/egg.h"
expect 1 tools/check-layers "$tree"
has "$tmp/err" 'util/hen'
lacks "$tmp/err" 'may not use'
