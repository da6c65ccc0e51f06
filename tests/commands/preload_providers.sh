#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The preload reaches a device that is opened as UCX opens it, and its provider hears of real
# events but not of faked ones.
. tests/lib.sh

echo 'IBVERBS_1.1 { *; };' >"$tmp/versions"
cc -shared -fPIC -Wl,--version-script="$tmp/versions",-soname,libibverbs.so.1 tests/shims/provider.c \
	-o "$tmp/libibverbs.so.1"
ln -s libibverbs.so.1 "$tmp/libmlx5.so.1"
cc -x c - -x none "$tmp/libibverbs.so.1" -o "$tmp/job" <<'END'
#include <fcntl.h>
#include <infiniband/mlx5dv.h>
#include <stdio.h>

int main(void)
{
	struct ibv_device device = { .name = "mlx5_0" };
	struct ibv_context *context = mlx5dv_open_device(&device, &(struct mlx5dv_context_attr){ 0 });
	struct ibv_async_event event;

	fcntl(context->async_fd, F_SETFL, O_NONBLOCK);
	while (!ibv_get_async_event(context, &event))
		printf("program %d\n", event.event_type);
}
END

qp_fatal=1 lid_change=11
expect 0 env LD_LIBRARY_PATH="$tmp" LD_PRELOAD="$PWD/build/liblnd-preload.so" \
	LND_PRELOAD_FAULT="mlx5_0 unheard 1 $lid_change 0 0 0" "$tmp/job"
diff - "$tmp/out" <<END
program $lid_change
provider $qp_fatal
program $qp_fatal
END
