#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# explain and show on folders, sosreports and archives of them: each host as itself.
. tests/lib.sh

logs=$PWD/tests/data/lustre-2.17
cd "$tmp"

hosts_are() {
	expect 0 "$lndtrace" show --json "$1"
	holds out "map(.host) | unique == $2"
}

# sosreport FOLDER HOST SIDE
sosreport() {
	mkdir -p "$1"/{sos_commands/{host,kernel},var/log,etc/modprobe.d,proc/sys/kernel}
	echo "$2.example.org" >"$1/sos_commands/host/hostname"
	ln -s sos_commands/host/hostname "$1/hostname"
	echo localhost.localdomain >"$1/etc/hostname"
	cp "$logs/wrong-net.node-$3.dmesg" "$1/sos_commands/kernel/dmesg"
	sed "s/^/Jan  5 12:00:00 $2 kernel: /" "$logs/wrong-net.node-$3.dmesg" >"$1/var/log/messages"
	echo "Jan  5 12:00:00 $2 sshd[1]: Accepted" >"$1/var/log/messages-20260101"
	cp "$logs/link-down.node-a.dmesg" "$1/etc/somebodys-notes"
	head -c 2000000 /dev/zero >"$1/var/log/lastlog"
}

sosreport site/first client a
sosreport site/second server b
both='["client.example.org", "server.example.org"]'
mkdir packed
# The host's name comes after its logs.
(cd site && find first ! -type d | sort -r | tar -cJf ../packed/sosreport-x.tar.xz -T -)
tar -C site -czf packed/sosreport-y.tar.gz second
tar -cf sos-collector.tar packed
for whole in site site/ packed sos-collector.tar; do
	hosts_are $whole "$both"
	expect 1 "$lndtrace" explain --json $whole
	lacks err .
	holds out 'any(.cause == "wrong-nid") and all(.cause != "link-down") and (.[-1].files | length) == 4'
done
(cd site/first && hosts=$("$lndtrace" show --json . 2>/dev/null | jq -r .host | sort -u) &&
	[[ $hosts == client.example.org ]]) || fail "the current folder was not read as its host"

# A plain folder: what is no evidence is passed over, and so is the command's own output.
mkdir -p loose/{a,b,.git}
cp "$logs/wrong-net.node-a.dmesg" loose/a/dmesg
gzip <"$logs/wrong-net.node-b.dmesg" >loose/b/dmesg.gz
cp "$logs/link-down.node-a.dmesg" loose/.git/old
echo cn1 >loose/a/hostname
echo 'Dear all, Lustre is slow' >loose/README
head -c 2000000 /dev/zero | tr '\0' '\1' >loose/core
mkfifo loose/pipe
ln -s .. loose/a/loop
hosts_are loose '["cn1", "loose/b/dmesg.gz"]'
"$lndtrace" explain --json loose >loose/report 2>err || true
lacks err .
holds loose/report '.[-1].files | map(.file) == ["loose/a/dmesg", "loose/b/dmesg.gz"]'
rm loose/report

# LNet's first line may come late, and damage is told even where no such line came before it.
{ seq -f '[1.0] usb: line %g' 300000 && cat "$logs/wrong-net.node-b.dmesg"; } >loose/late
seq -f '[1.0] usb: line %g' 3000 | gzip | head -c -20 >loose/cut.gz
expect 2 "$lndtrace" explain --json loose
has err 'cut.gz: its gzip data is cut short'
holds out '.[-1].files | any(.file == "loose/late" and .relevant > 0)'

mkdir nothing
cp loose/README nothing
for command in explain show; do
	expect 2 "$lndtrace" $command nothing
	has err 'nothing holds no line from LNet'
done

mkdir -p future/oss1
echo '{"format":"lndtrace-bundle","version":2,"host":"oss1"}' >future/oss1/host.json
cp loose/a/dmesg future/oss1/kernel.log
expect 2 "$lndtrace" explain future
has err 'bundle of version 2.*upgrade it'

# The limit on unpacking: by a member's header, and by counting.
truncate -s 1T huge
tar -cSf sparse.tar huge
truncate -s 300M huge
tar -c huge | zstd -q >zeros.tar.zst
for archive in sparse.tar zeros.tar.zst -; do
	expect 2 "$lndtrace" explain $archive <zeros.tar.zst
	has err 'unpacks past the limit, which is 256 MiB or 500 times its size'
done
cp loose/a/dmesg 0.tar
for level in 1 2 3 4 5; do
	tar -cf $level.tar $((level - 1)).tar
done
expect 0 "$lndtrace" show 4.tar
expect 2 "$lndtrace" show 5.tar
has err 'limit of 3 archives'
