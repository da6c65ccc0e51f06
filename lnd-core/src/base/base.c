// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "opts.h"

#include <errno.h>
#include <lnd/transport.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int lnd_fail(struct lnd_error *why, int err, const char *format, ...)
{
	struct lnd_error fresh; /* an argument may be why->text itself */
	va_list args;

	if (!why)
		return err;
	va_start(args, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, args);
	va_end(args);
	*why = fresh;
	return err;
}

const char *lnd_version(void)
{
	return LND_VERSION;
}

void lnd_transport_free(struct lnd_transport *tp)
{
	if (tp)
		tp->ops->destroy(tp);
}

int opts_read(void *out, size_t size, const void *opts, struct lnd_error *why)
{
	size_t theirs = opts ? *(const size_t *)opts : 0;

	memset(out, 0, size);
	if (!opts)
		return 0;
	if (theirs < sizeof(size_t))
		return lnd_fail(why, -EINVAL, "the options' sz is %zu; set it to their sizeof",
				theirs);
	for (size_t i = size; i < theirs; i++)
		if (((const char *)opts)[i])
			return lnd_fail(why, -E2BIG,
					"the options set a field that liblnd %s lacks; upgrade it",
					LND_VERSION);
	memcpy(out, opts, theirs < size ? theirs : size);
	return 0;
}

void opts_write(void *out, const void *info, size_t size)
{
	size_t theirs = *(size_t *)out;

	memset(out, 0, theirs);
	memcpy(out, info, theirs < size ? theirs : size);
	*(size_t *)out = theirs;
}
