#!/bin/bash
# The .deb files, installed in a guest with the checkout hidden: a drill, a log, the example, and
# the demo with the packaged module.
. tests/lab/lib.sh

if [[ -z ${LAB_GUEST:-} ]]; then
	boot=$(tests/lab/prepare 6.1)
	tools/install-packages deb
	DEB_BUILD_OPTIONS=nostrip DPKG_DEB_COMPRESSOR_TYPE=none expect 0 packaging/build-deb --reuse-build "$tmp"

	# As DKMS does it, but here: a compiler is slow under emulation.
	dpkg-deb -x "$tmp"/lndtrace-dkms_*.deb "$tmp/dkms"
	source=$(echo "$tmp"/dkms/usr/src/lndtrace-*)
	has "$source/dkms.conf" "^PACKAGE_VERSION=\"$(packaging/version)\""
	expect 0 env -u MAKEFLAGS -u MAKELEVEL make -C "$boot"/lib/modules/*/build M="$source" \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules
	cp "$source/lndtrace_inject.ko" tests/data/lustre-2.17/wrong-net.node-b.dmesg "$tmp"
	tests/lab/run --kernel 6.1 --shared "$tmp" -- "$0"
	exit
fi

checkout=$PWD
cd "$tmp"
mount -t tmpfs none "$checkout"
expect 0 dpkg --no-triggers --install "$LAB_SHARED"/{lndtrace,liblnd1,liblnd-dev}_*.deb

expect 0 lndtrace run port-err-failover
expect 1 lndtrace explain "$LAB_SHARED/wrong-net.node-b.dmesg"
has out '^error: wrong-nid'

# shellcheck disable=SC2046 # the flags are several words
/usr/bin/gcc /usr/share/doc/liblnd-dev/examples/put.c $(pkg-config --cflags --libs lnd) -o put
expect 0 ./put
has out ' said: '

insmod "$LAB_SHARED/lndtrace_inject.ko"
expect 0 lndtrace run demo --on verbs -o demo.jsonl
holds demo.jsonl 'any(.source == "kernel" and .event == "port-err" and .injected)'
expect 0 lndtrace explain --json demo.jsonl
holds out '[.[] | select(.injected) | .cause] | sort == ["device-fatal", "link-down"]'
