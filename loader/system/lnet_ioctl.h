/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What LNet tells only by ioctl, as the tables of readers/lnet/tables.h. Its structs differ between
 * releases and carry no version, so an answer counts only if it has a shape that is known here.
 */
#ifndef LOADER_SYSTEM_LNET_IOCTL_H
#define LOADER_SYSTEM_LNET_IOCTL_H

#include <lnd/base.h>
#include <stdio.h>

/* @ask does ioctl @number on @request, and returns 0 or -errno. */
struct lnet_device {
	int (*ask)(const struct lnet_device *device, unsigned int number, void *request);
	int fd;
};

/* It keeps LNet's module from unloading, so close it soon. Returns 0 or -errno. */
int lnet_device_open(struct lnet_device *device);
void lnet_device_close(struct lnet_device *device);

/* These return 0; -ENETDOWN if LNet is not configured; -EPROTO for a strange shape; or -errno. */
int lnet_write_ni_counts(const struct lnet_device *device, FILE *out);
int lnet_write_resends(const struct lnet_device *device, FILE *out);

enum ni_setting { NI_PEER_TIMEOUT, NI_PEER_CREDITS, NI_CREDITS, NI_CONNS_PER_PEER, NI_SETTINGS };

/* Give @take the values in force on each o2ib NI, whatever the module's parameters say. */
int lnet_read_ni_settings(const struct lnet_device *device,
			  void (*take)(void *ctx, const uint32_t values[NI_SETTINGS]), void *ctx);

/* For the NIDs that start the lines of @peers, which is debugfs's table. */
int lnet_write_peer_counts(const struct lnet_device *device, const char *peers, FILE *out);

#endif
