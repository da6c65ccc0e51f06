# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# For the cases that trace messages between two kernels: guest 1 is lst's client, and 2 its server.
. tests/interop/lib.sh
. tests/lab/watch.sh

# start_both 'NET(INTERFACE)...'
start_both() {
	lnet_start "$1"
	lustre_load lnet_selftest
	lab-barrier started
}

# watch_messages NAME [OPTION]...: as on RHEL 8, where no module has BTF.
watch_messages() {
	start_watcher "$1" without_module_btf "$lndtrace" watch --json "${@:2}"
	lacks "$tmp/$1.err" 'cannot see (stalls|histograms|credit)'
}

# keep FILE NAME: leave a copy where the host can have it, given --shared.
keep() {
	cp "$1" "$LAB_SHARED/guest$LAB_GUEST-$2"
}
