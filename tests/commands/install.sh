#!/bin/bash
# `make install` gives a tool and a library that work with the checkout gone.
. tests/lib.sh

prefix=$tmp/prefix
packaging/source-tree --with-build "$tmp/checkout"
cp tests/data/lustre-2.17/no-listener.node-a.dmesg "$tmp/dmesg"
cd "$tmp"

in_checkout() {
	env -u MAKEFLAGS -u MAKELEVEL make -C "$tmp/checkout" "$@"
}

# Uninstalling takes away what was installed, and nothing else.
mkdir -p stage/usr/share/lndtrace/drills
touch stage/usr/share/lndtrace/drills/ours.yaml
expect 0 in_checkout install DESTDIR="$tmp/stage" PREFIX=/usr LIBDIR=/usr/lib64
has stage/usr/lib64/pkgconfig/lnd.pc '^libdir=/usr/lib64$'
lacks stage/usr/lib64/pkgconfig/lnd.pc "rpath|$tmp"
expect 0 in_checkout uninstall DESTDIR="$tmp/stage" PREFIX=/usr
[[ $(find stage ! -type d) == stage/usr/share/lndtrace/drills/ours.yaml ]] ||
	fail "uninstall left: $(find stage ! -type d)"

expect 0 in_checkout install PREFIX="$prefix"
rm -r checkout
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig

expect 0 lndtrace run port-err-failover
expect 0 lndtrace run --list lustre/LU-20093
expect 1 lndtrace explain dmesg
has out '^error: no-listener'
has "$prefix/lib/systemd/system/lndtrace-export.service" "^ExecStart=$prefix/bin/lndtrace export"

example=$prefix/share/doc/lndtrace/examples/put.c
# shellcheck disable=SC2046 # the flags are several words
cc "$example" $(pkg-config --cflags --libs lnd) -o put
expect 0 ./put
has out ' said: '
read -ra static < <(pkg-config --static --cflags --libs lnd)
cc "$example" "${static[@]/#-llnd/-l:liblnd.a}" -o put-static
expect 0 ./put-static

for page in "$prefix"/share/man/man*/*; do
	expect 0 groff -k -man -ww -t -Tutf8 -P-cbou "$page"
	[[ ! -s err ]] || fail "$page: $(<err)"
done
expect 0 env MANPATH="$prefix/share/man" man lndtrace-check lndtrace-drill liblnd
has out '^ +--lustre=VERSION'
has out '^LNDTRACE-DRILL\(5\)'
has out '^LIBLND\(7\)'
