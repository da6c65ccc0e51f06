// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/port_tables.h"

#include "loader/system/rdma.h"
#include "loader/system/sysfs.h"
#include "readers/lnet/tables.h"
#include "util/text.h"

#include <arpa/inet.h>
#include <string.h>

/* InfiniBand's own, then mlx5's and Soft-RoCE's. Those that congestion alone raises are left out.
 */
static const char *const error_counters[] = {
	"counters/symbol_error",
	"counters/link_downed",
	"counters/link_error_recovery",
	"counters/local_link_integrity_errors",
	"counters/excessive_buffer_overrun_errors",
	"counters/port_rcv_errors",
	"counters/port_rcv_remote_physical_errors",
	"counters/port_xmit_discards",
	"hw_counters/local_ack_timeout_err",
	"hw_counters/packet_seq_err",
	"hw_counters/out_of_sequence",
	"hw_counters/req_cqe_error",
	"hw_counters/resp_cqe_error",
	"hw_counters/retry_exceeded_err",
	"hw_counters/send_err",
};

static const char *cell(const char *text)
{
	return *text ? text : "-";
}

static void write_port(FILE *out, const struct rdma_port *port)
{
	fprintf(out, "%s %u %s %s %s\n", port->device, port->port, port->state,
		cell(port->link_layer), cell(port->netdev));
}

static void write_addrs(FILE *out, const struct rdma_port *port)
{
	for (size_t i = 0; i < port->addr_count; i++) {
		struct in_addr addr = { htonl(port->addrs[i].ipv4) };
		char text[INET_ADDRSTRLEN];

		fprintf(out, "%s %s %d %s %u\n", inet_ntop(AF_INET, &addr, text, sizeof(text)),
			cell(port->addrs[i].netdev), port->addrs[i].standby, port->device,
			port->port);
	}
}

static void write_counters(FILE *out, const struct rdma_port *port)
{
	for (size_t i = 0; i < ARRAY_SIZE(error_counters); i++) {
		long value = sysfs_number(-1, "/sys/class/infiniband/%s/ports/%u/%s", port->device,
					  port->port, error_counters[i]);

		if (value >= 0)
			fprintf(out, "%s %ld %s %u\n", strchr(error_counters[i], '/') + 1, value,
				port->device, port->port);
	}
}

static void write_table(FILE *out, const struct rdma_ports *all, const char *heading,
			void (*write_rows)(FILE *out, const struct rdma_port *port))
{
	fprintf(out, "%s\n", heading);
	for (size_t i = 0; i < all->count; i++)
		write_rows(out, &all->ports[i]);
	fputc('\n', out);
}

int port_tables_write(FILE *out, struct lnd_error *why)
{
	struct rdma_ports all;
	int err = rdma_ports_read(&all, why);

	if (err)
		return err;
	write_table(out, &all, HEADING_PORTS, write_port);
	write_table(out, &all, HEADING_ADDRS, write_addrs);
	write_table(out, &all, HEADING_COUNTERS, write_counters);
	rdma_ports_free(&all);
	return 0;
}
