// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/check.h"
#include "report/findings/site.h"
#include "util/json.h"

static void add_difference(void *array, const struct fact *own, const struct fact *usual)
{
	struct json_object *item = json_object_new_object();

	json_put_text(item, "setting", (own ?: usual)->name);
	json_put_text(item, "value", own ? own->value : NULL);
	json_put_text(item, "usual", usual ? usual->value : NULL);
	if (own)
		check_put_place(item, own->place);
	json_object_array_add(array, item);
}

static void print_group(FILE *out, const struct site *site, const struct site_group *group)
{
	const struct site_group *model = site_model_of(site, group);
	struct json_object *line = json_object_new_object();

	json_put_text(line, "group", group->name);
	json_put_number(line, "nodes", group->count);
	if (model) {
		json_put_text(line, "differs_from", model->name);
		site_visit_differences(group, model, add_difference,
				       json_put_array(line, "differences"));
	}
	json_print_line(out, line);
	check_print_node_json(out, group);
}

static void put_way(struct json_object *line, const char *key, const struct way *way)
{
	struct json_object *object = json_put_object(line, key), *hops;

	if (way->state != WAY_NOT_CHECKED)
		json_put_flag(object, "connects", way->state == WAY_WORKS);
	json_put_text(object, "cause", way->cause);
	json_put_flag(object, "assumed", way->is_assumed);
	json_put_text(object, "summary", way->text);
	hops = json_put_array(object, "hops");
	for (size_t i = 0; i < way->hop_count; i++) {
		struct json_object *hop = json_object_new_object();

		json_put_text(hop, "net", config_net_name(way->hops[i].net).text);
		json_put_text(hop, "router",
			      way->hops[i].router ? way->hops[i].router->name : NULL);
		if (way->hops[i].depth)
			json_put_number(hop, "queue_depth", way->hops[i].depth);
		json_object_array_add(hops, hop);
	}
}

static void print_path(FILE *out, const char *from, const char *to, const struct path *path)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "from", from);
	json_put_text(line, "to", to);
	if (path->state != WAY_NOT_CHECKED)
		json_put_flag(line, "connects", path->state == WAY_WORKS);
	json_put_flag(line, "direct", path->there.is_direct);
	json_put_text(line, "cause", path->cause);
	json_put_text(line, "summary",
		      path->there.state == path->state ? path->there.text : path->back.text);
	put_way(line, "there", &path->there);
	put_way(line, "back", &path->back);
	json_print_line(out, line);
}

static const char *name_in(const struct site *site, const struct group_set *set, size_t i)
{
	return i < set->count ? site->groups[set->indexes[i]]->name : NULL;
}

/* Nothing is folded here beyond groups, so that a script finds each by its name. */
void site_print_findings_json(FILE *out, const struct site_report *report)
{
	TABLE_FOR_EACH(struct site_finding, finding, &report->review->findings) {
		for (size_t i = 0; i < (finding->groups.count ?: 1); i++) {
			struct json_object *line = json_object_new_object();

			json_put_text(line, "node", name_in(report->site, &finding->groups, i));
			json_put_text(line, "severity", severity_name(finding->severity));
			json_put_text(line, "cause", finding->cause);
			check_put_place(line, i ? (struct place){ 0 } : finding->place);
			json_put_text(line, "summary", finding->text);
			json_print_line(out, line);
		}
	}
}

void site_print_json(FILE *out, const struct site_report *report)
{
	const struct review *review = report->review;
	const struct site *site = report->site;
	struct json_object *line;

	for (size_t i = 0; i < site->group_count; i++)
		print_group(out, site, site->groups[i]);
	site_print_findings_json(out, report);
	TABLE_FOR_EACH(struct site_path, path, &review->paths)
		for (size_t i = 0; i < path->from.count; i++)
			for (size_t j = 0; j < path->to.count; j++)
				print_path(out, name_in(site, &path->from, i),
					   name_in(site, &path->to, j), &path->path);
	line = json_object_new_object();
	json_put_number(line, "nodes", report->site->node_count);
	json_put_number(line, "unread", report->unread);
	json_put_number(line, "groups", report->site->group_count);
	json_put_number(line, "working", review->path_counts[WAY_WORKS]);
	json_put_number(line, "broken", review->path_counts[WAY_BROKEN]);
	json_put_number(line, "not_checked", review->path_counts[WAY_NOT_CHECKED]);
	json_put_flag(line, "has_errors", review->has_errors);
	json_print_line(out, line);
}
