/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Where the kprobes find kernel fields: from BTF where there is some, and else by looking. */
#ifndef LOADER_TRACE_LAYOUT_H
#define LOADER_TRACE_LAYOUT_H

#include "bpf/records.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#define SAMPLED_DEVICES 64

/* The offsets that never change; the others are OFFSET_UNKNOWN. */
struct kernel_layout layout_usual(void);

/* Every offset is OFFSET_UNKNOWN. */
struct kernel_layout layout_unknown(void);

/* Take the offset of each field that @btf describes. Returns how many that is. */
size_t layout_from_btf(struct kernel_layout *layout, const struct btf *btf);

/* The bytes of the member at @path, such as "element.port_num", in struct @name; or negative. */
int64_t layout_member_size(const struct btf *btf, const char *name, const char *path);

/* As layout_from_btf(), from a file of raw BTF or ELF, whole or split from this kernel's. Returns 0
 * or -EINVAL.
 */
int layout_from_file(struct kernel_layout *layout, const char *path, struct lnd_error *why);

/* The first aligned place in @sample that holds the string @name, or OFFSET_UNKNOWN. */
int32_t layout_find_name(const uint8_t sample[SAMPLE_BYTES], const char *name);

struct device_samples {
	int32_t name_at; /* OFFSET_UNKNOWN unless there are devices, and all agree */
	size_t count;
	struct sampled_device {
		uint64_t address;
		char name[DEVICE_NAME_CHARS];
	} devices[SAMPLED_DEVICES];
};

/* Look for each device's name, as sysfs has it, in its struct, which @sampler copies to @state. */
void layout_sample_devices(struct bpf_program *sampler, struct shared_state *state,
			   struct device_samples *out);

#endif
