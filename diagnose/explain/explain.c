// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The life of an explainer, and the order of its steps. */
#include "diagnose/explain/incident.h"

#include <errno.h>
#include <stdlib.h>

struct explainer *explainer_new(const struct question *question)
{
	struct explainer *explainer = calloc(1, sizeof(*explainer));

	if (!explainer)
		return NULL;
	if (question)
		explainer->question = *question;
	nodes_start(explainer);
	sightings_start(explainer);
	return explainer;
}

void explainer_free(struct explainer *explainer)
{
	if (!explainer)
		return;
	nearby_free(explainer->nearby);
	sightings_free(explainer);
	nodes_free(explainer);
	for (size_t i = 0; i < explainer->file_count; i++)
		free(explainer->files[i]);
	free(explainer->files);
	free(explainer->incidents);
	free(explainer->findings);
	free(explainer);
}

int explainer_begin_file(struct explainer *explainer, const char *name)
{
	char **files = reallocarray(explainer->files, explainer->file_count + 1, sizeof(*files));

	if (!files)
		return -ENOMEM;
	explainer->files = files;
	files[explainer->file_count] = strdup(name);
	return files[explainer->file_count++] ? 0 : -ENOMEM;
}

ssize_t explainer_finish(struct explainer *explainer)
{
	if (sightings_gather(explainer) || nodes_identify(explainer))
		return -ENOMEM;
	incidents_sort(explainer);
	if (nearby_index(explainer) || incidents_end(explainer))
		return -ENOMEM;
	causes_find(explainer);
	if (crowds_find(explainer))
		return -ENOMEM;
	question_choose(explainer);
	if (findings_fold(explainer))
		return -ENOMEM;
	findings_weigh(explainer);
	return explainer->finding_count;
}

const struct shortfall *explainer_shortfall(const struct explainer *explainer)
{
	return &explainer->shortfall;
}
