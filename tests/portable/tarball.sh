#!/bin/bash
# The tarball works in a root that holds nothing but it and glibc 2.28.
. tests/lib.sh

root=$tmp/root
mkdir -p "$root"/{usr/local,proc,tmp}
cp -aL build/portable/compiler/*/sysroot/lib64 "$root"
tar -C "$root/usr/local" --strip-components=1 -xf "build/portable/lndtrace-$(packaging/version)-x86_64.tar.gz"
cp tests/data/lustre-2.17/{no-listener.node-a.dmesg,queue-depth.node-{a,b}.export.yaml} "$root"
xz "$root/no-listener.node-a.dmesg"

in_root() {
	timeout 60 unshare --map-root-user --pid --kill-child --root "$root" --mount-proc "$@"
}

in_root /lib64/libc.so.6 >"$tmp/out" 2>"$tmp/err" || skip "no user namespaces: $(<"$tmp/err")"
has "$tmp/out" 'version 2\.28'

installed=/usr/local/bin/lndtrace
expect 1 in_root $installed explain no-listener.node-a.dmesg.xz
has "$tmp/out" '^error: no-listener'
expect 0 in_root $installed check --json queue-depth.node-{a,b}.export.yaml
holds "$tmp/out" '.[-1] | .connects and .queue_depth == 8 and .rejects == ["queue-depth"]'
expect 0 in_root $installed run port-err-failover -o /tmp/recording
has "$tmp/out" '^PASSED port-err-failover on sim'
expect 0 in_root $installed top --batch /tmp/recording
has "$tmp/out" '192\.0\.2\.1@o2ib .* up '
expect 3 in_root $installed serve 127.0.0.1@o2ib --on verbs
has "$tmp/err" 'needs libibverbs and librdmacm'

cd "$root/usr/local"
ls src/lndtrace-*/dkms.conf lib/systemd/system/lndtrace-export.service lib/lndtrace/liblnd-preload.so \
	share/lndtrace/dashboards/alerts.yml share/man/man1/lndtrace-watch.1
for package in libelf libmicrohttpd libmnl; do
	has share/doc/lndtrace/licences/NOTICE "^  $package-dev +[0-9].* LGPL"
	has share/doc/lndtrace/licences/$package-dev 'LGPL|Lesser'
done
