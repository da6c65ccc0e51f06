// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* modprobe.d files, lnetctl's YAML and clush's output, as far as the paths between their nodes. */
#include "diagnose/check/review.h"
#include "readers/settings/hosts.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void gather(struct hosts *hosts, struct input *in)
{
	struct host_file file = { .role = FILE_SETTINGS };

	if (hosts_load(hosts, in, &file, NULL) || hosts_add_prefixed(hosts, &file, NULL))
		return;
	for (uint64_t key = 0; key < 2; key++)
		host_add_file(hosts_get(hosts, key, "twin", NULL), &file, NULL);
}

static void judge(const struct site *site)
{
	struct prediction verdicts[CONFIG_MAX_NETS];
	struct review review;

	review_site(site, true, &review);
	review_free(&review);
	predict_pair(site, site->groups[0], site->groups[site->group_count - 1], verdicts);
	if (verdicts[0].connects != TRI_TRUE && !verdicts[0].cause)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hosts hosts = hosts_empty();
	struct site site = site_empty();
	struct input *in = NULL;
	struct config *config;

	if (!input_open_memory("sample", data, size, &in, NULL))
		gather(&hosts, in);
	for (size_t i = 0; i < hosts.count && i < 64; i++)
		if (!host_read(hosts.all[i], RELEASE_OLDEST + (int)((size + i) % 8), size & 8,
			       &config, NULL))
			site_add(&site, hosts.all[i]->name, config, NULL);
	if (site.group_count && site_name_groups(&site))
		judge(&site);
	site_free(&site);
	hosts_free(&hosts);
	input_close(in);
	return 0;
}
