#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# collect, from hosts that are namespaces of this machine: by a launcher, and by OpenSSH.
. tests/lib.sh
PATH+=:/usr/sbin:/sbin

unshare -rum true 2>"$tmp/err" || skip "cannot make namespaces: $(<"$tmp/err")"
export logs=$PWD/tests/data/lustre-2.17
cd "$tmp"
mkdir bin
ln -s "$lndtrace" bin/lndtrace
export PATH=$tmp/bin:$PATH

cat >bin/journalctl <<'END'
#!/bin/sh
case "$*" in *--dmesg*)
	sed 's/^\[[^]]*\]/2026-01-05T12:00:00.000000+0000 kernel:/' "$logs/wrong-net.node-$side.dmesg"
	printf 'caf\351\n' ;;
esac
END
cat >bin/on <<'END'
#!/bin/bash
host=$1
shift
export side=b
case $host in
down*) printf '%s\n' "no route to $host" 'Connection closed' >&2 && exit 255 ;;
hung) echo $$ >hung.pid && exec sleep 60 ;;
cut) on oss01 "$@" | head -n 3 && exit ;;
chatty) printf 'Welcome {user}' && on cn1 "$@" | sed 's/^/chatty: /' && exit ;;
endless) exec yes "$(printf '%4000s' '')" ;;
newer) echo '{"agent":2}' && exit ;;
strays) printf '%s\n' '{"agent":1}' '{"file":"../../x","data":""}' '{"done":true}' && exit ;;
nameless) host=localhost ;;
cn*) side=a ;;
esac
exec unshare -rum sh -c 'hostname "$0" && mount -t tmpfs none /run && mount -t tmpfs none /sys &&
	mkdir -p /run/systemd/journal /run/modprobe.d && : >/run/systemd/journal/socket &&
	echo "options lnet networks=o2ib # $0" >/run/modprobe.d/lnet.conf && exec "$@"' "$host" "$@"
END
chmod +x bin/journalctl bin/on

member() {
	tar -xOf "$1" "lndtrace-bundle/$2"
}

has_ended() {
	[[ $(ps -o stat= -p "$1") != [RSD]* ]]
}

hosts_in() {
	tar -tf "$1" | sed -n 's|^lndtrace-bundle/\(.*\)/host.json$|\1|p' | sort | xargs
}

(umask 0 && expect 0 lndtrace collect --hosts 'oss[01-02],cn1' --hosts oss01 --launch on -o site.tgz)
has err '3 whole, 0 in part, 0 did not answer'
[[ $(stat -c %a site.tgz) == 600 ]] || fail "others can read the bundle"
[[ $(hosts_in site.tgz) == 'cn1 oss01 oss02' ]] || fail "it holds $(hosts_in site.tgz)"
gzip -t site.tgz
member site.tgz oss02/run/modprobe.d/lnet.conf | grep -q '# oss02$' || fail "not its own settings"
member site.tgz cn1/kernel.log | cmp - <(side=a journalctl --dmesg) || fail "the log was changed"

# Each host is read as itself.
expect 0 lndtrace collect --hosts cn1,oss01 --launch 'on {host} env' -o site.tgz
expect 1 lndtrace explain --json site.tgz
holds out 'any(.cause == "wrong-nid" and (.host | IN("cn1", "oss01")))'
expect 0 lndtrace show --json site.tgz
holds out 'map(.host) | unique == ["cn1", "oss01"]'

# Hosts that fail are named, at both ends, and the rest are kept.
expect 1 lndtrace collect -w down1,hung,cut,chatty,newer,strays,nameless --launch on --timeout 3s -o some.tar
has err 'down1 did not answer: no route to down1 \| Connection closed$'
has err 'hung did not answer: it did not finish within 3 s'
has err 'cut answered only in part'
has err 'newer did not answer: .*install this version'
has err '3 whole, 1 in part, 3 did not answer'
eventually 10 has_ended "$(<hung.pid)"
tar -tf some.tar >members
lacks members '\.\.'
has members cut/kernel.log
member some.tar nameless/host.json | holds /dev/stdin '.[0].host == "nameless"'
expect 1 lndtrace explain some.tar
has err 'down1 did not answer: no route to down1'
has err 'oss01 answered only in part'

# With no answer at all, the earlier bundle stays.
cp site.tgz before
expect 3 lndtrace collect -w 'down[1-40],endless' --launch on --fanout 7 -o site.tgz
has err 'endless did not answer: it sent more than the limit of 128 MiB'
(($(grep -c 'no route' err) == 40)) || fail "not every host was tried"
expect 3 lndtrace collect -w cn1 --launch on --program /absent/lndtrace -o site.tgz
has err 'name it with --program'
cmp before site.tgz
[[ $(echo site.tgz*) == site.tgz ]] || fail "a draft was left"

# An interruption keeps those that have answered.
rm hung.pid
background lndtrace collect -w cn1,hung,oss01 --fanout 1 --launch on -o stopped.tar 2>stopped.err
eventually 30 test -s hung.pid
kill $!
expect 1 wait $!
has stopped.err 'oss01 did not answer: interrupted'
member stopped.tar cn1/kernel.log >/dev/null

echo precious >notes
tar -czf other.tgz notes
for file in notes other.tgz; do
	expect 2 lndtrace collect -w cn1 --launch on -o $file
	has err 'is not a bundle'
done
lndtrace collect -w cn1 --launch on -o /dev/stdout | expect 0 lndtrace show --json -
holds out 'map(.host) | unique == ["cn1"]'

# shellcheck disable=SC2016 # no shell may expand these
for hosts in 'a;touch' '$(id)' '-oProxyCommand=x' ../up 'n[3-1]' 'n[1' 'n[]' 'n[1-999][1-999]' ','; do
	expect 2 lndtrace collect --hosts="$hosts" --launch 'touch ran; on' -o bad.tar
	has err '--hosts: '
done
expect 2 lndtrace collect -w cn1 --launch 'touch ran; on' --program 'a b' -o bad.tar
[[ ! -e ran && ! -e bad.tar ]] || fail "something was run"
expect 1 lndtrace collect -w 'down[8-10]-[01,3] cn1' --launch on -o range.tar
[[ $(hosts_in range.tar) == 'cn1 down10-01 down10-3 down8-01 down8-3 down9-01 down9-3' ]] ||
	fail "the range gave $(hosts_in range.tar)"

# The default launcher, against an sshd of our own on loopback.
ssh-keygen -qt ed25519 -N '' -f host-key
ssh-keygen -qt ed25519 -N '' -f user-key
port=$((20000 + $$ % 10000))
cat >sshd.conf <<END
ListenAddress 127.0.0.1:$port
HostKey $tmp/host-key
AuthorizedKeysFile $tmp/user-key.pub
PidFile none
StrictModes no
SetEnv PATH=$PATH logs=$logs
ForceCommand on cn7 \$SSH_ORIGINAL_COMMAND
END
cat >ssh.conf <<END
Host shut
	IdentityFile $tmp/host-key
Host open
	IdentityFile $tmp/user-key
Host *
	HostName 127.0.0.1
	Port $port
	IdentitiesOnly yes
	UserKnownHostsFile $tmp/known
END
echo "[127.0.0.1]:$port $(<host-key.pub)" >known
printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$tmp/ssh.conf" >bin/ssh
chmod +x bin/ssh
((EUID)) || mkdir -p /run/sshd
background "$(command -v sshd)" -D -f "$tmp/sshd.conf" -E sshd.log
eventually 30 grep -qs listening sshd.log
expect 1 lndtrace collect --hosts open,shut -o ssh.tar
has err 'shut did not answer: .*Permission denied'
member ssh.tar open/host.json | holds /dev/stdin '.[0] | .host == "cn7" and .failure == null'
