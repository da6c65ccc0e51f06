// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A site as a page: a column for each net and a row for each group. Arcs at the left join the
 * groups whose path is broken or not checked. Outside text goes through html_write_text().
 */
#include "report/findings/site.h"
#include "report/timeline/chart.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ROWS 200
#define MOST_ARCS 400
#define MOST_NETS 64

enum { ARCS_WIDTH = 130, BOX_WIDTH = 270, COLUMN = 90, ROW = 56, TOP = 70, LABEL_CHARS = 30 };

static const char style[] =
	":root{color-scheme:light dark;--bad:#d1242f;--unsure:#b07c00;--net:#2f7bd9;--line:#8886}"
	"body{font:15px/1.45 system-ui,sans-serif;margin:2em auto;padding:0 1em;max-width:72em}"
	"pre{white-space:pre-wrap;margin:.4em 0;padding:.3em .7em;border-left:4px solid var(--line)}"
	"pre.broken{border-color:var(--bad)}pre.unsure{border-color:var(--unsure)}"
	"figure{margin:0;overflow-x:auto}figcaption{opacity:.75;font-size:13px}"
	"text{fill:currentColor;font-size:14px}.small{font-size:12px;opacity:.75}"
	".net{stroke:var(--net);stroke-width:4}.name{text-anchor:middle;font-weight:600}"
	".link{stroke:currentColor;stroke-width:1.5}.far{stroke-dasharray:2 5;opacity:.6}"
	"rect{fill:#8881;stroke:var(--line)}rect.router{fill:#2f7bd922;stroke:var(--net);stroke-width:2}"
	"circle{fill:var(--net)}circle.route{fill:Canvas;stroke:var(--net);stroke-width:2}"
	"path{fill:none;stroke-width:2.5}path.unsure{stroke:var(--unsure);stroke-dasharray:6 4}"
	"path.broken,rect.broken,circle.broken{stroke:var(--bad);stroke-width:2.5}"
	"circle.broken{fill:var(--bad)}";

static const char *const state_classes[] = { "works", "unsure", "broken" };

struct drawing {
	FILE *out;
	const struct site *site;
	size_t rows, net_count;
	uint32_t nets[MOST_NETS];
};

static size_t y_of(size_t row)
{
	return TOP + row * ROW;
}

/* A net that does not fit shares the last column. */
static size_t x_of(struct drawing *d, uint32_t net)
{
	size_t column = 0;

	while (column < d->net_count && d->nets[column] != net)
		column++;
	if (column == d->net_count && column < MOST_NETS)
		d->nets[d->net_count++] = net;
	return ARCS_WIDTH + BOX_WIDTH + COLUMN * (column < MOST_NETS ? column + 1 : column) - 20;
}

static void draw_route(struct drawing *d, const struct site_group *group, uint32_t net)
{
	const struct config *config = group->config;
	char *gateways = config_fold_gateways(config, net);
	size_t x = x_of(d, net), y = y_of(group->index);
	bool is_broken = true;

	for (size_t i = 0; is_broken && i < config->route_count; i++) {
		struct way way;

		if (config->routes[i].net != net)
			continue;
		way_of_route(d->site, group, &config->routes[i], &way);
		is_broken = way.state == WAY_BROKEN;
	}
	fprintf(d->out, "<path class=\"link far\" d=\"M%d %zuH%zu\"/>", ARCS_WIDTH + BOX_WIDTH,
		y + 12, x);
	fprintf(d->out, "<circle class=\"route%s\" cx=\"%zu\" cy=\"%zu\" r=\"6\"><title>through ",
		is_broken ? " broken" : "", x, y + 12);
	html_write_text(d->out, gateways ?: "");
	fputs("</title></circle>\n", d->out);
	free(gateways);
}

static void draw_group(struct drawing *d, const struct site_group *group)
{
	const struct config *config = group->config;
	bool routes = config->forwards == TRI_TRUE;
	size_t y = y_of(group->index);
	char label[LABEL_CHARS + 1];

	fprintf(d->out, "<g><title>");
	html_write_text(d->out, group->name);
	fprintf(d->out,
		"</title><rect class=\"%s%s\" x=\"%d\" y=\"%zu\" width=\"%d\" height=\"44\" rx=\"6\"/>"
		"<text x=\"%d\" y=\"%zu\">",
		routes ? "router" : "", settings_fail(config) ? " broken" : "", ARCS_WIDTH, y - 22,
		BOX_WIDTH, ARCS_WIDTH + 10, y - 3);
	snprintf(label, sizeof(label), "%s", group->name);
	html_write_text(d->out, label);
	fprintf(d->out, "%s</text><text class=\"small\" x=\"%d\" y=\"%zu\">%zu %s%s%s</text></g>\n",
		strlen(group->name) > LABEL_CHARS ? "&hellip;" : "", ARCS_WIDTH + 10, y + 14,
		group->count, routes ? "router" : "node", group->count == 1 ? "" : "s",
		config->will_not_start ? ", will not start" : "");
	for (size_t i = 0; i < config->net_count; i++)
		fprintf(d->out,
			"<path class=\"link\" d=\"M%d %zuH%zu\"/><circle cx=\"%zu\" cy=\"%zu\" r=\"7\"/>\n",
			ARCS_WIDTH + BOX_WIDTH, y - 6, x_of(d, config->nets[i].id),
			x_of(d, config->nets[i].id), y - 6);
	for (size_t i = 0; i < config->route_count; i++)
		if (config_route_is_first(config, &config->routes[i]))
			draw_route(d, group, config->routes[i].net);
}

static void draw_arcs(const struct drawing *d, const struct site_path *path, size_t *budget)
{
	for (size_t i = 0; i < path->from.count * path->to.count && *budget; i++) {
		size_t a = path->from.indexes[i / path->to.count],
		       b = path->to.indexes[i % path->to.count];
		size_t span = a > b ? a - b : b - a, bulge = 40 + (span < 8 ? span : 8) * 15;

		if (a >= d->rows || b >= d->rows)
			continue;
		--*budget;
		fprintf(d->out, "<path class=\"%s\" d=\"M%d %zuC%d %zu %d %zu %d %zu\"><title>",
			state_classes[path->path.state], ARCS_WIDTH, y_of(a) - 4,
			ARCS_WIDTH - (int)bulge, y_of(a) - 12, ARCS_WIDTH - (int)bulge,
			y_of(b) + 12, ARCS_WIDTH, y_of(b) + 4);
		html_write_text(d->out, path->path.there.state == path->path.state ?
						path->path.there.text :
						path->path.back.text);
		fputs("</title></path>\n", d->out);
	}
}

static void draw(FILE *out, const struct site_report *report)
{
	const struct site *site = report->site;
	struct drawing d = {
		out, site, site->group_count < MOST_ROWS ? site->group_count : MOST_ROWS, 0, { 0 }
	};
	size_t budget = MOST_ARCS, height = y_of(d.rows) - 20;

	for (size_t i = 0; i < d.rows; i++) {
		const struct config *config = site->groups[i]->config;

		for (size_t j = 0; j < config->net_count; j++)
			x_of(&d, config->nets[j].id);
		for (size_t j = 0; j < config->route_count; j++)
			x_of(&d, config->routes[j].net);
	}
	fprintf(out,
		"<figure><svg role=\"img\" aria-label=\"Nets and groups\" width=\"%zu\" height=\"%zu\">\n",
		ARCS_WIDTH + BOX_WIDTH + COLUMN * d.net_count + 30, height);
	for (size_t i = 0; i < d.net_count; i++)
		fprintf(out,
			"<text class=\"name\" x=\"%zu\" y=\"22\">%s</text><path class=\"net\" d=\"M%zu 32V%zu\"/>\n",
			x_of(&d, d.nets[i]),
			d.nets[i] ? config_net_name(d.nets[i]).text : "not named",
			x_of(&d, d.nets[i]), height);
	for (size_t i = 0; i < d.rows; i++)
		draw_group(&d, site->groups[i]);
	for (int state = WAY_BROKEN; state > WAY_WORKS; state--)
		TABLE_FOR_EACH(struct site_path, path, &report->review->paths)
			if ((int)path->path.state == state)
				draw_arcs(&d, path, &budget);
	fprintf(out,
		"</svg><figcaption>A dot puts a group on a net. A ring is its route to one, and is red if dead. "
		"A red arc is a broken path, and a dashed one was not checked.%s</figcaption></figure>\n",
		d.rows < site->group_count || !budget ?
			" Not all fits the drawing; the lists are whole." :
			"");
}

/* What the terminal would get, as a block. */
struct block {
	FILE *text;
	char *data;
	size_t len;
};

static bool block_open(struct block *block)
{
	*block = (struct block){ 0 };
	block->text = open_memstream(&block->data, &block->len);
	return block->text;
}

static bool block_close(struct block *block, FILE *out, const char *class)
{
	bool ok = !fclose(block->text);
	char *rest = block->data, *line;

	fprintf(out, "<pre class=\"%s\">", class);
	while (ok && (line = strsep(&rest, "\n"))) {
		if (!*line || !strcmp(line, "Findings"))
			continue;
		html_write_text(out, line);
		fputc('\n', out);
	}
	fputs("</pre>\n", out);
	free(block->data);
	return ok;
}

static bool write_paths(FILE *out, const struct site_report *report)
{
	struct block block;

	fputs(report->review->paths.count ? "<h2>Paths</h2>\n" : "", out);
	for (int state = WAY_BROKEN; state >= WAY_WORKS; state--) {
		TABLE_FOR_EACH(struct site_path, path, &report->review->paths) {
			bool ok;

			if ((int)path->path.state != state)
				continue;
			if (!block_open(&block))
				return false;
			ok = site_print_path(block.text, report, path);
			if (!block_close(&block, out, state_classes[state]) || !ok)
				return false;
		}
	}
	return true;
}

static bool write_findings(FILE *out, const struct site_report *report)
{
	struct block block;
	bool ok;

	if (!report->review->findings.count)
		return true;
	if (!block_open(&block))
		return false;
	fputs("<h2>Findings</h2>\n", out);
	ok = site_print_findings(block.text, report);
	return block_close(&block, out, "") && ok;
}

bool site_write_html(FILE *out, const struct site_report *report)
{
	struct site_report whole = *report;
	struct block block;
	bool ok;

	whole.all = true;
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
		"<meta name=\"viewport\" content=\"width=device-width\"><title>LNet settings</title>"
		"<style>%s</style>\n<h1>LNet settings</h1>\n<p>",
		style);
	site_print_verdict(out, report);
	fputs("</p>\n", out);
	draw(out, report);
	ok = write_paths(out, &whole) && write_findings(out, &whole);
	fputs("<h2>Groups</h2>\n", out);
	for (size_t i = 0; ok && i < report->site->group_count; i++) {
		const struct site_group *group = report->site->groups[i];

		if (!block_open(&block))
			return false;
		site_print_group(block.text, &whole, group);
		ok = block_close(&block, out, settings_fail(group->config) ? "broken" : "");
	}
	fputs("</html>\n", out);
	return ok;
}
