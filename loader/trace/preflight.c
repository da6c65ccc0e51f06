// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/preflight.h"

#include "loader/trace/modules.h"
#include "util/units.h"

#include <errno.h>

#define NO_RDMA \
	"this machine has no RDMA stack (ib_core is not loaded); load the adapter's driver, or make a software device with 'modprobe rdma_rxe; rdma link add rxe0 type rxe netdev eth0', or use --wait until a driver loads, or --pid for a program that links liblnd"

bool traces_processes(const struct tracer_opts *opts)
{
	return opts->pid_count || opts->all_processes || opts->file_count;
}

bool traces_kernel(const struct tracer_opts *opts)
{
	return !opts->no_kernel && (opts->wait_for_modules || modules_have_rdma() ||
				    lustre_module_load("lnet") != NOT_LOADED);
}

static int check_options(const struct tracer_opts *opts, struct lnd_error *why)
{
	if (opts->buffer_bytes &&
	    (opts->buffer_bytes < TRACER_LEAST_BUFFER || opts->buffer_bytes > TRACER_MOST_BUFFER))
		return lnd_fail(why, -EINVAL, "the buffer must be from %s to %s",
				size_str(TRACER_LEAST_BUFFER).text,
				size_str(TRACER_MOST_BUFFER).text);
	if (!traces_processes(opts) && opts->no_kernel)
		return lnd_fail(
			why, -EINVAL,
			"without the kernel there is nothing to trace; add --pid, --program or --all-processes");
	if (!traces_processes(opts) && opts->stats)
		return lnd_fail(
			why, -EINVAL,
			"statistics come from programs that link liblnd; add --pid, --program or --all-processes");
	return 0;
}

static int check_machine(const struct tracer_opts *opts, const struct rights *rights,
			 struct lnd_error *why)
{
	struct lnd_error no_rights;
	int err = rights_allow_tracing(rights, &no_rights);

	if (!traces_kernel(opts) && !traces_processes(opts))
		return lnd_fail(why, -ENODEV, "%s%s%s", NO_RDMA, err ? ". Also, " : "",
				err ? no_rights.text : "");
	return err ? lnd_fail(why, err, "%s", no_rights.text) : 0;
}

int preflight(const struct tracer_opts *opts, const struct rights *rights, struct lnd_error *why)
{
	int err = check_options(opts, why);

	return err ? err : check_machine(opts, rights, why);
}
