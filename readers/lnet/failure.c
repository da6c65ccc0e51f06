// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet/failure.h"

#include "model/nid.h"
#include "util/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Adding a net also fails with "Network is down" if its interface is, while LNet is up. */
static const char *cause_of(const struct lnd_event *ev, const char *descr)
{
	int error = LND_EVENT_HAS(ev, error) ? ev->error : 0;
	bool adds_net = strstr(descr, "add network") ||
			(LND_EVENT_HAS(ev, name) && !strcmp(ev->name, "net add"));

	if (strstr(descr, "stack down") || strstr(descr, "/dev/lnet") ||
	    (!adds_net && (error == ENETDOWN || strstr(descr, "Network is down"))))
		return "lnet-down";
	if (strstr(descr, "failed to ping") || strstr(descr, "failed to discover"))
		return "ping-failed";
	return error == EEXIST || strstr(descr, "File exists") ? "exists" : "refused";
}

void lnetctl_describe_failure(struct lnd_event *ev, const char *descr)
{
	const char *words = strstr(descr, "failed to ");
	char text[NID_CHARS];
	lnd_nid_t peer;

	LND_EVENT_SET_TEXT(ev, cause, cause_of(ev, descr));
	if (!words || sscanf(words, "failed to %*s %63s", text) != 1)
		return;
	text[strlen(text) - (text[strlen(text) - 1] == ':')] = 0;
	if (!nid_parse(text, &peer, NULL))
		LND_EVENT_SET(ev, peer, peer);
}
