#!/bin/bash
# A build names what is missing or too old, and the RPM spec and the manual ask for the same.
. tests/lib.sh

mkdir "$tmp/bpf"
echo '#define LIBBPF_MAJOR_VERSION 0' >"$tmp/bpf/libbpf.h"
echo '#error missing' >"$tmp/yaml.h"
touch "$tmp/uthash.h"
CC="cc -I$tmp" CLANG=gcc BPFTOOL=true expect 3 tools/check-requirements
has "$tmp/err" '^  libbpf-devel 1.0 or later: this one is older'
has "$tmp/err" '^  uthash-devel 2.1 or later: this one is older'
has "$tmp/err" '^  libyaml-devel: cc cannot compile <yaml.h>'
has "$tmp/err" '^  clang 14 or later'
has "$tmp/err" '^  bpftool 5.13 or later'
[[ $(grep -c '^  ' "$tmp/err") == 5 ]] || fail "more is said to be lacking: $(<"$tmp/err")"

while read -r package oldest _; do
	if [[ $oldest == - ]]; then
		has packaging/lndtrace.spec "^BuildRequires:.* $package( |$)"
	else
		has packaging/lndtrace.spec "^BuildRequires: +$package >= $oldest$"
		has docs/installing.md "^\| ${package%-devel} \| $oldest \|"
	fi
done < <(grep -v '^#' tools/requirements)

# What `make portable` runs on its result refuses a program that is linked as usual.
expect 1 packaging/portable/check build/lndtrace
has "$tmp/err" 'needs: .*libbpf.so.1.*GLIBC_2\.34'
lacks "$tmp/err" 'libc\.so|GLIBC_2\.(2\.5|17)'

# An upgrade runs the old package's preun, which removes the module, after the new one's post.
expect 0 grep -B1 '^dkms install' packaging/lndtrace.spec
has "$tmp/out" '^%posttrans dkms$'
