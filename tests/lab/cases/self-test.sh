#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# doctor --self-test gives yes, no and not known where each is due, names nothing of the site, and
# disturbs nothing.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab

# shellcheck disable=SC2016 # for jq
checks_prelude='def says($answer; $checks): map(select(.check | IN($checks[])))
		| all(.answer == $answer) and (map(.check) | unique | length) == ($checks | length);
	def port($n): where({subject: "adapter\($n)/1"});
	def detail($check): where({check: $check})[0].detail;'

extra=/lib/modules/$(uname -r)/extra
remove_device rxe3
remove_device rxe9
remove_device rxe2
ip link set peer1 down
insmod "$extra/lnet.ko" release=1
insmod "$extra/ib_ipoib.ko"
modprobe lndtrace_inject
echo hold put 20 1 4096 >/sys/module/lnet/parameters/order
eventually 60 port_is rxe1 DOWN

start_watcher beside "$lndtrace" watch --json --exclude 'stall*'
cut -d ' ' -f 1 /proc/modules >"$tmp/modules"
expect 0 "$lndtrace" doctor --self-test --json
stop_watcher beside
cut -d ' ' -f 1 /proc/modules | cmp - "$tmp/modules"
lacks "$tmp/out" 'guest1|192\.0\.2|198\.51|rxe[0-9]|rail[01]'
checks "$tmp/beside" <<<'map(select(.cause != "sq-drained").event) | unique == ["conn-accept", "conn-down", "conn-request", "conn-up"]'
checks "$tmp/out" <<'END'
says("yes"; ["bpf-ring", "bpf-test-run", "device-name", "offsets", "qp-number", "event-port", "message-lists",
	"message-layout", "module-headers", "module-fits", "sysfs", "interface", "error-counters"])

detail("event-port") == "32 bits" and (detail("message-layout") | test("2.15 to 2.17"))

where({check: "hooks"}) | once({subject: "rdma_cm", answer: "yes"}) and once({subject: "ko2iblnd", answer: "not-known"})

port(1) | says("yes"; ["connects", "connection-data", "windows", "sqd", "traced", "ipoib-handler"])
	and (detail("ack-timeout") | test("^transport retry counter exceeded after"))

port(2) | says("not-known"; ["connects", "connection-data", "windows", "sqd", "ack-timeout", "traced", "byte-counter"])

last.yes == count({answer: "yes"}) and last.not_known == count({answer: "not-known"})
END

echo "With no librdmacm, a hook that is gone, and an LNet that is laid out otherwise"
rmmod lnet
insmod "$extra/lnet.ko" release=1 shift=8 shift_from=224
echo hold put 20 1 4096 >/sys/module/lnet/parameters/order
touch "$tmp/librdmacm.so.1"
expect 0 env LD_LIBRARY_PATH="$tmp" LD_PRELOAD=build/tests/libbpf-shim.so LND_HIDE_FUNCTION=rdma_reject \
	"$lndtrace" doctor --self-test --json
checks "$tmp/out" <<'END'
says("no"; ["message-layout"]) and once({check: "hooks", subject: "rdma_cm", answer: "no"})

port(1) | says("not-known"; ["connects", "windows", "traced"]) and (detail("connects") | test("takes libibverbs"))
END
