#!/bin/bash
# explain on 1 GiB of log, one where LNet has one line in ten and one where it has them all, and
# on the logs of 10,000 hosts. Its work is on one thread, so it is judged by CPU time.
. tests/bench/lib.sh

# lines OTHERS: about 1 MiB of syslog, with OTHERS of Lustre's RPC timeouts after each of LNet's lines.
lines() {
	cat tests/data/lustre-2.17/*.dmesg | awk -v others="$1" '
		{ sample[count++] = $0 }
		END {
			for (n = 0; size < 2 ^ 20; n++) {
				line = sample[n % count]
				gsub(/100\.2@/, "100." n % 250 "@", line)
				stamp = sprintf("Jan  5 12:%02d:%02d oss1 kernel: ", n / 60 % 60, n % 60)
				line = stamp line "\n"
				for (i = 0; i < others && sample[(n + 1) % count] !~ /Skipped/; i++)
					line = line stamp "Lustre: 4127:0:(client.c:2295:ptlrpc_expire_one_request()) @@@ Request sent has timed out for slow reply: [sent 1704456000/real 1704456000]  req@00000000deadbeef x" n "/t0(0) o4->fs-OST0001-osc-ffff9a@192.0.2." i + 1 "@o2ib:6/4 lens 488/448 e 0 to 1 dl 1704456050 ref 2 fl Rpc:X/0/ffffffff rc 0/-1\n"
				printf "%s", line
				size += length(line)
			}
		}'
}

grow() {
	for _ in $(seq "$2"); do
		cat "$1"
	done
}

# run FILE...: leave its time in $seconds and $cpu, and its memory in $kib.
run() {
	/usr/bin/time -o "$tmp/time" -f '%e %M %U+%S' "$lndtrace" explain --json "$@" >"$tmp/out" || true
	holds "$tmp/out" '.[-1] | .errors > 0 and .not_understood == 0 and .files[0].error == null'
	read -r seconds kib cpu < <(tail -n 1 "$tmp/time")
	cpu=$(calc "$cpu")
}

grep_seconds() {
	/usr/bin/time -o "$tmp/time" -f %e grep -c LNet "$1" >"$tmp/count"
	cat "$tmp/time"
}

row mixed 'explain 1 GiB of syslog, a tenth from LNet' s '< 10'
row dense 'explain 1 GiB of syslog, all from LNet' s '< 10'
row memory 'its peak memory' MiB '< 100'
row linear 'its time, over 8 times that for 128 MiB' ratio '< 1.5'
row distinct 'explain 1 GiB of syslog, all from LNet, over six weeks' s '< 10'
row distinct-memory 'its peak memory' MiB '< 500'
row site 'explain the logs of 10,000 hosts, which all lose one server' s '< 10'
row site-memory 'its peak memory' MiB '< 500'
row site-linear 'its time, over 10 times that for 1,000 hosts' ratio '< 1.5'
row needle 'explain the logs of 10,000 hosts, of which one loses its link' s '< 10'

# site HOSTS CULPRIT SETTING: run on a file for each host, and see that the culprit is named.
site() {
	rm -rf "$tmp/site" && mkdir "$tmp/site"
	awk -v hosts="$1" -v dir="$tmp/site" -v "$3" -f tests/support/site_logs.awk
	run "$tmp/site"/*
	holds "$tmp/out" ".[0].at_fault_host == \"$2\" and .[-1].errors == 1 and .[-1].warnings == 0"
}

for _ in $(rounds); do
	site 1000 oss07 dead=7
	tenth=$cpu
	site 10000 oss07 dead=7
	sample site lndtrace "$cpu"
	sample site-memory lndtrace "$(calc "$kib / 1024")"
	sample site-linear lndtrace "$(calc "$cpu / (10 * $tenth)")"
	site 10000 cn07777 lose=cn07777
	sample needle lndtrace "$cpu"
done

lines 9 >"$tmp/piece"
grow "$tmp/piece" 1024 >"$tmp/log"
for _ in $(rounds); do
	run "$tmp/log"
	sample mixed lndtrace "$cpu"
	reference mixed 'wall time' "$seconds"
	reference mixed 'grep -c' "$(grep_seconds "$tmp/log")"
done

lines 0 >"$tmp/piece"
grow "$tmp/piece" 128 >"$tmp/eighth"
grow "$tmp/eighth" 8 >"$tmp/log"
for _ in $(rounds); do
	run "$tmp/eighth"
	eighth=$cpu
	run "$tmp/log"
	sample dense lndtrace "$cpu"
	reference dense 'wall time' "$seconds"
	reference dense 'grep -c' "$(grep_seconds "$tmp/log")"
	sample memory lndtrace "$(calc "$kib / 1024")"
	sample linear lndtrace "$(calc "$cpu / (8 * $eighth)")"
done

# Those logs repeat one hour, so most of their lines are copies. In this one, none is.
for ((hour = 0; hour < 1024; hour++)); do
	sed "s/^Jan  5 12/$(LC_ALL=C date -ud "2026-01-01 + $hour hours" '+%b %e %H')/" "$tmp/piece"
done >"$tmp/log"
for _ in $(rounds); do
	run "$tmp/log"
	sample distinct lndtrace "$cpu"
	sample distinct-memory lndtrace "$(calc "$kib / 1024")"
done
