/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef TESTS_EVENT_TEXT_H
#define TESTS_EVENT_TEXT_H

#include <lnd/event.h>

/* An event from "reject reason=stale nid=192.0.2.1@o2ib". It lasts until the next call. */
struct lnd_event *event_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
