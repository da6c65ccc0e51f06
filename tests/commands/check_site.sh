#!/bin/bash
# check on whole sites: how they are given, how they fold, and who reaches whom.
. tests/lib.sh
. tests/settings/setups.sh

cp -r tests/data/settings/. "$tmp"
cd "$tmp"

# checks STATUS FILTER ARGUMENT...: the filter holds of all the lines.
checks() {
	expect "$1" "$lndtrace" check --json "${@:3}"
	holds out "def way(a; b): .[] | select(.from == a and .to == b);
		def causes: map(select(.severity).cause);
		def groups: map(.group | values); $2"
}

# node FILE LNET_OPTIONS
node() {
	echo "options lnet $2" >"$1.conf"
}

checks 0 '(last.settings | [.peer_credits, .credits, .concurrent_sends, .conns_per_peer]) ==
	[8, 256, 8, 1] and causes[0] == "overridden"' \
	partial-yaml.modprobe.conf,partial-yaml.lnet.conf --lustre 2.15
checks 0 'last.queue_depth == 32' partial-yaml.modprobe.conf,partial-yaml.lnet.conf --lustre 2.16
checks 0 'last.settings.concurrent_sends == 64 and causes == ["no-effect"]' \
	lnd-keys-under-tunables.yaml --lustre 2.15
checks 1 'map(select(.node == "A").net | values) == ["tcp"] and last.connects == false' \
	nets-space.conf plain-o2ib.conf
checks 1 'any(.starts == false)' forwarding-typo.conf
checks 1 'any(.starts == false)' int-option-on.conf
checks 1 'causes == ["gateway-off-net"] and any(.routes == [])' gateway-off-net.conf
checks 0 'last | .connects and .net == "tcp"' tcp-plain.conf tcp-plain.conf
checks 0 'last | .connects and .net == "tcp"' tcp-client.conf tcp-router.conf

node slingshot 'networks=kfi(cxi0)'
checks 0 'last | has("connects") | not' slingshot.conf slingshot.conf
echo 'options kkfilnd traffic_class=fast' >class.conf
checks 1 'any(.starts == false)' slingshot.conf,class.conf
checks 0 'any(.starts)' tcp-plain.conf,class.conf
node far 'networks=o2ib1(ib0) routes="o2ib 10.1.0.1@o2ib1"'
node near 'networks=o2ib(ib0) routes="o2ib1 10.0.0.1@o2ib"'
checks 0 'last | .cause == "routed" and (has("connects") | not)' near.conf far.conf
checks 1 'last.cause == "no-route-back"' plain-o2ib.conf far.conf
checks 1 'last.connects == false' gateway-off-net.conf far.conf

# Sites.
checks 1 '(way("cn001"; "oss01") | .cause == "not-forwarding" and .there.assumed) and
	(causes | contains(["timeouts-disagree", "discovery-disagrees", "unknown-option"]))' site/*
expect 1 "$lndtrace" check site/*
has out 'cn001 cannot reach oss01: rtr01 does not forward'
checks 0 'map(.node | values) | unique == ["A"]' site
sed -i s/disabled/enabled/ site/rtr01.conf
checks 0 'way("cn001"; "oss01") | .connects and .there.hops ==
	[{net: "o2ib2", router: "rtr01", queue_depth: 32}, {net: "o2ib", queue_depth: 32}]' site/*
checks 0 'way("near"; "far") | .cause == "gateway-not-given" and (has("connects") | not)' \
	near.conf far.conf slingshot.conf
holds out 'any(.cause == "isolated" and .node == "slingshot")'

checks 0 'groups == ["oss01", "oss02"] and any(.differences[0] ==
	{setting: "peer_credits on o2ib", value: "8", usual: "32", file: "drift.clush.txt", line: 4})' drift.clush.txt
for i in $(seq -w 12); do
	echo "cn$i: options lnet networks=o2ib(ib0)"
done | sed '7s/$/ lnet_retry_count=1/' >many
checks 0 'groups == ["cn[01-06,08-12]", "cn07"] and last.nodes == 12' many
printf '%s\n' ---------------- 'cn[01-06,08-12] (11)' ---------------- "$(<plain-o2ib.conf)" \
	---------------- cn07 ---------------- "$(<plain-o2ib.conf) lnet_retry_count=1" >blocks
checks 0 'groups == ["cn[01-06,08-12]", "cn07"] and any(.differences[0].line == 8)' blocks
echo 'clush: cn13: exited with exit code 255' >>many
checks 2 'last | .nodes == 12 and .unread == 1' many
has err 'cn13 is not checked'
for host in a b; do
	sed "s/^/$host: /" lnd-keys-under-tunables.yaml
done | checks 1 'groups == ["a,b"] and any(.cause == "duplicate-nid")' -

for setup in "${setups[@]}"; do
	write_setup "$setup" "$setup"
done
checks 0 'causes == ["single-gateway", "single-gateway"] and (way("client"; "server") |
	.there.assumed == false and (.there.hops | map(.queue_depth)) == [16, 8])' one-line
checks 1 'way("client"; "server").cause == "gateway-lacks-net"' lacks-net
checks 1 'way("client"; "server") | .there.connects and .back.cause == "no-route-back"' no-route-back
tar -czf site.tgz plain
checks 0 'groups == ["client", "router", "server"] and last.working == 3' site.tgz
rm ip2nets/*/ip-address
checks 0 'last | .working == 0 and .not_checked == 1' ip2nets

# A second router, by which alone the server answers, and a third net behind that.
cp -r plain/router plain/router2
sed -i 's/\.2\//.9\//' plain/router2/ip-address
echo 'options lnet accept_timeout=6' >plain/router2/modprobe.d/own.conf
sed -i 's/100\.2@/100.9@/' plain/server/modprobe.d/lustre.conf
checks 0 'way("client"; "server").back.hops[0].router == "router2"' plain
echo 'options lnet lnet_drop_asym_route=1' >plain/server/modprobe.d/strict.conf
checks 1 'way("client"; "server").cause == "asymmetric-route"' plain
node r1 'networks=o2ib(ib0),tcp(eth0) forwarding=enabled routes="o2ib1 10.2.0.2@tcp"'
node r2 'networks=tcp(eth0),o2ib1(ib0) forwarding=enabled routes="o2ib 10.2.0.1@tcp"'
checks 0 'way("near"; "far").there.hops | map(.net) == ["o2ib", "tcp", "o2ib1"]' {near,far,r1,r2}.conf

checks 0 'any(.cause == "no-route" and .node == "plain-o2ib")' plain-o2ib.conf tcp-{plain,router}.conf

# A sosreport: its own release and name, /etc before /usr/lib, and nothing else of what it holds.
root=sosreport-mds1-2024-05-01-abcdefg
mkdir -p $root/{etc/modprobe.d,usr/lib/modprobe.d,sys/fs/lustre,sos_commands/{host,networking}}
cp plain-o2ib.conf $root/etc/modprobe.d/lustre.conf
cp forwarding-typo.conf $root/usr/lib/modprobe.d/lustre.conf
echo 'nameserver 192.0.2.53' >$root/etc/resolv.conf
echo 2.15.5 >$root/sys/fs/lustre/version
echo mds1.example.org >$root/sos_commands/host/hostname
printf '%s\n' '4: ib0    inet 10.0.0.7/16 brd 10.0.255.255 scope global ib0\       valid_lft forever' \
	>$root/sos_commands/networking/ip_-o_addr
tar -cJf sos.tar.xz $root
for report in $root sos.tar.xz; do
	checks 0 'causes == [] and (last | .lustre == "2.15" and .nids == ["10.0.0.7@o2ib"])' "$report"
done

# A bundle's router has no version, and its lnet was tuned by hand. One host did not answer.
mkdir -p bundle/rtr{1,2}/{etc/modprobe.d,lnetctl,sys/module/lnet/parameters}
cp plain-o2ib.conf bundle/rtr1/etc/modprobe.d/lustre.conf
echo 900 >bundle/rtr1/sys/module/lnet/parameters/lnet_max_recovery_ping_interval
cp "$OLDPWD/tests/data/lustre-2.17/queue-depth.node-a.net-show.yaml" bundle/rtr1/lnetctl/net-show.yaml
echo '{"addresses": [{"netdev": "ib0", "address": "10.0.0.8"}]}' >bundle/rtr1/host.json
echo '{"failure": "it timed out"}' >bundle/rtr2/host.json
checks 2 'causes == ["running-differs"] and last.unread == 1 and
	any(.lustre == "2.16" and .nids == ["10.0.0.8@o2ib"])' bundle
has err 'rtr2 is not checked.*timed out'

# Beside one node that has the route back, a server without it is at fault, and a client is not.
checks 1 'way("mds1"; "far").cause == "no-route-back"' sos.tar.xz near.conf far.conf
cp plain-o2ib.conf login.conf
cp plain-o2ib.conf near2.conf
checks 0 'any(.node == "login" and .cause == "no-route-back")' login.conf near.conf far.conf
checks 1 'way("near2"; "far").connects == false' near2.conf near.conf far.conf

cp near.conf '<b>.conf'
expect 1 "$lndtrace" check --html '<b>.conf' lacks-net
has out '<path class="broken"'
has out '&#60;b&#62;'
lacks out '<b>'
