// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/transports.h"

#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <lnd/ofi.h>
#include <lnd/verbs.h>
#include <string.h>

/* Cut ":MAJOR.MINOR" off @provider, if it is there. */
static int split_version(char *provider, uint32_t *version, struct lnd_error *why)
{
	char *major_text = strchr(provider, ':');
	char *minor_text;
	uint64_t minor = 0;
	uint64_t major;

	if (!major_text)
		return 0;
	*major_text++ = '\0';
	minor_text = strchr(major_text, '.');
	if (minor_text)
		*minor_text++ = '\0';
	if (parse_number(major_text, 0, UINT16_MAX, &major, NULL) ||
	    (minor_text && parse_number(minor_text, 0, UINT16_MAX, &minor, NULL)))
		return lnd_fail(why, -EINVAL,
				"--provider takes NAME or NAME:MAJOR.MINOR, as in tcp:117.0");
	*version = (uint32_t)(major << 16 | minor);
	return 0;
}

static int open_ofi(const struct transport_choice *choice, struct lnd_transport **tp,
		    struct lnd_error *why)
{
	struct lnd_ofi_opts opts = { .sz = sizeof(opts), .threads = choice->threads };
	char provider[128];
	int err;

	if (choice->provider) {
		snprintf(provider, sizeof(provider), "%s", choice->provider);
		if (split_version(provider, &opts.provider_version, why))
			return -EINVAL;
		opts.provider = provider;
	}
	err = lnd_ofi_new(&opts, tp, why);
	return err == -EPROTONOSUPPORT ? -EINVAL : err;
}

int transport_open(const struct transport_choice *choice, struct lnd_transport **tp,
		   struct lnd_error *why)
{
	const char *name = choice->name ? choice->name : "verbs";
	struct guess guess = { .word = name };

	if (strcmp(name, "ofi") == 0)
		return open_ofi(choice, tp, why);
	if (strcmp(name, "verbs") == 0) {
		if (choice->provider)
			return lnd_fail(why, -EINVAL, "--provider is for libfabric; add --on ofi");
		return lnd_verbs_new(NULL, tp, why);
	}
	guess_offer(&guess, "verbs");
	guess_offer(&guess, "ofi");
	if (guess.best)
		return lnd_fail(why, -EINVAL, "there is no transport '%.64s'; did you mean %s?",
				name, guess.best);
	return lnd_fail(why, -EINVAL, "there is no transport '%.64s' here; use verbs or ofi", name);
}
