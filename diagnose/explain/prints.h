/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Fingerprints of lines, by which a line that is in several files counts once. */
#ifndef DIAGNOSE_EXPLAIN_PRINTS_H
#define DIAGNOSE_EXPLAIN_PRINTS_H

#include "model/known.h"
#include "model/origin.h"

/* Millions of them must fit, which util/table's entries are too large for. */
struct prints;

static inline uint64_t print_mix(uint64_t print, uint64_t word)
{
	print = (print ^ word) * 0x9e3779b97f4a7c15ULL;
	return print ^ print >> 29;
}

/* Of the words of a line, whatever a log has put in front of them. */
uint64_t print_of_words(const struct source_event *item);

/* Whether @print is new, which is not known once the set is full. Start with *@set NULL. */
enum tri prints_add(struct prints **set, uint64_t print, bool is_harmless);

#endif
