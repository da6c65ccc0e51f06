#!/bin/bash
# The tool that measures the log reader counts each error and warning once, and nothing else.
. tests/lib.sh

mkdir -p "$tmp/source/lnet/lnet"
cat >"$tmp/source/lnet/lnet/invented.c" <<'END'
void f(void)
{
	CERROR("no route to " /* CERROR("a comment\n"); */
	       "%s, says (\"someone\")\n", libcfs_nidstr(&nid, 1));
	CDEBUG(D_NET, "a trace\n");
	LCONSOLE_INFO("news\n");
	CDEBUG(D_NETERROR, "words that nobody knows: %d\n", rc);
}
END
LNDTRACE=$lndtrace expect 0 tools/log-coverage "$tmp/source"
has "$tmp/out" 'lnet        1 of   2'
LNDTRACE=$lndtrace expect 0 tools/log-coverage --list "$tmp/source"
has "$tmp/out" 'log-message no-route'
has "$tmp/out" 'words that nobody knows: -110'
expect 2 tools/log-coverage "$tmp"
