// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The RDMA hooks as fentry and tracepoint programs, relocated by CO-RE from module BTF. */
#include "bpf/kernel_types.h"
#include "bpf/ring.h"

#include <bpf/bpf_core_read.h>

#define OFFSET_FUNCTION(name, type, member, usual)                 \
	static __always_inline int offset_of_##name(void)          \
	{                                                          \
		return bpf_core_field_offset(struct type, member); \
	}
KERNEL_FIELDS(OFFSET_FUNCTION)

/* Unlike the context, this helper can read an argument of type const void *. */
static __always_inline __u64 argument(void *ctx, __u32 index)
{
	__u64 value = 0;

	bpf_get_func_arg(ctx, index, &value);
	return value;
}

#define TYPED
#define HOOK(function) SEC("fentry/" #function) int lnd_##function(void *ctx)
#define ARG(index)     argument(ctx, index)
#define OFFSET(field)  ((void)state, offset_of_##field())

#include "bpf/cm_hooks.h"

SEC("tp_btf/cm_event_handler")
int lnd_cma_cm_event_handler(void *ctx)
{
	__u64 args[2];

	/* Copied, they are plain numbers, which every verifier treats alike. */
	bpf_probe_read_kernel(args, sizeof(args), ctx);
	return report_cm_event(args[0], args[1]);
}
