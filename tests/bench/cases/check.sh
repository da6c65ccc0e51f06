#!/bin/bash
# check on 10,000 nodes, each with its own address: as an archive of their files, and as clush's output.
. tests/bench/lib.sh

# Clients in ten racks with their own routers, and 180 servers. One client in a thousand has drifted.
awk -v top="$tmp/site" -v clush="$tmp/clush" '
	function put(file, text) {
		print text >(top "/" host "/" file)
		close(top "/" host "/" file)
		gsub(/\n/, "\n" host ": ", text)
		print host ": " text >clush
	}
	function node(name, lnet, credits, addresses) {
		host = name
		print top "/" host "/modprobe.d" | "xargs mkdir -p"
		hosts[++count] = host SUBSEP lnet SUBSEP credits SUBSEP addresses
	}
	BEGIN {
		for (i = 0; i < 9800; i++)
			node(sprintf("cn%04d", i), sprintf("networks=o2ib%d(ib0) routes=\"o2ib 10.%d.255.[1-2]@o2ib%d\"",
				rack = 1 + int(i / 980), rack, rack), i % 1000 == 7 ? 16 : 32,
				sprintf("2: ib0    inet 10.%d.%d.%d/16", rack, i / 250, 1 + i % 250))
		for (i = 0; i < 20; i++) {
			node(sprintf("rtr%02d", i), sprintf("networks=o2ib(ib0),o2ib%d(ib1) forwarding=enabled", rack = 1 + int(i / 2)), 32,
				sprintf("2: ib0    inet 10.0.255.%d/16\n3: ib1    inet 10.%d.255.%d/16", i + 1, rack, 1 + i % 2))
			routes = routes sprintf("o2ib%d 10.0.255.%d@o2ib;", rack, i + 1)
		}
		for (i = 0; i < 180; i++)
			node(sprintf("oss%03d", i), "networks=o2ib(ib0) routes=\"" routes "\"", 32, "2: ib0    inet 10.0.0." i + 1 "/16")
		close("xargs mkdir -p")
		for (i = 1; i <= count; i++) {
			split(hosts[i], part, SUBSEP)
			host = part[1]
			put("modprobe.d/lustre.conf", "options lnet " part[2] "\noptions ko2iblnd peer_credits=" part[3])
			put("ip-address", part[4])
		}
	}'
tar -C "$tmp" -czf "$tmp/site.tgz" site

row folder 'check 10,000 nodes, a folder each' s '< 5'
row archive 'the same in an archive' s '< 5'
row clush "the same as clush's output" s '< 5'
row memory 'its peak memory' MiB '< 200'
row lines 'lines in its report' lines '< 100'

for _ in $(rounds); do
	for input in folder:site archive:site.tgz clush:clush; do
		/usr/bin/time -o "$tmp/time" -f '%e %M' "$lndtrace" check "$tmp/${input#*:}" >"$tmp/out"
		has "$tmp/out" '^10000 nodes in 31 groups.* 0 broken, 0 not checked'
		read -r seconds kib <"$tmp/time"
		sample "${input%:*}" lndtrace "$seconds"
		sample memory lndtrace "$(calc "$kib / 1024")"
		sample lines lndtrace "$(wc -l <"$tmp/out")"
	done
done
