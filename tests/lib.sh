# shellcheck shell=bash
# What shell tests share. They run from the project's root, and get a scratch folder in $tmp.
set -euo pipefail

export lndtrace=${LNDTRACE:-$PWD/build/lndtrace}
tmp=$(mktemp -d)
children=()
trap 'kill "${children[@]}" 2>/dev/null || true; rm -rf "$tmp"' EXIT

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

skip() {
	echo "$*"
	exit 77
}

# expect STATUS COMMAND...: run it, keeping its output in $tmp/out and $tmp/err.
expect() {
	local wanted=$1 status=0

	shift
	"$@" >"$tmp/out" 2>"$tmp/err" || status=$?
	((status == wanted)) ||
		fail "'$*' exited $status, not $wanted"$'\n'"$(tail -n 40 "$tmp/out" "$tmp/err")"
}

# has FILE PATTERN, lacks FILE PATTERN: an extended regular expression.
has() {
	grep -qE -- "$2" "$1" || fail "no '$2' in:"$'\n'"$(tail -n 40 "$1")"
}

lacks() {
	[[ -e $1 ]] || fail "there is no $1"
	! grep -E -- "$2" "$1" || fail "'$2' is in $1"
}

# holds FILE FILTER: a jq filter is true of the array of the file's JSON lines.
holds() {
	jq -es "$2" "$1" >/dev/null || fail "not true: $2"$'\n'"$(tail -n 40 "$1")"
}

# background COMMAND...: start it, leaving its id in $!. It is ended when the test ends.
background() {
	"$@" &
	children+=($!)
}

# eventually SECONDS COMMAND...: retry until it succeeds.
eventually() {
	local deadline=$((SECONDS + $1))

	shift
	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*"
		sleep 0.1
	done
}
