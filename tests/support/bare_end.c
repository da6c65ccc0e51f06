// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/bare_end.h"

#include <stdlib.h>
#include <string.h>

#define SERVICE 987

static void must(int err)
{
	if (err)
		abort();
}

void bare_open(struct bare_end *end, struct lnd_transport *tp, lnd_nid_t nid)
{
	struct lnd_rail_req req = { .owner = end, .nid = nid, .service = SERVICE };

	end->tp = tp;
	end->ep = NULL;
	end->sends = 0;
	end->req = (struct lnd_ep_req){ .owner = end,
					.send_slots = BARE_SEND_SLOTS,
					.recv_slots = BARE_RECEIVES,
					.retry_count = 5,
					.tos = -1 };
	must(BARE(end, rail_open, &req, true, &end->rail, NULL));
	must(BARE(end, mr_open, end->rail, &end->memory, sizeof(end->memory), true, &end->mr,
		  NULL));
}

void bare_close(struct bare_end *end)
{
	if (end->ep)
		BARE(end, ep_destroy, end->ep);
	BARE(end, mr_close, end->mr);
	BARE(end, rail_close, end->rail, false);
}

void bare_ep_open(struct bare_end *end, struct lnd_request *request, uint32_t receives)
{
	if (end->ep)
		BARE(end, ep_destroy, end->ep);
	must(BARE(end, ep_open, end->rail, request, &end->req, &end->ep));
	for (uint32_t i = 0; i < receives; i++)
		must(BARE(end, recv, end->ep, end->memory.receives[i], LND_MSG_SIZE, end->mr,
			  end->memory.receives[i]));
}

int bare_send(struct bare_end *end, const void *msg, uint32_t len, const struct lnd_write *write,
	      uint32_t key)
{
	char *copy = end->memory.sends[end->sends % BARE_SEND_SLOTS];
	struct lnd_send send = { .tag = copy,
				 .msg = copy,
				 .msg_mr = end->mr,
				 .len = len,
				 .write_count = write != NULL,
				 .writes = write,
				 .write_mr = end->mr,
				 .write_key = key };
	int err = BARE(end, send, end->ep, &send);

	/* The simulator reads it only when it arrives; a refused send must not overwrite another.
	 */
	if (!err) {
		memcpy(copy, msg, len);
		end->sends++;
	}
	BARE(end, flush);
	return err;
}

bool bare_next(struct bare_end *end, uint64_t timeout)
{
	uint64_t until = BARE(end, now) + timeout;

	while (BARE(end, poll, &end->event, 1) == 0) {
		uint64_t deadline = until;

		if (BARE(end, now) >= until)
			return false;
		if (BARE(end, arm, &deadline))
			BARE(end, wait, deadline);
	}
	return true;
}
