// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/provider_spy.h"

#include "lnd-core/transport/ofi/private.h"
#include "tests/support/test.h"

#define KEY_HIGH_BITS (0xabcdULL << 40)

struct provider_spy spy;

/* All of tcp's objects of one class share their tables, so one copy of each does. */
static struct tables {
	struct ofi_library library;
	struct fi_ops fid[FI_CLASS_CONNREQ];
	struct fi_ops_fabric fabric;
	struct fi_ops_domain domain;
	struct fi_ops_mr mr;
	struct fi_ops_cm ep_cm, pep_cm;
	struct fi_ops_msg msg;
	struct fi_ops_rma rma;
} real, ours;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Point @pointer at our copy of its table, changed by the statements that follow. */
#define SWAP(pointer, table, ...)                           \
	do {                                                \
		pthread_mutex_lock(&lock);                  \
		if (!real.table.size) {                     \
			ours.table = real.table = *pointer; \
			__VA_ARGS__;                        \
		}                                           \
		pthread_mutex_unlock(&lock);                \
		pointer = &ours.table;                      \
	} while (0)

static bool fails(void)
{
	int left = spy.fail_in;

	while (left && !atomic_compare_exchange_weak(&spy.fail_in, &left, left - 1))
		continue;
	return left == 1;
}

#define OR_FAIL(call) (fails() ? -FI_EIO : (call))

static bool is_full(void)
{
	static atomic_uint posts;

	return spy.cramped && ++posts % 3 == 0;
}

static void count(size_t class, int change)
{
	spy.objects += change;
	spy.fabrics += class == FI_CLASS_FABRIC ? change : 0;
	spy.domains += class == FI_CLASS_DOMAIN ? change : 0;
}

/* The provider refuses to close what is still in use, which then stays counted. */
static int spy_close(struct fid *fid)
{
	size_t class = fid->fclass;
	int err = real.fid[class].close(fid);

	if (!err)
		count(class, -1);
	return err;
}

static int spy_bind(struct fid *fid, struct fid *to, uint64_t flags)
{
	return OR_FAIL(real.fid[fid->fclass].bind(fid, to, flags));
}

static int spy_control(struct fid *fid, int command, void *arg)
{
	return OR_FAIL(real.fid[fid->fclass].control(fid, command, arg));
}

static int opened(struct fid *fid)
{
	size_t class = fid->fclass;

	SWAP(fid->ops, fid[class], ours.fid[class].close = spy_close,
	     ours.fid[class].bind = spy_bind, ours.fid[class].control = spy_control);
	count(class, 1);
	return 0;
}

static void check_desc(const void *desc)
{
	spy.mistakes += spy.mr_mode & FI_MR_LOCAL && !desc;
}

static ssize_t spy_recv(struct fid_ep *ep, void *buffer, size_t len, void *desc, fi_addr_t from,
			void *context)
{
	check_desc(desc);
	return OR_FAIL(real.msg.recv(ep, buffer, len, desc, from, context));
}

static ssize_t spy_sendmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
	const struct ofi_ep *sender = ep->fid.context;

	check_desc(msg->desc[0]);
	spy.mistakes += spy.unordered && sender->writes && !(flags & FI_TRANSMIT_COMPLETE);
	if (is_full())
		return -FI_EAGAIN;
	spy.sends++;
	return OR_FAIL(real.msg.sendmsg(ep, msg, flags));
}

static ssize_t spy_writemsg(struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags)
{
	struct fi_rma_iov to = msg->rma_iov[0];
	struct fi_msg_rma plain = *msg;

	check_desc(msg->desc[0]);
	spy.mistakes += spy.unordered && !(flags & FI_DELIVERY_COMPLETE);
	to.key ^= spy.long_keys ? KEY_HIGH_BITS : 0;
	plain.rma_iov = &to;
	return is_full() ? -FI_EAGAIN : OR_FAIL(real.rma.writemsg(ep, &plain, flags));
}

static int spy_connect(struct fid_ep *ep, const void *to, const void *data, size_t len)
{
	return OR_FAIL(real.ep_cm.connect(ep, to, data, len));
}

static int spy_accept(struct fid_ep *ep, const void *data, size_t len)
{
	return OR_FAIL(real.ep_cm.accept(ep, data, len));
}

static int spy_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep,
			void *context)
{
	int err = OR_FAIL(real.domain.endpoint(domain, info, ep, context));

	if (err)
		return err;
	SWAP((*ep)->cm, ep_cm, ours.ep_cm.connect = spy_connect, ours.ep_cm.accept = spy_accept);
	SWAP((*ep)->msg, msg, ours.msg.recv = spy_recv, ours.msg.sendmsg = spy_sendmsg);
	SWAP((*ep)->rma, rma, ours.rma.writemsg = spy_writemsg);
	return opened(&(*ep)->fid);
}

static int spy_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq,
		       void *context)
{
	return OR_FAIL(real.domain.cq_open(domain, attr, cq, context)) ?: opened(&(*cq)->fid);
}

static int spy_reg(struct fid *domain, const void *addr, size_t len, uint64_t access,
		   uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr, void *context)
{
	int err = OR_FAIL(real.mr.reg(domain, addr, len, access, offset, key, flags, mr, context));

	if (err)
		return err;
	(*mr)->key ^= spy.long_keys ? KEY_HIGH_BITS : 0;
	return opened(&(*mr)->fid);
}

static int spy_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
		      void *context)
{
	int err = OR_FAIL(real.fabric.domain(fabric, info, domain, context));

	if (err)
		return err;
	spy.asked.key_len = info->domain_attr->auth_key_size;
	SWAP((*domain)->ops, domain, ours.domain.endpoint = spy_endpoint,
	     ours.domain.cq_open = spy_cq_open);
	SWAP((*domain)->mr, mr, ours.mr.reg = spy_reg);
	return opened(&(*domain)->fid);
}

static int spy_listen(struct fid_pep *pep)
{
	return OR_FAIL(real.pep_cm.listen(pep));
}

static int spy_passive_ep(struct fid_fabric *fabric, struct fi_info *info, struct fid_pep **pep,
			  void *context)
{
	int err = OR_FAIL(real.fabric.passive_ep(fabric, info, pep, context));

	if (err)
		return err;
	SWAP((*pep)->cm, pep_cm, ours.pep_cm.listen = spy_listen);
	return opened(&(*pep)->fid);
}

static int spy_eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **eq,
		       void *context)
{
	return OR_FAIL(real.fabric.eq_open(fabric, attr, eq, context)) ?: opened(&(*eq)->fid);
}

static int spy_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	int err = OR_FAIL(real.library.fabric(attr, fabric, context));

	if (err)
		return err;
	SWAP((*fabric)->ops, fabric, ours.fabric.domain = spy_domain,
	     ours.fabric.passive_ep = spy_passive_ep, ours.fabric.eq_open = spy_eq_open);
	return opened(&(*fabric)->fid);
}

static int spy_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
		       const struct fi_info *hints, struct fi_info **info)
{
	int err;

	spy.asked.tx_size = hints->tx_attr->size;
	spy.asked.cq_count = hints->domain_attr->cq_cnt;
	spy.asked.max_message = hints->ep_attr->max_msg_size;
	if ((spy.cannot_size && hints->tx_attr->size) ||
	    (spy.shares_no_domain && hints->domain_attr->domain))
		return -FI_ENODATA;
	err = OR_FAIL(real.library.getinfo(version, node, service, flags, hints, info));
	if (err)
		return err;
	(*info)->domain_attr->mr_mode |= spy.mr_mode;
	if (spy.unordered)
		(*info)->tx_attr->msg_order &= ~FI_ORDER_SAW;
	spy.objects++;
	return 0;
}

static struct fi_info *spy_dupinfo(const struct fi_info *info)
{
	if (fails())
		return NULL;
	spy.objects++;
	return real.library.dupinfo(info);
}

static void spy_freeinfo(struct fi_info *info)
{
	spy.objects -= !info->handle; /* a request's comes from the provider, unseen */
	real.library.freeinfo(info);
}

void provider_spy_install(void)
{
	assert_int_equal(ofi_library_load(NULL), 0);
	real.library = ofi_library;
	ofi_library.getinfo = spy_getinfo;
	ofi_library.dupinfo = spy_dupinfo;
	ofi_library.freeinfo = spy_freeinfo;
	ofi_library.fabric = spy_fabric;
}
