// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "mapping.h"

#include "report.h"

static int region_mr(struct lnd_region *region, struct ni *ni, struct lnd_mr **mr,
		     struct lnd_error *why)
{
	struct lnd_mr **kept = &region->mrs[ni->index];
	int err = *kept ? 0 : ni_register(ni, region->addr, region->len, true, kept, why);

	*mr = *kept;
	return err;
}

static void region_leave_ni(struct lnd_region *region, struct ni *ni)
{
	if (region->mrs[ni->index])
		ni_deregister(ni, region->mrs[ni->index]);
	region->mrs[ni->index] = NULL;
}

void regions_leave_ni(struct ni *ni)
{
	list_each(region, &ni->node->regions, struct lnd_region, in_node)
		region_leave_ni(region, ni);
}

int lnd_region_new(struct lnd_node *node, void *addr, size_t len, struct lnd_region **out,
		   struct lnd_error *why)
{
	struct lnd_region *region;
	struct lnd_mr *mr;
	int err = 0;

	if (!addr || !len)
		return lnd_fail(why, -EINVAL, "a region needs an address and at least one byte");
	region = memory_alloc(&node->memory, sizeof(*region));
	if (!region)
		return lnd_fail(why, -ENOMEM, "out of memory for a region");
	*region = (struct lnd_region){ .node = node, .addr = addr, .len = len };
	list_append(&node->regions, &region->in_node);
	for (uint32_t i = 0; !err && i < node->ni_count; i++)
		if (node->nis[i]->phase == NI_OPEN)
			err = region_mr(region, node->nis[i], &mr, why);
	if (err)
		lnd_region_free(region);
	else
		*out = region;
	return err;
}

int lnd_region_free(struct lnd_region *region)
{
	if (!region)
		return 0;
	if (region->users)
		return -EBUSY;
	for (uint32_t i = 0; i < region->node->ni_count; i++)
		region_leave_ni(region, region->node->nis[i]);
	list_unlink(&region->in_node);
	memory_free(&region->node->memory, region, sizeof(*region));
	return 0;
}

static bool region_holds(const struct lnd_region *region, const void *addr, size_t len)
{
	uintptr_t offset = (uintptr_t)addr - (uintptr_t)region->addr;

	return offset <= region->len && len <= region->len - offset;
}

bool buffer_is_valid(const struct lnd_node *node, struct lnd_buffer *buffer)
{
	if (buffer->region && buffer->region->node != node)
		return false;
	if (!buffer->iov)
		return buffer->region ? region_holds(buffer->region, buffer->addr, buffer->len) :
					buffer->addr || !buffer->len;
	if (buffer->iov_count > LND_MAX_IOV)
		return false;
	buffer->len = 0;
	for (const struct iovec *piece = buffer->iov; piece < buffer->iov + buffer->iov_count;
	     piece++)
		if ((!piece->iov_base && piece->iov_len) ||
		    __builtin_add_overflow(buffer->len, piece->iov_len, &buffer->len))
			return false;
	return true;
}

/* The piece that holds the byte at *@offset, which becomes an offset in that piece. */
static const struct iovec *piece_at(const struct iovec *piece, size_t *offset)
{
	for (; *offset >= piece->iov_len; piece++)
		*offset -= piece->iov_len;
	return piece;
}

void buffer_copy_scattered(const struct lnd_buffer *buffer, size_t offset, char *flat, size_t len,
			   bool into_buffer)
{
	const struct iovec *piece = buffer->iov;

	while (len) {
		size_t part;
		char *addr;

		piece = piece_at(piece, &offset);
		addr = (char *)piece->iov_base + offset;
		part = MIN(len, piece->iov_len - offset);
		memcpy(into_buffer ? addr : flat, into_buffer ? flat : addr, part);
		flat += part;
		len -= part;
		offset += part;
	}
}

static char *contiguous(const struct lnd_buffer *buffer, size_t offset, size_t len)
{
	const struct iovec *piece;

	if (!buffer->iov)
		return (char *)buffer->addr + offset;
	piece = piece_at(buffer->iov, &offset);
	return len <= piece->iov_len - offset ? (char *)piece->iov_base + offset : NULL;
}

static COLD int explain_failure(struct ni *ni, int err, const struct lnd_error *why)
{
	struct lnd_event ev;

	if (!ni->told_of_no_memory) {
		event_of_ni(&ev, LND_EV_POOL, ni);
		LND_EVENT_SET_TEXT(&ev, name, "registrations");
		LND_EVENT_SET_TEXT(&ev, cause, "no-memory");
		LND_EVENT_SET(&ev, error, -err);
		LND_EVENT_SET_TEXT(&ev, detail, why->text);
		report(ni->node, &ev);
	}
	ni->told_of_no_memory = true;
	/* Only a bad address is the buffer's own fault; a device that is failing will be left. */
	return err == -EFAULT || err == -EINVAL ? err : -EAGAIN;
}

int mapping_open(struct ni *ni, struct mapping *mapping, const struct lnd_buffer *buffer,
		 uint32_t offset, uint32_t len, bool sink)
{
	struct mapping map = { contiguous(buffer, offset, len), .buffer = buffer, offset, len };
	struct lnd_error why;
	int err;

	why.text[0] = '\0';
	map.bounced = !map.addr;
	map.temporary =
		map.bounced || !buffer->region || !region_holds(buffer->region, map.addr, len);
	if (map.bounced)
		map.addr = memory_alloc(&ni->node->memory, len);
	if (!map.addr)
		return -EAGAIN;
	err = map.temporary ? ni_register(ni, map.addr, len, sink, &map.mr, &why) :
			      region_mr(buffer->region, ni, &map.mr, &why);
	if (err) {
		if (map.bounced)
			memory_free(&ni->node->memory, map.addr, len);
		return explain_failure(ni, err, &why);
	}
	if (map.bounced) {
		ni->node->totals.bounced_bytes += len;
		if (!sink)
			buffer_read(buffer, offset, map.addr, len);
	}
	ni->told_of_no_memory = false;
	*mapping = map;
	return 0;
}

void mapping_close(struct ni *ni, struct mapping *mapping, uint32_t landed)
{
	if (mapping->temporary)
		ni_deregister(ni, mapping->mr);
	if (mapping->bounced) {
		buffer_write(mapping->buffer, mapping->offset, mapping->addr, landed);
		memory_free(&ni->node->memory, mapping->addr, mapping->len);
	}
	*mapping = (struct mapping){ 0 };
}
