/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The fixed parts of the timeline's page. */
#ifndef REPORT_TIMELINE_HTML_ASSETS_H
#define REPORT_TIMELINE_HTML_ASSETS_H

extern const char html_style[];
extern const char html_script[];

#endif
