# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# For cases in which a Prometheus on the host, with our rules, watches every guest. Only guest 1
# can be reached from there, so the exporters write text files, which the host serves.
. tests/interop/lib.sh
. tests/monitoring/prometheus.sh

# watch_lab GUESTS [OPTION]...: on the host, start this case again in the lab, and Prometheus.
watch_lab() {
	local port guest targets=()

	[[ -n ${LUSTRE:-} ]] || skip "this needs LUSTRE=DIR, a built Lustre tree"
	command -v prometheus >/dev/null || skip "prometheus is not installed"
	port=$(free_port)
	mkdir "$tmp/shared"
	LUSTRE=$(realpath "$LUSTRE")
	background tests/lab/run --kernel "$(lustre_series)" --shared "$tmp/shared" --guests "$@" -- "$0"
	lab=$!
	background busybox httpd -f -p "127.0.0.1:$port" -h "$tmp/shared"
	for ((guest = 1; guest <= $1; guest++)); do
		eventually 600 guest_has "guest$guest.prom"
		targets+=("127.0.0.1:$port/guest$guest.prom")
	done
	scrape_each_second "${targets[@]}"
}

# export_to_host [FLAG]...: in a guest.
export_to_host() {
	local file=$LAB_SHARED/guest$LAB_GUEST.prom

	background "$lndtrace" export --textfile "$file" --interval 500ms "$@"
	eventually 120 test -e "$file"
}

# host_checks STEP: in every guest, wait while the host does "at STEP".
host_checks() {
	lab-barrier "before-$1"
	touch "$LAB_SHARED/$1"
	until [[ -e $LAB_SHARED/$1.checked ]]; do sleep 0.5; done
}

# Leaves the name of their file in $scrapes.
keep_scrapes() {
	local version

	version=$(sed -n 's/^#define PACKAGE_VERSION "\(.*\)"/\1/p' "$LUSTRE/config.h")
	mkdir -p build/scrapes
	scrapes=build/scrapes/$(basename "$0" .sh)-$version.txt
	save_scrapes >"$scrapes"
}

# at STEP COMMAND...: on the host, run it once the guests have come that far.
at() {
	until guest_has "$1"; do sleep 0.2; done
	("${@:2}") || { keep_scrapes && exit 1; }
	touch "$tmp/shared/$1.checked"
	echo "ok: $1, at $SECONDS s"
}
