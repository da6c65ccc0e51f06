/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The fixed parts of the timeline's page. */
#ifndef LOADER_RECORD_HTML_ASSETS_H
#define LOADER_RECORD_HTML_ASSETS_H

extern const char html_style[];
extern const char html_script[];

#endif
