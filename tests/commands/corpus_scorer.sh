#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The corpus's scorer fails each kind of wrong answer, given an explain that says what we choose.
. tests/lib.sh

mkdir "$tmp/case"
touch "$tmp/case"/{bundle.tar,guest1.dmesg}
cat >"$tmp/explain" <<END
#!/bin/sh
case \$3 in *.dmesg) cat "$tmp/dmesg" ;; *) cat "$tmp/bundle" ;; esac
END
chmod +x "$tmp/explain"

# scores STATUS CAUSED FROM_BUNDLE FROM_DMESG
scores() {
	echo "{\"caused\": [$2]}" >"$tmp/case/label.json"
	echo "$3" >"$tmp/bundle"
	echo "$4" >"$tmp/dmesg"
	LNDTRACE=$tmp/explain expect "$1" tests/corpus/score "$tmp/case"
}

finding() {
	echo "{\"cause\": \"$1\", \"severity\": \"error\", \"summary\": \"\"${2:+, $2}} {\"healthy\": false}"
}

down='{"kind": "link-down", "at": ["guest2"]}' clear='{"healthy": true}'
right=$(finding link-down '"at_fault": "192.0.2.2@o2ib"')
list=$(finding rpc-timeout '"candidates": ["link-down"]')

scores 0 "$down" "$right" "$list"
scores 0 '' "$clear" "$clear"
scores 1 "$down" "$right" "$clear"
has "$tmp/out" 'MISSED 1 false all-clears'
scores 1 '' "$right" "$clear"
has "$tmp/out" 'MISSED 1 false alarms'
for wrong in 192.0.2.1@o2ib 192.0.2.3:4002 guest3 logs/guest1.dmesg elsewhere; do
	scores 1 "$down" "$right" "$(finding link-down "\"at_fault\": \"$wrong\"")"
	has "$tmp/out" 'MISSED 1 wrong nodes'
done
scores 1 "$down" "$list" "$list"
has "$tmp/out" 'MISSED 1 of 1 bundles'
scores 1 "$down"', {"kind": "wrong-net", "at": ["guest1"]}' "$right" "$right"
has "$tmp/out" 'MISSED 1 of 1 bundles'
scores 1 "$down" "$right" "$(finding rpc-timeout '"candidates": ["path-loss"]')"
has "$tmp/out" 'MISSED 1 of 1 sets of dmesg'
