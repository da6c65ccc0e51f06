# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# Generated settings, and the comparison of what a kernel made of them with what check predicts.
# Both become sorted lines of "SEED FACT".
seeds=208

# The addresses that every guest is given, as "ip -o address" prints them.
addresses='2: rail0    inet 192.0.2.1/24 scope global rail0
3: rail1    inet 198.51.100.1/24 scope global rail1
4: spare0    inet 203.0.113.1/24 scope global spare0'

# generate FOLDER
generate() {
	awk -v folder="$1" -v first=1 -v last=$seeds -f tests/settings/generate.awk
	echo "$addresses" >"$1/addresses"
}

# predictions FOLDER RELEASE
predictions() {
	local seed files status

	for ((seed = 1; seed <= seeds; seed++)); do
		files=$1/$seed/modprobe.d,$1/addresses
		[[ ! -e $1/$seed/lnet.conf ]] || files+=,$1/$seed/lnet.conf
		echo "{\"seed\": $seed}"
		status=0
		"${lndtrace:?}" check --json --lustre "$2" "$files" || status=$?
		((status < 2)) || fail "check refused seed $seed"
	done | jq -nr -f tests/settings/facts.jq | sort -n
}

# agrees FOLDER RELEASE ANSWERS: a seed whose line is "SEED unanswered" is not compared.
agrees() {
	predictions "$1" "$2" |
		awk 'NR == FNR { if ($2 == "unanswered") { out[$1]; print }; next } !($1 in out)' "$3" - |
		sort -n >"$1/predicted"
	diff "$3" "$1/predicted" || fail "Lustre $2 (<) and check (>) differ"
}

# lustre_on_tmpfs: let modprobe find Lustre's modules, with the options in /run/modprobe.d.
lustre_on_tmpfs() {
	local modules
	modules=/run/lustre/lib/modules/$(uname -r)

	mkdir -p "$modules" /run/modprobe.d
	cp "$LAB_SHARED"/modules/*.ko "$modules"
	cp -L "$(command -v lnetctl)" "$LD_LIBRARY_PATH"/liblnetconfig.so.? "$(command -v modprobe)" /run/lustre
	depmod -b /run/lustre 2>/dev/null
	modprobe -a sunrpc rdma_cm
	printf '#!/bin/sh\nexec /run/lustre/modprobe -d /run/lustre -C /run/modprobe.d "$@"\n' >/run/lustre/load
	chmod +x /run/lustre/load
	echo /run/lustre/load >/proc/sys/kernel/modprobe
	export PATH=/run/lustre:$PATH LD_LIBRARY_PATH=/run/lustre
	load libcfs
}

# strip_modules FOLDER: on the host, since an emulator is slow to read their debug sections.
strip_modules() {
	local module

	mkdir -p "$1/modules"
	for module in libcfs lnet ko2iblnd ksocklnd; do
		strip --strip-debug -o "$1/modules/$module.ko" "$(lustre_module $module)"
	done
}

# start_lnet FOLDER: as lnet.service does if lnet.conf has nets, and else as a mount does.
start_lnet() {
	local all=--all yaml=

	echo "$(<"$1/modprobe.d/lustre.conf")" >/run/modprobe.d/lustre.conf
	[[ ! -e $1/lnet.conf ]] || yaml=$'\n'$(<"$1/lnet.conf")
	[[ $yaml != *$'\nnet:'* && $yaml != *$'\nip2nets:'* ]] || all=
	load lnet && lnetctl lnet configure $all || return
	[[ -z $yaml ]] || lnetctl import "$1/lnet.conf" || true
}

stop_lnet() {
	local module loaded=()

	[[ -e /sys/module/lnet ]] || return 0
	lnetctl lnet unconfigure >/dev/null 2>&1 || true
	for module in ko2iblnd ksocklnd lnet; do
		[[ ! -e /sys/module/$module ]] || loaded+=("$module")
	done
	rmmod "${loaded[@]}"
}

lustre_release() {
	sed -n 's/^#define PACKAGE_VERSION "\([0-9.]*\).*/\1/p' "$LUSTRE/config.h"
}
