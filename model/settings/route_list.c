// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/route_list.h"

#include "model/settings/config.h"
#include "util/array.h"

#include <errno.h>

int route_list_from_config(const struct config *config, struct lnd_route **routes, size_t *count,
			   struct lnd_error *why)
{
	for (size_t i = 0; i < config->route_count; i++) {
		const struct config_route *from = &config->routes[i];
		struct lnd_route *to;

		/* No node of ours could talk to such a gateway. */
		if (!nid_is_o2ib(from->gateway))
			continue;
		if (*count == LND_MAX_ROUTES)
			return lnd_fail(why, -EINVAL, "a node takes at most %d routes",
					LND_MAX_ROUTES);
		to = ARRAY_ADD(*routes, *count);
		if (!to)
			return lnd_fail(why, -ENOMEM, "out of memory");
		*to = (struct lnd_route){ sizeof(*to), from->gateway, from->net,
					  from->hops < 0 ? 0 : from->hops, from->priority };
	}
	return 0;
}

static int check_text(const struct config *config, const char *text, struct lnd_error *why)
{
	static const char example[] =
		"write 'NET [HOPS] GATEWAY[:PRIORITY]...', with ';' between entries and each "
		"gateway on this node's side, as in 'o2ib1 192.0.2.[1-2]@o2ib'";

	if (config->out_of_memory)
		return lnd_fail(why, -ENOMEM, "out of memory");
	/* What follows a note's cause is about the kernel's start. */
	if (config->note_count && config->notes->severity == SEVERITY_ERROR)
		return lnd_fail(why, -EINVAL, "%.*s; %s", (int)strcspn(config->notes->text, ";"),
				config->notes->text, example);
	if (config->note_count)
		return lnd_fail(why, -EINVAL, "%s", config->notes->text);
	if (!config->route_count)
		return lnd_fail(why, -EINVAL, "'%.64s' has no route; %s", text, example);
	for (size_t i = 0; i < config->route_count; i++)
		if (!nid_is_o2ib(config->routes[i].gateway))
			return lnd_fail(
				why, -EINVAL,
				"the gateway %s is not on an o2ib net, the only kind spoken here",
				nid_str(config->routes[i].gateway).text);
	return 0;
}

int route_list_from_text(const char *text, struct lnd_route **routes, size_t *count,
			 struct lnd_error *why)
{
	struct config *config = config_new(RELEASE_NEWEST, false);
	int err;

	if (!config)
		return lnd_fail(why, -ENOMEM, "out of memory");
	config_read_routes(config, text, (struct place){ 0 });
	err = check_text(config, text, why) ?: route_list_from_config(config, routes, count, why);
	config_free(config);
	return err;
}
