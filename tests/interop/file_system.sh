# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # tests/lib.sh sets tmp
# A whole Lustre file system in the lab's guests, with servers that keep it in memory (from 2.17).
export PATH=$LUSTRE/lnet/utils/.libs:$LUSTRE/lustre/utils/.libs:$PATH
export LD_LIBRARY_PATH=$LUSTRE/lnet/utils/lnetconfig/.libs:$LUSTRE/lustre/utils/.libs

# On the host, for a lab whose shared folder is $tmp. Stripped modules load far sooner.
stage_modules() {
	local module path

	mkdir "$tmp/modules"
	while read -r path; do
		module=$(basename "$path" .ko)
		strip --strip-debug -o "$tmp/modules/$module.ko" "$path"
		modinfo -F depends "$path" | tr , ' ' >"$tmp/modules/$module.needs"
	done < <(find "$LUSTRE"/{libcfs,lnet,lustre} -name '*.ko')
}

# load MODULE [OPTION]...
load() {
	local staged=$LAB_SHARED/modules/$1 needed

	[[ ! -e /sys/module/${1//-/_} ]] || return 0
	[[ -e $staged.ko ]] || { modprobe "$1" && return; }
	for needed in $(<"$staged.needs"); do
		load "$needed"
	done
	(($# == 1)) || echo "options $*" >>/etc/modprobe.d/lustre.conf
	insmod "$staged.ko" "${@:2}"
}

load_lustre() {
	local module

	modprobe crc-t10dif
	for module in lustre osc mgc; do
		load $module || return
	done
	mkdir -p /run/scratch
}

mount_lustre() {
	LUSTRE=$LUSTRE/lustre mount.lustre "$@"
}

# start_target MDT|OST MGS_NID INDEX
start_target() {
	local module

	for module in osd_wbcfs mgs mdt mdd lod osp ofd; do
		load $module
	done
	mkdir -p "/run/$1$3"
	OSD_WBC_TGT_TYPE=$1 OSD_WBC_MGS_NID=$2 OSD_WBC_INDEX=$3 OSD_WBC_FSNAME=scratch \
		mount_lustre lustre-wbcfs "/run/$1$3"
}

# start_servers NID: this guest's. Clients then mount NID:/scratch.
start_servers() {
	OSD_WBC_PRIMARY_MDT=1 start_target MDT "$1" 0 && start_target OST "$1" 0
}

# In every guest: two rails, Lustre and ssh, with the servers on guest 2.
start_dual_rail_site() {
	load lnet 'networks="o2ib(rail0),o2ib1(rail1)"'
	load ko2iblnd
	lnetctl lnet configure --all
	load_lustre
	on_guest 2 start_servers 192.0.2.2@o2ib
	ssh_start
}

# in_lab_with_file_system [OPTION]...: as in_lab_with_lustre, with every module ready for load.
in_lab_with_file_system() {
	if [[ -z ${LAB_GUEST:-} ]]; then
		[[ -n $(find "$LUSTRE/lustre" -name osd_wbcfs.ko) ]] || skip "this needs a Lustre with osd_wbcfs"
		stage_modules
		LUSTRE=$(realpath "$LUSTRE") tests/lab/run --kernel "$(lustre_series)" --shared "$tmp" "$@" -- "$0"
		exit
	fi
}
