// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/site.h"

#include "report/findings/check.h"
#include "report/findings/severity.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

/* Of each part, unless all is asked for. What is worst comes first. */
#define MOST_GROUPS   12
#define MOST_DETAILS  4
#define MOST_FINDINGS 12
#define MOST_PATHS    12
#define NAME_CHARS    56

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void print_name(FILE *out, const struct site_report *report, const char *name, size_t nodes)
{
	char start[NAME_CHARS];

	if (report->all || strlen(name) < NAME_CHARS) {
		text_print(out, name);
		return;
	}
	snprintf(start, sizeof(start), "%.*s", NAME_CHARS - 1, name);
	if (strrchr(start, ','))
		strrchr(start, ',')[1] = 0;
	text_print(out, start);
	fprintf(out, "... (%zu node%s)", nodes, plural(nodes));
}

static bool print_set(FILE *out, const struct site_report *report, const struct group_set *set)
{
	char *name = site_fold(report->site, set);
	size_t nodes = 0;

	for (size_t i = 0; i < set->count; i++)
		nodes += report->site->groups[set->indexes[i]]->count;
	if (!name)
		return false;
	print_name(out, report, name, nodes);
	free(name);
	return true;
}

static void print_rest(FILE *out, size_t count, size_t most, const char *what)
{
	if (count > most)
		fprintf(out, "  ... and %zu more %s%s; --all shows them\n", count - most, what,
			plural(count - most));
}

static size_t limit(const struct site_report *report, size_t most)
{
	return report->all ? SIZE_MAX : most;
}

struct differences {
	FILE *out;
	size_t count, most;
};

static void print_difference(void *context, const struct fact *own, const struct fact *usual)
{
	struct differences *d = context;

	if (d->count++ >= d->most)
		return;
	fprintf(d->out, "    %s: ", (own ?: usual)->name);
	text_print(d->out, own ? own->value : "not set");
	fputs(", not ", d->out);
	text_print(d->out, usual ? usual->value : "unset");
	if (own && own->place.file) {
		fputs(", at ", d->out);
		check_print_place(d->out, own->place);
	}
	fputc('\n', d->out);
}

static void print_nets(FILE *out, const struct config *config)
{
	for (size_t i = 0; i < config->net_count; i++) {
		const struct config_net *net = &config->nets[i];

		fprintf(out, "%s%s", i ? ", " : "; on ",
			net->id ? config_net_name(net->id).text : "a net that no file names");
		for (size_t j = 0; j < net->ni_count && net->nis[j].netdev[0]; j++) {
			fputc(j ? ',' : '(', out);
			text_print(out, net->nis[j].netdev);
		}
		fputs(net->ni_count && net->nis[0].netdev[0] ? ")" : "", out);
	}
	for (size_t i = 0; i < config->route_count; i++)
		if (config_route_is_first(config, &config->routes[i]))
			fprintf(out, "%s%s", i ? ", " : "; routes to ",
				config_net_name(config->routes[i].net).text);
}

static void print_notes(FILE *out, const struct site_report *report, const struct config *config)
{
	size_t count = 0, most = limit(report, MOST_DETAILS);

	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_INFO; severity--)
		for (size_t i = 0; i < config->note_count; i++)
			if ((int)config->notes[i].severity == severity && count++ < most)
				check_print_note(out, &config->notes[i]);
	print_rest(out, count, most, "note");
}

void site_print_group(FILE *out, const struct site_report *report, const struct site_group *group)
{
	const struct site_group *model = site_model_of(report->site, group);
	struct differences differences = { out, 0, limit(report, MOST_DETAILS) };
	const struct config *config = group->config;

	print_name(out, report, group->name, group->count);
	fprintf(out, ": %zu %s%s, Lustre 2.%d", group->count,
		config->forwards == TRI_TRUE ? "router" : "node", plural(group->count),
		config->release);
	print_nets(out, config);
	fputs(config->will_not_start ? "; LNet will not start\n" : "\n", out);
	print_notes(out, report, config);
	if (model) {
		fputs("  differs from ", out);
		print_name(out, report, model->name, model->count);
		fputs(":\n", out);
		site_visit_differences(group, model, print_difference, &differences);
		fputs(differences.count ? "" : "    only in the lines that are noted\n", out);
		print_rest(out, differences.count, differences.most, "difference");
	}
	for (size_t i = 0; report->all && i < config->net_count; i++)
		check_print_net(out, config, &config->nets[i], true);
}

/* Those that fail, then the usual ones, then their variants, each in the order given. */
static void print_groups(FILE *out, const struct site_report *report)
{
	const struct site *site = report->site;
	size_t count = 0, most = limit(report, MOST_GROUPS);
	bool shown[SITE_MAX_GROUPS] = { 0 };

	for (int rank = 0; rank < 3; rank++)
		for (size_t i = 0; i < site->group_count; i++)
			if (!shown[i] && count < most &&
			    (rank == 0 ? settings_fail(site->groups[i]->config) :
					 rank == 2 || !site_model_of(site, site->groups[i])))
				count += shown[i] = true;
	for (size_t i = 0; i < site->group_count; i++)
		if (shown[i])
			site_print_group(out, report, site->groups[i]);
	print_rest(out, site->group_count, most, "group");
}

static void print_way(FILE *out, const char *label, const struct way *way)
{
	fprintf(out, "    %s", label);
	text_print(out, way->text);
	fputc('\n', out);
}

bool site_print_path(FILE *out, const struct site_report *report, const struct site_path *found)
{
	static const char *const verbs[] = { " reaches ", " to ", " cannot reach " };
	const struct path *path = &found->path;
	bool ok;

	fputs(path->state == WAY_NOT_CHECKED ? "  not checked: " : "  ", out);
	if (path->state == WAY_BROKEN)
		severity_print(out, SEVERITY_ERROR);
	ok = print_set(out, report, &found->from);
	fputs(verbs[path->state], out);
	ok &= print_set(out, report, &found->to);
	if (!strcmp(path->there.text, path->back.text)) {
		fputs(path->state == WAY_WORKS ? " directly, on " : ": ", out);
		text_print(out, path->there.text);
		fputc('\n', out);
		return ok;
	}
	fputc('\n', out);
	print_way(out, "there: ", &path->there);
	print_way(out, "back:  ", &path->back);
	return ok;
}

static bool print_paths(FILE *out, const struct site_report *report)
{
	size_t count = 0, most = limit(report, MOST_PATHS);
	bool ok = true;

	fputs(report->review->paths.count ? "\nPaths\n" : "", out);
	/* Routed ones say more than direct ones. */
	for (int rank = 2 * WAY_BROKEN + 1; rank >= 0; rank--)
		TABLE_FOR_EACH(struct site_path, path, &report->review->paths)
			if (2 * (int)path->path.state + !path->path.there.is_direct == rank &&
			    count++ < most)
				ok &= site_print_path(out, report, path);
	print_rest(out, count, most, "path");
	if (report->review->paths_dropped)
		fprintf(out, "  %zu paths beyond the limit of %d are counted, but not listed\n",
			report->review->paths_dropped, REVIEW_MAX_PATHS);
	return ok;
}

static bool print_finding(FILE *out, const struct site_report *report,
			  const struct site_finding *finding)
{
	bool ok = true;

	fputs("  ", out);
	severity_print(out, finding->severity);
	if (finding->groups.count) {
		ok = print_set(out, report, &finding->groups);
		fputs(": ", out);
	}
	text_print(out, finding->text);
	fputc('\n', out);
	return ok;
}

bool site_print_findings(FILE *out, const struct site_report *report)
{
	size_t count = 0, most = limit(report, MOST_FINDINGS);
	bool ok = true;

	fputs(report->review->findings.count ? "\nFindings\n" : "", out);
	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_INFO; severity--)
		TABLE_FOR_EACH(struct site_finding, finding, &report->review->findings)
			if ((int)finding->severity == severity && count++ < most)
				ok &= print_finding(out, report, finding);
	print_rest(out, count, most, "finding");
	return ok;
}

void site_print_verdict(FILE *out, const struct site_report *report)
{
	const struct site *site = report->site;
	const size_t *paths = report->review->path_counts;
	size_t stopped = 0;

	for (size_t i = 0; i < site->group_count; i++)
		stopped += site->groups[i]->config->will_not_start ? site->groups[i]->count : 0;
	fprintf(out, "%zu node%s in %zu group%s", site->node_count, plural(site->node_count),
		site->group_count, plural(site->group_count));
	if (stopped)
		fprintf(out, ", of which %zu will not start", stopped);
	fprintf(out, ". Paths between groups: %zu working, %zu broken, %zu not checked.",
		paths[WAY_WORKS], paths[WAY_BROKEN], paths[WAY_NOT_CHECKED]);
	if (report->unread)
		fprintf(out, " %zu more node%s could not be read.", report->unread,
			plural(report->unread));
	fputc('\n', out);
	if (report->release_guessed)
		fprintf(out,
			"Where no file names the release, 2.%d is taken; for another, give --lustre.\n",
			RELEASE_NEWEST);
}

bool site_print(FILE *out, const struct site_report *report)
{
	bool ok;

	print_groups(out, report);
	ok = print_paths(out, report);
	ok &= site_print_findings(out, report);
	fputc('\n', out);
	site_print_verdict(out, report);
	return ok;
}
