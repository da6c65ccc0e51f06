/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "serve" has done. Each @lst is NULL if it was no lst server, and @router if no router. */
#ifndef SERVICE_SERVED_H
#define SERVICE_SERVED_H

#include "service/lst.h"
#include "service/target.h"

#include <stdio.h>

bool served_is_intact(const struct target_totals *totals, const struct lst_totals *lst);
void served_print(FILE *out, const struct target_totals *totals, const struct lst_totals *lst,
		  const struct lnd_node_info *router);
void served_print_json(FILE *out, const struct target_totals *totals, const struct lst_totals *lst,
		       const struct lnd_node_info *router);

#endif
