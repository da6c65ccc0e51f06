// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/feed_flags.h"
#include "report/metrics/http.h"
#include "report/metrics/listing.h"
#include "report/metrics/textfile.h"
#include "util/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_ADDRESS	  "127.0.0.1:9987"
#define DEFAULT_INTERVAL  (10 * LND_SEC)
#define DEFAULT_MAX_PEERS 1000

enum { KEY_MAX_PEERS = 256 };

struct exporter {
	struct feed_session session;
	const char *address;
	const char *textfile;
	bool once;
	bool json;
};

static const struct argp_option options[] = {
	{ "listen", SETS(struct exporter, address), "ADDR:PORT", 0,
	  "Serve /metrics here (" DEFAULT_ADDRESS ")", 0 },
	{ "textfile", SETS(struct exporter, textfile), "FILE.prom", 0,
	  "Write for node_exporter's textfile collector instead of serving", 0 },
	{ "once", SETS(struct exporter, once), NULL, 0,
	  "Print the metrics instead: when the files end, or after --duration, or else now", 0 },
	{ "interval", 'i', "TIME", 0,
	  "How often ports and LNet are read, and the textfile written (10s)", 0 },
	{ "max-peers", KEY_MAX_PEERS, "N", 0,
	  "Peers with series of their own, those in trouble first (1000)", 0 },
	{ "json", SETS(struct exporter, json), NULL, 0,
	  "Print the address served as JSON; useful with port 0", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct exporter *exporter = state->input;
	struct feed_session *session = &exporter->session;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = session;
		return 0;
	case 'i':
		session->interval = option_interval(arg);
		return 0;
	case KEY_MAX_PEERS:
		session->opts.max_peers = option_number("--max-peers", arg, 0, MODEL_MAX_PEERS);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_child children[] = { { .argp = &feed_flags }, { 0 } };

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[--from FILE...]",
	.doc = "Give Prometheus the metrics of this machine's RDMA ports, LNet and liblnd "
	       "programs, or of files. It keeps no module from unloading.\v"
	       "Examples:\n"
	       "  lndtrace export --listen 192.0.2.1:9987\n"
	       "  lndtrace export --from incident.jsonl --once",
	.children = children,
};

static void write_metrics(void *feed, FILE *out)
{
	struct model *model = feed_lock(feed);

	peers_list_worst(model);
	metrics_write(model, out);
	feed_unlock(feed);
}

static struct metrics_source source_of(const struct feed_session *session)
{
	return (struct metrics_source){ write_metrics, session->feed };
}

static int announce(const struct exporter *exporter, const struct http_url *url)
{
	struct json_object *line;

	if (!exporter->json) {
		command_warn("serving %s", url->text);
		return 0;
	}
	line = json_object_new_object();
	json_put_text(line, "url", url->text);
	json_print_line(stdout, line);
	return command_flush();
}

static int serve(struct exporter *exporter)
{
	struct feed_session *session = &exporter->session;
	struct http_server *server;
	struct http_url url;
	struct lnd_error why;
	int socket = http_listen(exporter->address ?: DEFAULT_ADDRESS, &url, &why);
	int status;

	if (socket < 0)
		return command_fail(socket == -EINVAL ? STATUS_USAGE : STATUS_UNABLE, "%s",
				    why.text);
	status = feed_session_open(session);
	if (status) {
		close(socket);
		return status;
	}
	if (http_start(socket, source_of(session), &server, &why))
		return command_fail(STATUS_UNABLE, "%s", why.text);
	if (!announce(exporter, &url))
		while (feed_session_wait(session, LND_NEVER, -1) != WAKE_STOP)
			continue;
	http_stop(server);
	return STATUS_OK;
}

static int keep_textfile(struct feed_session *session, const char *path)
{
	const struct merge_opts *files = &session->opts.files;
	struct lnd_error why;
	bool last = false;
	int err = 0;

	/* Files that cannot be read must not cost the metrics that are there. */
	if (!files->count || merge_is_live(files))
		err = textfile_write(source_of(session), path, &why);
	if (err)
		return command_fail(STATUS_UNABLE, "%s", why.text);
	/* A disk that fills up is reported once, and the counters are kept for when it is not. */
	while (!last) {
		int before = err;

		last = feed_session_wait(session, session->interval, -1) >= WAKE_ENDED;
		if (feed_error(session->feed, NULL))
			break;
		err = textfile_write(source_of(session), path, &why);
		if (err && err != before)
			command_warn("%s", why.text);
	}
	return err ? STATUS_UNABLE : STATUS_OK;
}

static int print_once(struct feed_session *session)
{
	int err;

	if (session->opts.files.count || session->duration)
		while (feed_session_wait(session, LND_NEVER, -1) < WAKE_ENDED)
			continue;
	if (feed_error(session->feed, NULL))
		return STATUS_USAGE;
	err = metrics_print(source_of(session), stdout);
	if (err && !command_flush())
		return command_fail(STATUS_UNABLE, "cannot make the metrics: %s", strerror(-err));
	return STATUS_OK;
}

static int export_metrics(struct exporter *exporter)
{
	struct lnd_error why;
	struct output out;
	int status;

	if (!!exporter->address + !!exporter->textfile + exporter->once > 1)
		return command_fail(STATUS_USAGE, "give one of --listen, --textfile and --once");
	if (!exporter->textfile && !exporter->once)
		return serve(exporter);
	if (exporter->json)
		return command_fail(STATUS_USAGE, "metrics have Prometheus's own format; for the "
						  "same state as JSON, use 'lndtrace top --json'");
	if (exporter->textfile &&
	    textfile_check(exporter->textfile, exporter->session.opts.files.paths, &out, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	status = feed_session_open(&exporter->session);
	if (status)
		return status;
	return exporter->once ? print_once(&exporter->session) :
				keep_textfile(&exporter->session, exporter->textfile);
}

static int run(int argc, char **argv)
{
	struct exporter exporter = { .session = {
					     .tracing = { .no_pin = true,
							  .wait_for_modules = true },
					     .opts.max_peers = DEFAULT_MAX_PEERS,
					     .interval = DEFAULT_INTERVAL,
				     } };

	command_parse(&argp, argc, argv, &exporter);
	return feed_session_close(&exporter.session, export_metrics(&exporter));
}

COMMAND(export, "serve Prometheus metrics, live or from files", &argp, run);
