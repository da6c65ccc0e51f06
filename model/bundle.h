/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The names in a bundle, which docs/collecting.md describes. */
#ifndef MODEL_BUNDLE_H
#define MODEL_BUNDLE_H

#define BUNDLE_FORMAT  "lndtrace-bundle" /* and the name of its top folder */
#define BUNDLE_VERSION 1
#define BUNDLE_HEADER  "bundle.json"

/* In each host's folder. */
#define BUNDLE_HOST	   "host.json"
#define BUNDLE_KERNEL_LOG  "kernel.log"
#define BUNDLE_SERVICE_LOG "lnet.service.log"
#define BUNDLE_DEBUG_LOG   "debug.log"
#define BUNDLE_STATE	   "state.txt"
#define BUNDLE_RELEASE	   "lctl-version.txt"
#define BUNDLE_LNETCTL	   "lnetctl/"

/* Of what the agent says to `collect`. */
#define BUNDLE_AGENT_VERSION 1
#define BUNDLE_HOST_MAX	     (128U << 20)

#endif
