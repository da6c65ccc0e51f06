#!/bin/bash
# How soon explain refuses an archive that unpacks past the limit.
. tests/bench/lib.sh

refusal_seconds() {
	/usr/bin/time -o "$tmp/time" -f %e "$lndtrace" explain "$1" >"$tmp/out" 2>"$tmp/err" || true
	has "$tmp/err" 'unpacks past the limit'
	tail -n 1 "$tmp/time"
}

row named 'refuse a tar.gz that unpacks to 64 GiB' s '< 0.5'
row piped 'the same from a pipe, whose size is not known' s '< 2'

# gzip files can be joined, so 64 MiB is packed only once.
truncate -s 64G "$tmp/log"
{ tar -C "$tmp" -c log || true; } | head -c 512 | gzip >"$tmp/large.tar.gz"
head -c 64M /dev/zero | gzip >"$tmp/piece"
for _ in {1..1024}; do
	cat "$tmp/piece"
done >>"$tmp/large.tar.gz"

for _ in $(rounds); do
	measure named lndtrace refusal_seconds "$tmp/large.tar.gz"
	measure piped lndtrace refusal_seconds - < <(cat "$tmp/large.tar.gz")
done
