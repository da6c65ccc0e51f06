#!/bin/bash
# lnetctl's outputs, as people paste them, give the same events as clean files.
. tests/lib.sh

events() {
	expect 0 "$lndtrace" show --json "$1"
	jq -r 'del(.source, .detail, .uptime_ns) | [.[]] | join(" ")' "$tmp/out" | sort
}

sort >"$tmp/wanted" <<'END'
rtr01 host-info router
rtr01 ni-down ib0 192.0.2.1@o2ib snapshot
rtr01 counter waiting 3 now waiting for large buffers of CPT 0
rtr01 counter queued 40 most waiting for large buffers of CPT 0
cn01 timeout 192.0.2.1@o2ib connect
cn01 route-down 192.0.2.1@o2ib snapshot o2ib1
cn01 command-failed 192.0.2.1@o2ib ping-failed ping
cn01 host-info 192.0.2.1@o2ib primary-nid 198.51.100.1@o2ib1
cn01 peer-ni-down 192.0.2.1@o2ib snapshot
cn01 health 192.0.2.1@o2ib recovering 200
cn01 counter 192.0.2.1@o2ib drops 8 drops
cn01 counter 192.0.2.1@o2ib queued 37 most waiting for credits
cn01 counter timeouts local 2200 local_timeout_count
cn02 command-failed lnet-down ENETDOWN net show
END
mail=tests/data/pasted/mail.txt
events "$mail" | diff "$tmp/wanted" - || fail "the mail was misread"
sed -E 's/^(> |    )//; s/ at (o2ib|rtr|cn)/@\1/g' "$mail" | sed '/^show:/,$d' >"$tmp/clean"
events "$tmp/clean" | diff <(grep -v ^cn02 "$tmp/wanted") - || fail "the plain text was misread"

# Evidence names the line of the file.
expect 1 "$lndtrace" explain "$mail"
has "$tmp/out" 'mail.txt:64'

# An output that is not YAML is named by its line, and the rest is kept.
sed '/hop: -1/s/  hop/hop/' "$mail" >"$tmp/broken"
events "$tmp/broken" | grep -q '^cn02 command-failed' || fail "the rest was lost"
has "$tmp/err" 'broken:36'

# pdsh's output is refused with the remedy, and dshbak's names each host.
down=$'net:\n- net type: tcp\n  local NI(s):\n  - nid: 192.0.2.1@tcp\n    status: down'
echo "oss1: ${down//$'\n'/$'\n'oss1: }" >"$tmp/pdsh"
expect 2 "$lndtrace" show "$tmp/pdsh"
has "$tmp/err" dshbak
printf -- '----------------\n%s\n----------------\n%s\n' oss1 "$down" oss2 "${down/.1@/.2@}" >"$tmp/dshbak"
[[ $(events "$tmp/dshbak" | xargs) == 'oss1 ni-down 192.0.2.1@tcp snapshot oss2 ni-down 192.0.2.2@tcp snapshot' ]] ||
	fail "dshbak's hosts were mixed up"

# A file of settings tells nothing of a running node.
printf 'routing:\n    - enable: 1\nroute:\n    - net: o2ib1\n      gateway: 192.0.2.1@o2ib\n' >"$tmp/conf"
[[ -z $(events "$tmp/conf") ]] || fail "settings gave events"
has "$tmp/err" 'lndtrace check'
