#!/bin/bash
# explain on 1 GiB of log: one where LNet has one line in ten, and one where it has them all.
. tests/bench/lib.sh

# lines OTHERS: about 1 MiB of syslog, with OTHERS lines of no interest after each of LNet's.
lines() {
	cat tests/data/lustre-2.17/*.dmesg | awk -v others="$1" '
		{ sample[count++] = $0 }
		END {
			for (n = 0; size < 2 ^ 20; n++) {
				line = sample[n % count]
				gsub(/100\.2@/, "100." n % 250 "@", line)
				stamp = sprintf("Jan  5 12:%02d:%02d oss1 kernel: ", n / 60 % 60, n % 60)
				line = stamp line "\n"
				for (i = 0; i < others; i++)
					line = line stamp "Lustre: 4127:0:(client.c:2295:ptlrpc_expire_one_request()) @@@ Request sent has timed out\n"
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

# run FILE: leave its time in $seconds and $cpu, and its memory in $kib.
run() {
	/usr/bin/time -o "$tmp/time" -f '%e %M %U+%S' "$lndtrace" explain --json "$1" >"$tmp/out" || true
	holds "$tmp/out" '.[-1] | .errors > 0 and .not_understood == 0 and .files[0].error == null'
	read -r seconds kib cpu < <(tail -n 1 "$tmp/time")
}

grep_seconds() {
	/usr/bin/time -o "$tmp/time" -f %e grep -c LNet "$1" >"$tmp/count"
	cat "$tmp/time"
}

row mixed 'explain 1 GiB of syslog, a tenth from LNet' s '< 10'
row dense 'explain 1 GiB of syslog, all from LNet' s '< 10'
row memory 'its peak memory' MiB '< 100'
row linear 'its time, over 8 times that for 128 MiB' ratio '< 1.5'

lines 9 >"$tmp/piece"
grow "$tmp/piece" 1024 >"$tmp/log"
for _ in $(rounds); do
	run "$tmp/log"
	sample mixed lndtrace "$seconds"
	reference mixed 'CPU time' "$(calc "$cpu")"
	reference mixed 'grep -c' "$(grep_seconds "$tmp/log")"
done

lines 0 >"$tmp/piece"
grow "$tmp/piece" 128 >"$tmp/eighth"
grow "$tmp/eighth" 8 >"$tmp/log"
for _ in $(rounds); do
	run "$tmp/eighth"
	eighth=$seconds
	run "$tmp/log"
	sample dense lndtrace "$seconds"
	reference dense 'CPU time' "$(calc "$cpu")"
	reference dense 'grep -c' "$(grep_seconds "$tmp/log")"
	sample memory lndtrace "$(calc "$kib / 1024")"
	sample linear lndtrace "$(calc "$seconds / (8 * $eighth)")"
done
