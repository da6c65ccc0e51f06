// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/served.h"

#include "util/json.h"
#include "util/units.h"

#include <inttypes.h>

bool served_is_intact(const struct target_totals *totals, const struct lst_totals *lst)
{
	return !totals->corrupt && !totals->duplicated && !(lst && lst->corrupt);
}

void served_print_json(FILE *out, const struct target_totals *totals, const struct lst_totals *lst,
		       const struct lnd_node_info *router)
{
	struct json_object *line = json_object_new_object();

	json_put_number(line, "puts", totals->puts);
	json_put_number(line, "gets", totals->gets);
	json_put_number(line, "bytes", totals->bytes);
	json_put_number(line, "checked", totals->checked);
	json_put_number(line, "duplicated", totals->duplicated);
	json_put_number(line, "corrupt", totals->corrupt);
	if (lst) {
		struct json_object *part = json_put_object(line, "lst");

		json_put_number(part, "sessions", lst->sessions);
		json_put_number(part, "requests", lst->requests);
		json_put_number(part, "read_bytes", lst->read_bytes);
		json_put_number(part, "written_bytes", lst->written_bytes);
		json_put_number(part, "dropped", lst->dropped);
		json_put_number(part, "failed", lst->failed);
		json_put_number(part, "corrupt", lst->corrupt);
	}
	if (router) {
		json_put_number(line, "forwarded", router->forwarded);
		json_put_number(line, "dropped", router->dropped);
	}
	json_print_line(out, line);
}

void served_print(FILE *out, const struct target_totals *totals, const struct lst_totals *lst,
		  const struct lnd_node_info *router)
{
	fprintf(out,
		"served %" PRIu64 " PUTs and %" PRIu64 " GETs, %s in all; %" PRIu64
		" checked, %" PRIu64 " duplicated, %" PRIu64 " corrupt\n",
		totals->puts, totals->gets, size_str(totals->bytes).text, totals->checked,
		totals->duplicated, totals->corrupt);
	if (lst)
		fprintf(out,
			"lst: %" PRIu64 " requests, %s read, %s written; %" PRIu64
			" dropped, %" PRIu64 " failed, %" PRIu64 " corrupt\n",
			lst->requests, size_str(lst->read_bytes).text,
			size_str(lst->written_bytes).text, lst->dropped, lst->failed, lst->corrupt);
	if (router)
		fprintf(out, "forwarded %" PRIu64 " messages, and dropped %" PRIu64 "\n",
			router->forwarded, router->dropped);
}
