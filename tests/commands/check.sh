#!/bin/bash
# check: effective settings, lines with no effect, and the predicted handshake.
. tests/lib.sh

data=$PWD/tests/data/lustre-2.17
cd "$tmp"

# checks STATUS FILTER ARGUMENT...: the filter holds of the last line.
checks() {
	expect "$1" "$lndtrace" check --json "${@:3}"
	holds out ".[-1] | $2"
}

notes() {
	holds out "[.[] | select(.severity) | \"\(.line) \(.cause)\"] | join(\", \") == \"$1\""
}

for layout in export backup net-show; do
	checks 0 '.from == "A" and .connects and .queue_depth == 8 and .max_frags == 257 and
		.rejects == ["queue-depth"]' "$data"/queue-depth.node-{a,b}.$layout.yaml
	holds out '.[-2] | .from == "B" and .queue_depth == 8 and .rejects == []'
	notes ''
done

# However it was saved, the result is the clean file's.
same() {
	"${@:2}" <"$1" >variant
	checks 0 ". == $("$lndtrace" check --json "$1" | tail -n 1)" variant
	notes ''
}

echo 'options lnet networks=o2ib1(ib0,ib1) lnet_retry_count=3
options ko2iblnd peer_credits=32 concurrent_sends=64' >clean.conf
for file in "$data/queue-depth.node-a.export.yaml" clean.conf; do
	same "$file" sed 's/$/ \r/; 1s/^/\xef\xbb\xbf/'
	same "$file" iconv -t UTF-16
	same "$file" sed G
	same "$file" head -c -1
	same "$file" sed '1i Settings of the client, 5 January\n[root@a ~]# cat settings'
	same "$file" sed -E 's/(: |=)([^ "]+)$/\1"\2"/; s/true/TRUE/'
done
unexpand -a "$data/queue-depth.node-a.export.yaml" >tabbed.yaml
expect 2 "$lndtrace" check tabbed.yaml
has err 'tabbed.yaml:4: indented with a tab.*indent with spaces'
same clean.conf sed 's/ /\t/g'
same clean.conf sed 's/ / \\\n    /g'

cat >clamps.conf <<'END'
options ko2iblnd peer_credits=300 credits=64 peer_credits_hiw=4 concurrent_sends=500
options ko2iblnd map_on_demand=0
END
checks 0 '.settings | .peer_credits == 64 and .peer_credits_hiw == 32 and
	.concurrent_sends == 128 and .map_on_demand == 1 and .timeout == 50' clamps.conf
has out 'peer_credits_hiw=4 becomes 32'
checks 0 '.max_frags == 256 and .settings.map_on_demand == 0' clamps.conf --lustre 2.12.9
checks 0 '.settings | .timeout == 16 and .lnet_transaction_timeout == 50' clamps.conf --lustre 2.15
checks 0 '.settings | .timeout == 49 and .lnet_transaction_timeout == 150' clamps.conf --lustre 2.16

mkdir modprobe.d
echo 'options ko2iblnd-opa peer_credits=32' >modprobe.d/ko2iblnd.conf
echo 'options ko2iblnd peer_credits=64' >modprobe.d/lustre.conf.rpmsave
echo 'options ko2iblnd peer_credit=16' >modprobe.d/site.conf
checks 0 '.queue_depth == 8' modprobe.d
notes '1 no-effect, null no-effect, 1 unknown-option'
has out 'did you mean peer_credits\?'
checks 0 '.queue_depth == 32' modprobe.d --opa
checks 0 '.offered_depth == 32 and .queue_depth == 8' modprobe.d modprobe.d --opa=A

cat >slips.conf <<'END'
option ko2iblnd peer_credits=16
options lnet peer_credits=16
options ko2ibInd peer_credits=16
options ko2iblnd credits=0100 # was peer_credits=12
peer_credits=16
END
checks 0 '.queue_depth == 12 and .settings.credits == 64' slips.conf
notes '2 unknown-option, 3 no-effect, 4 octal, 4 not-a-comment, 1 no-effect, 5 no-effect'
echo 'options ko2iblnd peer_credits = 16' >spaces.conf
checks 1 '.connects == false and .cause == "startup-failed"' spaces.conf clean.conf
notes '1 bad-value'

cat >old.yaml <<'END'
net:
    - net: o2ib1
      nid: 10.0.0.1@o2ib1
      status: up
      tunables:
          peer_credits: 16
          map_on_demand: 32
          peer_credits_hiw: 12
END
checks 0 '.nids == ["10.0.0.1@o2ib1"] and .queue_depth == 16 and .max_frags == 32' old.yaml --lustre 2.10
has out 'did you mean peercredits_hiw'
checks 0 '.queue_depth == 16 and .settings.lnet_retry_count == 3' clean.conf,old.yaml
checks 0 '.rejects == ["queue-depth", "max-frags"] and .max_frags == 32' clean.conf old.yaml --lustre 2.15,2.10
checks 1 '.cause == "max-frags" and .connects == false' old.yaml clamps.conf --lustre 2.10
checks 0 '.rejects == ["max-frags"] and .max_frags == 256' clean.conf clean.conf --lustre 2.15,2.12

echo 'options lnet networks=o2ib0(ib0)' >other-net.conf
echo 'options ko2iblnd service=988' >port.conf
echo 'options ko2iblnd require_privileged_port=1' >strict.conf
echo 'options ko2iblnd use_privileged_port=0' >loose.conf
checks 1 '.cause == "wrong-nid" and .connects == false and .queue_depth == null' clean.conf other-net.conf
checks 1 '.cause == "no-listener"' clean.conf port.conf
checks 1 '.cause == "privileged-port"' loose.conf strict.conf
holds out '.[-2].connects'

refuses() {
	expect 2 "$lndtrace" check "${@:2}"
	has err "$1"
}

sed 's/16/sixteen/' old.yaml | refuses "standard input:6: peer_credits must be a whole number" -
sed '6{p;s/16/32/}' old.yaml | refuses ":7: 'peer_credits' is given twice" -
refuses 'dmesg:1: this is neither' "$data/stale.node-a.dmesg"
refuses 'not a text file' "$data/stale.pcap"
refuses 'from 2.10 to 2.17' clean.conf --lustre 2.9
refuses 'is empty' /dev/null

# A key with no value costs only that key.
cat >empty.yaml <<'END'
net:
    - net type: o2ib
      local NI(s):
        - nid: 192.0.2.1@o2ib
          status:
          tunables:
              peer_credits:
              credits: 512
        -
route:
END
checks 0 '.queue_depth == 8 and .settings.credits == 512' empty.yaml
notes '7 no-effect'
# It is no evidence either way.
expect 0 "$lndtrace" explain --json empty.yaml
holds out 'length == 1 and (.[0].healthy | not)'
