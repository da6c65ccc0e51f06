#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The rolling flap, through stand-ins for the launchers, in which a node's name decides its fate.
. tests/lib.sh

mkdir "$tmp/bin"
cat >"$tmp/bin/launcher" <<-'END'
	#!/bin/bash
	case "${0##*/} $*" in
	"nodeset -e "* | "scontrol show hostnames "*) tr , '\n' <<<"${*: -1}" && exit ;;
	"pdsh -R exec "*) tr , '\n' <<<"$7" && exit ;;
	"clush -S "* | "pdsh -S "*) node=$4 && shift 4 ;;
	"srun "*) node=${3#--nodelist=} && shift 3 ;;
	*) exit 99 ;;
	esac
	echo "$node $*" >>"${0%/*}/calls"
	case $node in
	good*) echo 'ok     192.0.2.1@o2ib: went down' ;;
	stuck) echo 'FAILED 192.0.2.1@o2ib: went down after 1 ms, and is still down 10 s after the undo' && exit 1 ;;
	early) echo 'FAILED 192.0.2.1@o2ib: went down after 1 ms, and came back 2 s before the undo' && exit 1 ;;
	deaf) echo 'FAILED 192.0.2.1@o2ib: was never seen down. LNet did not react, or' && exit 1 ;;
	dead) echo 'FAILED 192.0.2.1@o2ib: was down before the fault, and is still down' && exit 1 ;;
	unsure) echo 'not known 192.0.2.1@o2ib: was never seen down, and nothing measured' && exit 1 ;;
	mute) exit 1 ;;
	last-rail) exit 2 ;;
	unreachable) exit 255 ;;
	esac
END
chmod +x "$tmp/bin/launcher"
for tool in clush nodeset pdsh srun scontrol; do
	ln -s launcher "$tmp/bin/$tool"
done
calls=$tmp/bin/calls

# roll STATUS ARGUMENT...
roll() {
	: >"$calls"
	PATH=$tmp/bin:$PATH LNDTRACE=lndtrace expect "$1" inject/scripts/rolling-flap --pause 0 "${@:2}"
}

visited() {
	[[ $(cut -d' ' -f1 "$calls" | xargs) == "$1" ]] || fail "it visited: $(<"$calls")"
}

for via in clush pdsh srun; do
	roll 0 --via $via --yes --for 2s mlx5_0/1 good1,good2 good3
	visited 'good1 good2 good3'
	has "$calls" '^good2 lndtrace inject port-err mlx5_0/1 --for 2s --verify .*--yes$'
	lacks "$calls" --force
	roll 1 --via $via --yes mlx5_0/1 good1 stuck good2 good3
	visited 'good1 stuck'
	has "$tmp/err" 'stuck did not recover. Not touched: good2 good3'
done

for fate in 'early .*come back before the undo' 'deaf .*never seen down' 'dead .*down before the fault' \
	'unsure .*recovery is not known' 'mute failed without a verdict'; do
	roll 1 --yes mlx5_0/1 "${fate%% *}" good1
	has "$tmp/err" "$fate.*Not touched: good1"
	lacks "$tmp/err" 'did not recover'
done

roll 2 --yes mlx5_0/1 last-rail good1
visited last-rail
roll 3 --yes mlx5_0/1 unreachable good1
visited unreachable
roll 3 --yes mlx5_0/1 silent good1
visited silent

roll 2 --dry-run mlx5_0/1 last-rail good1
visited 'last-rail good1'
lacks "$calls" --yes

roll 2 mlx5_0/1 good1
has "$tmp/err" 'no terminal'
roll 2 --yes 'mlx5_0;id' good1
visited ''
roll 2 --yes mlx5_0/1 good1 '-oProxy'
visited ''
