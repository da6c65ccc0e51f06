#!/bin/bash
# check on files that look right, but are not what modprobe, lnetctl or LNet make of them.
. tests/lib.sh

cd "$tmp"

# checks STATUS FILTER ARGUMENT...: the filter holds of all the lines.
checks() {
	expect "$1" "$lndtrace" check --json "${@:3}"
	holds out "def start: map(select(has(\"forwards\")))[0];
		def errors: map(select(.severity == \"error\") | \"\(.line) \(.cause)\"); $2"
}

ib='options lnet networks=o2ib(ib0)'
route='routes="tcp 10.1.0.1@o2ib"'
net='net:
    - net type: o2ib
      local NI(s):
        - interfaces:
              0: ib0'

# own TEXT: the only file of the node "own".
own() {
	mkdir -p own/etc/modprobe.d
	printf '%b\n' "$1" | tee pasted.conf >own/etc/modprobe.d/lustre.conf
}

characters() {
	own 'options lnet networks=\xe2\x80\x9co2ib(ib0)\xe2\x80\x9d'
	for path in own own/etc/modprobe.d{,/lustre.conf}; do
		checks 1 'errors[0] == "1 bad-character" and start.starts == false' "$path"
	done
	has out 'U\+201C, a typographic quote'
	checks 0 'last.netdevs == ["ib0"]' pasted.conf
	for line in "\xef\xbb\xbf$ib" "${ib/ /\\xc2\\xa0}"; do
		own "$line"
		checks 1 'errors == ["1 bad-character"] and last.netdevs == []' own
		has out 'U\+(FEFF|00A0)'
		checks 0 'last.netdevs == ["ib0"]' pasted.conf
	done
	for end in '\r' ' '; do
		own "$ib \\\\$end\n $route"
		checks 1 'errors == ["1 bad-character"] and (start.routes | length) == 0' own
		checks 0 'start.routes | length == 1' pasted.conf
	done
	own "$ib \\\\\n\n $route"
	checks 0 'start.routes | length == 0' own
	iconv -t UTF-16 pasted.conf >own/etc/modprobe.d/lustre.conf
	expect 2 "$lndtrace" check own
	has err 'modprobe cannot read'
	# These do no harm.
	own "\xef\xbb\xbf# \xe2\x80\x9cx\r\noptions\xc2\xa0nvidia a=1\r\n$ib \\\\\n $route\r"
	checks 0 'start.routes | length == 1' own
}

installs() {
	echo "$ib" >ib.conf
	for command in 'ko2iblnd /bin/false' 'lnet /bin/true' 'libcfs /usr/bin/false'; do
		own "$ib\ninstall $command"
		checks 1 'errors == ["2 bad-value"] and start.starts == false' own
	done
	own "$ib\ninstall ksocklnd /bin/false\ninstall ko2iblnd /usr/sbin/ko2iblnd-probe
		install ko2iblnd /bin/false"
	checks 0 'start.starts' own
	own "$ib\ninstall ko2iblnd /bin/true; /opt/load"
	checks 0 '(start | has("starts") | not) and
		(last | .cause == "install-command" and (has("connects") | not))' own ib.conf
}

# imports RELEASE STATUS FILTER YAML
imports() {
	printf '%s\n%b\n' "$net" "$4" >lnet.conf
	checks "$2" "$3" lnet.conf --lustre "$1"
}

numbers() {
	local depth='          tunables:\n              peer_credits:'

	imports 2.15 0 'start.forwards' 'routing:\n    enable: true'
	imports 2.15 0 'start.forwards == false' 'routing:\n    enable: yes'
	imports 2.15 0 'start.forwards' 'routing:\n    enable: 2'
	imports 2.17 0 'start.forwards' 'routing:\n    enable: yes'
	imports 2.17 0 'start.forwards == false' 'routing:\n    enable: 2'
	imports 2.15 0 'last.settings.lnet_peer_discovery_disabled == 1' 'global:\n    discovery: on'
	imports 2.17 1 'errors == ["7 import-fails"]' 'global:\n    discovery: false'
	imports 2.15 0 'last.queue_depth == 8' "$depth 0x20"
	imports 2.17 0 'last.queue_depth == 32' "$depth 0x20"
	imports 2.15 0 'last.queue_depth == 20' "$depth 020"
	imports 2.17 0 'last.queue_depth == 16' "$depth 020"
	# 2.17.0 ignores this key, but not before it has parsed the value.
	imports 2.17 1 'errors[0] == "7 import-fails"' '          lnd tunables:\n              fmr_cache: true'
}

# interface FLAGS
interface() {
	printf '2: ib0: <%s> mtu 2044\n    inet 10.1.0.10/24 scope global ib0\n' "$1"
}

addresses() {
	mkdir -p loose rooted/etc/modprobe.d
	echo "$ib" | tee loose/lustre.conf >rooted/etc/modprobe.d/lustre.conf
	interface BROADCAST,UP | tee loose/ip.txt >rooted/a.txt
	tar -cf rooted.tar rooted
	for path in loose rooted rooted.tar; do
		checks 0 'last.nids == ["10.1.0.10@o2ib"]' "$path"
	done
}

down() {
	echo "$ib" >ib.conf
	echo 'options lnet ip2nets="o2ib(ib0) 10.1.0.*"' >rule.conf
	echo "$net" >lnet.conf
	interface BROADCAST,LOWER_UP >down.txt
	interface NO-CARRIER,BROADCAST,UP >no-link.txt
	for file in ib.conf rule.conf lnet.conf; do
		checks 1 'start.starts == false' "$file,down.txt"
		checks 0 'start.starts' "$file,no-link.txt"
	done
}

net_types() {
	echo 'options lnet networks=efa(eth0)' >efa.conf
	checks 0 'start | has("starts") | not' efa.conf
	checks 1 'start.starts == false' efa.conf --lustre 2.16
	echo "$ib ${route/tcp/efa}" >routed.conf
	checks 0 'start.starts' routed.conf
	checks 1 'start.starts == false' routed.conf --lustre 2.16
	echo "${net/o2ib/kfi}" >lnet.conf
	checks 0 'start.starts' lnet.conf --lustre 2.15
	checks 1 'start.starts == false' lnet.conf --lustre 2.14
}

# partitions_are STATUS LIST LIBCFS_OPTIONS
partitions_are() {
	printf '%s\n' "$ib$2" "options libcfs $3" >cpt.conf
	checks "$1" "start.starts == ($1 == 0)" cpt.conf
}

partitions() {
	partitions_are 1 '[0,5]' 'cpu_npartitions=2 cpu_pattern=""'
	partitions_are 0 '[0,1]' 'cpu_npartitions=2 cpu_pattern=""'
	partitions_are 0 '[0,5]' 'cpu_npartitions=2'
	partitions_are 1 '[0-2]' 'cpu_pattern="0[0-3] 1[4-7]"'
	printf '%s\n' "$net" '          CPT: "[0,2]"' >lnet.conf
	checks 1 'any(.cause == "import-fails")' cpt.conf,lnet.conf
}

release() {
	own "$ib"
	echo 'lctl 2.15.8' >own/lctl-version.txt
	checks 0 'last.lustre == "2.15"' own
	mkdir -p own/sys/fs/lustre
	echo 2.12.9 >own/sys/fs/lustre/version
	checks 0 'last.lustre == "2.12"' own
}

characters
installs
numbers
addresses
down
net_types
partitions
release
