#!/bin/bash
# Compressed files, archives and charsets give what the plain files give.
. tests/lib.sh

mkdir "$tmp/logs"
cp tests/data/lustre-2.17/link-down.node-{a,b}.dmesg "$tmp/logs"
cd "$tmp"
a=link-down.node-a.dmesg b=link-down.node-b.dmesg

results() {
	"$lndtrace" explain --json "$@"
	"$lndtrace" show --json "$@" 2>/dev/null
}

cp logs/$a log
results log >plain
for pack in gzip xz zstd bzip2 'iconv -t UTF-16' 'iconv -t UTF-32'; do
	$pack <logs/$a >log
	results log | cmp - plain || fail "$pack changed the result"
	head -c -3 log >short
	expect 2 "$lndtrace" explain short
	has err 'short: its .* data is cut short'
done

# Each member is a node of its own, and may itself be compressed.
gzip logs/$b
results logs/$a logs/$b.gz >plain
mv logs members
for pack in 'tar -c' 'tar -cz' 'tar -cJ' 'tar --format=posix --zstd -c' 'zip -q -'; do
	(cd members && $pack $a $b.gz) >logs
	results logs | cmp - plain || fail "$pack changed the result"
done
tar -c members | expect 0 "$lndtrace" explain --json
holds out '.[-1].files | length == 2 and all(.file | startswith("standard input/members/"))'
expect 2 "$lndtrace" check logs
has err 'logs holds no .conf or .yaml file'

# What is no evidence is passed over. What cannot be read is named, and the rest is explained.
echo 'Dear all' >members/README
printf '%s\n' '{\rtf1' >members/log.rtf
tar -C members -cf all.tar README log.rtf $a
expect 2 "$lndtrace" explain --json all.tar
has err 'all.tar/log.rtf is rich text'
lacks err README
holds out '.[-1].files[0].relevant > 0'
tar -C members -c $a | head -c "$(($(stat -c %s members/$a) + 500))" >short.tar || true
expect 2 "$lndtrace" explain --json short.tar
has err 'short.tar: its tar data is cut short'
(($(wc -l <err) == 1)) || fail "told more than once: $(<err)"
holds out '.[-1].files[0].relevant > 0'
expect 2 "$lndtrace" show short.tar
has err 'cut short'
{ tar -C members -cz $a | head -c -8 && printf 12345678; } >damaged.tgz
expect 2 "$lndtrace" explain damaged.tgz
has err 'gzip data is damaged'
zip -qP secret locked.zip members/$a
expect 2 "$lndtrace" explain locked.zip
has err 'locked.zip needs a password; unpack it first'

# A line of a live pipe is shown while the pipe is still open.
line='[1.0] LNet: 1:0:(o2iblnd_cb.c:1:f()) 10.0.0.2@o2ib: ADDR ERROR -110'
for pack in cat gzip; do
	mkfifo $pack.pipe
	background "$lndtrace" show $pack.pipe >$pack.live
	exec 3>$pack.pipe
	$pack <<<"$line" >&3
	eventually 20 grep -q 10.0.0.2@o2ib $pack.live
	exec 3>&-
done

echo "${line// /$'\xa0'}" | cat members/$a - >windows
expect 0 "$lndtrace" explain windows
has err 'not UTF-8.*iconv -f WINDOWS-1252'
printf '# caf\xe9\noptions\xa0ko2iblnd peer_credits=32\n' >windows
expect 2 "$lndtrace" check windows
has err 'windows:2: this line is not UTF-8.*iconv -f WINDOWS-1252'
