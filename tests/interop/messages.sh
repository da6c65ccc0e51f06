# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# For the cases that trace messages between two kernels: guest 1 is lst's client, and 2 its server.
. tests/interop/lib.sh
. tests/lab/watch.sh

# A first connection may truly stall, or fail, so they are made before anything is watched.
connect_both_rails() {
	eventually 60 lnetctl discover 192.0.2.2@o2ib >/dev/null
	eventually 60 lnetctl ping --source 198.51.100.1@o2ib1 198.51.100.2@o2ib1 >/dev/null
	lst_begin 192.0.2.1@o2ib 192.0.2.2@o2ib
	lst_add warm 8 4 brw write size=64k
	lst_run warm
}

start_on_two_rails() {
	lnet_start 'o2ib(rail0) o2ib1(rail1)'
	lustre_load lnet_selftest
	lab-barrier started
	on_guest 1 connect_both_rails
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
