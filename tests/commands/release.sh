#!/bin/bash
# What has been released keeps working: headers, symbols, the ABI, drills, help and completion.
. tests/lib.sh

for header in lnd-core/include/lnd/*.h; do
	printf '#include <lnd/%s>\nextern int not_empty;\n' "${header##*/}" >"$tmp/${header##*/}.c"
done
flags=(-Wall -Wextra -Werror -fsyntax-only -Ilnd-core/include)
cc -std=c11 -pedantic "${flags[@]}" "$tmp"/*.h.c
c++ -x c++ -std=c++11 "${flags[@]}" "$tmp"/*.h.c

# Both libraries define exactly what the headers declare.
echo '#include <lnd/base.h>' | cat - "$tmp"/*.h.c | cc -E -P -Ilnd-core/include - | tr '\n' ' ' |
	grep -oP 'visibility\("default"\)\)\)[^;(]*?\K\w+(?= ?\()' | sort -u >"$tmp/declared"
has "$tmp/declared" '^lnd_node_new$'
nm -D --defined-only build/liblnd.so.1 | awk '$2 != "A" { print $3 }' >"$tmp/shared"
lacks "$tmp/shared" '^[^@]*$'
sed 's/@.*//' "$tmp/shared" | sort | diff "$tmp/declared" -
nm -g --defined-only build/liblnd.a | awk 'NF == 3 { print $3 }' | sort | diff "$tmp/declared" -
readelf -d build/liblnd.so.1 >"$tmp/dynamic"
has "$tmp/dynamic" 'soname: \[liblnd.so.1\]'

packaging/abi check || fail "liblnd's ABI has changed"

expect 0 "$lndtrace" run tests/data/compat/drill-v1.yaml --json
holds "$tmp/out" '.[-1] | .passed and .sent > 0 and .delivered == .sent'

expect 0 "$lndtrace" --version
has "$tmp/out" "^lndtrace $(packaging/version)$"
expect 2 "$lndtrace" explian
has "$tmp/err" "did you mean 'explain'"
mapfile -t commands < <("$lndtrace" --help | awk '/^  [a-z]/ { print $1 }')
((${#commands[@]} >= 13)) || fail "only these commands are listed: ${commands[*]}"
for command in "${commands[@]}"; do
	expect 0 "$lndtrace" "$command" --help
	sed -n '/^Examples\?:/,$p' "$tmp/out" >"$tmp/example"
	has "$tmp/example" "lndtrace $command\b"
	expect 2 "$lndtrace" "$command" --hlep
	has "$tmp/err" 'did you mean --help'
done

# completes WANTED WORD...
completes() {
	local COMP_WORDS=("$lndtrace" "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY

	_lndtrace "$lndtrace" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	[[ ${COMPREPLY[*]} == "$1" ]] || fail "'${*:2}' completes to '${COMPREPLY[*]}', not '$1'"
}

. packaging/completion.bash
completes explain expl
completes --lustre check --lu
completes --output run --out
completes port-err-failover run port-err-
completes verbs run --on v
