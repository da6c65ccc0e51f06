// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/layout.h"

#include "loader/system/rdma.h"
#include "loader/system/sysfs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_BTF_FILE (1ULL << 30)
#define DEEPEST_NAMELESS 2
#define SAMPLE_TRIES	 3

#define USUAL_OFFSET(name, type, member, offset) .name = (offset),

struct kernel_layout layout_usual(void)
{
	return (struct kernel_layout){ KERNEL_FIELDS(USUAL_OFFSET) };
}

#define NO_OFFSET(name, ...) .name = OFFSET_UNKNOWN,

struct kernel_layout layout_unknown(void)
{
	return (struct kernel_layout){ KERNEL_FIELDS(NO_OFFSET) };
}

/* Step from *@type to its member named by the first @len bytes of @name. Returns its offset. */
static int32_t enter_member(const struct btf *btf, int32_t *type, const char *name, size_t len,
			    int depth)
{
	const struct btf_type *parent = *type > 0 ? btf__type_by_id(btf, *type) : NULL;

	if (!parent || !btf_is_composite(parent))
		return OFFSET_UNKNOWN;
	for (uint32_t i = 0; i < btf_vlen(parent); i++) {
		const struct btf_member *member = btf_members(parent) + i;
		const char *found = btf__name_by_offset(btf, member->name_off);
		int32_t inner = btf__resolve_type(btf, member->type), within = OFFSET_UNKNOWN;

		/* The members of a nameless union or struct are its parent's. */
		if (!member->name_off && depth < DEEPEST_NAMELESS)
			within = enter_member(btf, &inner, name, len, depth + 1);
		else if (found && strlen(found) == len && !memcmp(found, name, len))
			within = 0;
		if (within != OFFSET_UNKNOWN) {
			*type = inner;
			return within +
			       (int32_t)(btf_member_bit_offset(parent, i) / 8 % UINT16_MAX);
		}
	}
	return OFFSET_UNKNOWN;
}

/* Set *@out to the offset of a member. Returns its type, or 0 if there is none. */
static int32_t take_offset(const struct btf *btf, const char *name, const char *path, int32_t *out)
{
	int32_t type = btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT);
	int32_t offset = 0;

	while (*path) {
		size_t len = strcspn(path, ".");
		int32_t step = enter_member(btf, &type, path, len, 0);

		if (step == OFFSET_UNKNOWN)
			return 0;
		offset += step;
		path += len + (path[len] == '.');
	}
	*out = offset;
	return type;
}

int64_t layout_member_size(const struct btf *btf, const char *name, const char *path)
{
	int32_t offset, type = take_offset(btf, name, path, &offset);

	return type > 0 ? btf__resolve_size(btf, type) : -ENOENT;
}

#define TAKE_OFFSET(name, type, member, usual) \
	found += take_offset(btf, #type, #member, &layout->name) != 0;

size_t layout_from_btf(struct kernel_layout *layout, const struct btf *btf)
{
	size_t found = 0;

	KERNEL_FIELDS(TAKE_OFFSET)
	return found;
}

int layout_from_file(struct kernel_layout *layout, const char *path, struct lnd_error *why)
{
	struct btf *base = NULL;
	struct stat file;
	struct btf *btf;
	size_t found;

	if (stat(path, &file))
		return lnd_fail(why, -EINVAL, "cannot read %s: %s", path, strerror(errno));
	if (!S_ISREG(file.st_mode) || (uint64_t)file.st_size > LARGEST_BTF_FILE)
		return lnd_fail(why, -EINVAL, "%s is no file of at most 1 GiB", path);
	btf = btf__parse(path, NULL);
	if (!btf) {
		base = btf__load_vmlinux_btf();
		btf = base ? btf__parse_split(path, base) : NULL;
	}
	found = btf ? layout_from_btf(layout, btf) : 0;
	btf__free(btf);
	btf__free(base);
	if (found)
		return 0;
	return lnd_fail(
		why, -EINVAL,
		"%s %s; make one from a build with debug information: 'pahole --btf_encode_detached=FILE rdma_cm.ko'",
		path, btf ? "describes no RDMA types" : "holds no BTF for this kernel");
}

int32_t layout_find_name(const uint8_t sample[SAMPLE_BYTES], const char *name)
{
	size_t size = strlen(name) + 1;

	for (size_t at = 0; at + size <= SAMPLE_BYTES; at += sizeof(uint64_t))
		if (!memcmp(sample + at, name, size))
			return (int32_t)at;
	return OFFSET_UNKNOWN;
}

/* Another program may ask for another device's firmware at the same moment. */
static int32_t sample_device(struct shared_state *state, struct sampled_device *device)
{
	int32_t at = OFFSET_UNKNOWN;
	char firmware[64];

	for (int i = 0; i < SAMPLE_TRIES && at == OFFSET_UNKNOWN; i++) {
		state->sample_device = 0;
		sysfs_read(firmware, sizeof(firmware), "/sys/class/infiniband/%s/fw_ver",
			   device->name);
		device->address = state->sample_device;
		if (device->address)
			at = layout_find_name(state->sample, device->name);
	}
	return at;
}

static void sample_ports(const struct rdma_ports *all, struct shared_state *state,
			 struct device_samples *out)
{
	bool agree = true;

	for (size_t i = 0; i < all->count && out->count < SAMPLED_DEVICES; i++) {
		struct sampled_device *device = &out->devices[out->count];
		int32_t at;

		if (i && !strcmp(all->ports[i].device, all->ports[i - 1].device))
			continue;
		memcpy(device->name, all->ports[i].device, sizeof(device->name));
		at = sample_device(state, device);
		if (at == OFFSET_UNKNOWN)
			continue;
		agree = agree && (!out->count || at == out->name_at);
		out->name_at = agree ? at : OFFSET_UNKNOWN;
		out->count++;
	}
}

void layout_sample_devices(struct bpf_program *sampler, struct shared_state *state,
			   struct device_samples *out)
{
	struct bpf_link *link = NULL;
	struct rdma_ports all;

	out->count = 0;
	out->name_at = OFFSET_UNKNOWN;
	if (rdma_ports_read(&all, NULL))
		return;
	if (all.count)
		link = bpf_program__attach_kprobe(sampler, false, "ib_get_device_fw_str");
	if (link)
		sample_ports(&all, state, out);
	bpf_link__destroy(link);
	rdma_ports_free(&all);
}
