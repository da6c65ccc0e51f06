# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# shellcheck shell=bash
# bash completion for lndtrace. Commands, flags and drills are asked of the program itself.

_lndtrace_words() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]}

	if ((COMP_CWORD == 1)); then
		"$program" --help | awk '/^  [a-z]/ { print $1 } END { print "--help --version" }'
	elif [[ $word == -* ]]; then
		"$program" "$command" --help | sed -nE 's/^(  -., |      )(--[a-z0-9-]+).*/\2/p'
	elif [[ $previous == --on ]]; then
		echo sim verbs ofi
	elif [[ $previous == --device || $previous == -d || $command == inject && $COMP_CWORD == 3 ]]; then
		ls /sys/class/infiniband
	elif [[ $command == run && $previous != -o ]]; then
		"$program" run --list | awk '/^[a-z]/ { print $1 }'
	fi
}

_lndtrace() {
	mapfile -t COMPREPLY < <(compgen -W "$(_lndtrace_words "$@" 2>/dev/null)" -- "$2")
}

# Where none of those fits, bash offers file names.
complete -o default -F _lndtrace lndtrace
