// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Stands in for both libibverbs and libmlx5, with what Soft-RoCE lacks: a way to open a device
 * past ibv_open_device(), and a provider that is told of each real event, as bnxt_re's is.
 */
#include <fcntl.h>
#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <unistd.h>

#undef ibv_query_port

/* The kernel has one event ready. */
struct ibv_context *mlx5dv_open_device(struct ibv_device *device, struct mlx5dv_context_attr *attr)
{
	static struct ibv_context context;
	const enum ibv_event_type real = IBV_EVENT_QP_FATAL;
	int ends[2];

	if (!attr || pipe(ends) || write(ends[1], &real, sizeof(real)) < 0)
		return NULL;
	context = (struct ibv_context){ .device = device, .async_fd = ends[0] };
	return &context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	(void)context;
	device_attr->phys_port_cnt = 1;
	return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	if (read(context->async_fd, &event->event_type, sizeof(event->event_type)) < 0)
		return -1;
	printf("provider %d\n", event->event_type);
	return 0;
}
