#!/bin/bash
# explain and check say of a saved `lnetctl net show` what it shows, and no more.
. tests/lib.sh

cd "$tmp"
ni() {
	printf 'net:\n    - net type: o2ib\n      local NI(s):\n        - nid: 192.0.2.1@o2ib\n'
	printf '          status: %s\n' "$1"
	(($# == 1)) || printf '          health stats: {fatal_error: %s, health value: %s}\n' "$2" "$3"
}

ni up 0 1000 >verbose
expect 0 "$lndtrace" explain --json verbose
holds out '.[-1].healthy'

ni up >plain
expect 0 "$lndtrace" explain --json plain
holds out '.[-1].healthy == false'
has err 'lnetctl net show -v 3'

{ ni up 0 1000 && printf '        - nid: 192.0.2@o2ib\n          status: down\n'; } >damaged
expect 0 "$lndtrace" explain --json damaged
holds out '.[-1].healthy == false and .[-1].not_understood == 1'
has err 'line 7'

ni down 0 0 >sick
expect 1 "$lndtrace" explain --json sick
holds out '.[0].cause == "health-lost"'
expect 0 "$lndtrace" check sick
has out 'health was 0'

{ ni down 0 1000 && printf 'routing:\n    - enable: 1\n'; } >router
expect 0 "$lndtrace" explain --json router
holds out '.[0].cause == "net-silent"'
expect 0 "$lndtrace" check router
has out 'pinged this router'
