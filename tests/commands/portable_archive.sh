#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Unpacking the tarball leaves a site's own folders as they are, and ours open to all.
. tests/lib.sh

umask 022
mkdir -p "$tmp"/lndtrace-1/{bin,src/lndtrace-1} "$tmp"/{local,elsewhere}
touch "$tmp"/lndtrace-1/{bin/lndtrace,src/lndtrace-1/Kbuild}
packaging/portable/archive "$tmp/lndtrace-1" >"$tmp/all.tar.gz"

mkdir -m 2775 "$tmp/local/bin"
ln -s "$tmp/elsewhere" "$tmp/local/src"
umask 077
expect 0 tar -C "$tmp/local" --strip-components=1 -xpf "$tmp/all.tar.gz"
expect 0 env -C "$tmp" stat -c '%A %n' local/{bin,bin/lndtrace,src} elsewhere/lndtrace-1{,/Kbuild}
has "$tmp/out" '^drwxrwsr-x local/bin$'
has "$tmp/out" '^l.* local/src$'
has "$tmp/out" '^drwxr-xr-x elsewhere/lndtrace-1$'
