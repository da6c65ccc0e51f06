// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/metrics/http.h"

#include "util/units.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if MHD_VERSION < 0x00097002
typedef int mhd_result;
#else
typedef enum MHD_Result mhd_result;
#endif

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define BLOCK_BYTES  (32 << 10)

/* However often clients ask, writing pages holds the model for a tenth of the time at most. */
#define REST_PER_RENDER 9

/* What slow clients may keep of older pages, together. Past that, the slowest are cut off. */
#define OLD_PAGE_BYTES (16 << 20)

struct page {
	struct page *older;
	char *text; /* NULL once it has been taken from its readers */
	size_t len;
	unsigned int readers;
};

/* Only libmicrohttpd's one thread touches the pages. */
struct http_server {
	struct MHD_Daemon *daemon;
	struct metrics_source source;
	struct page *newest;
	uint64_t fresh_until;
};

static int resolve(const char *address, struct addrinfo **found, struct lnd_error *why)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':');
	bool bracketed = colon && colon > address && address[0] == '[' && colon[-1] == ']';
	char host[NI_MAXHOST];
	uint64_t port;
	int err;

	if (colon)
		snprintf(host, sizeof(host), "%.*s", (int)(colon - address) - 2 * bracketed,
			 address + bracketed);
	if (!colon || parse_number(colon + 1, 0, UINT16_MAX, &port, NULL) ||
	    (!bracketed && strchr(host, ':')))
		return lnd_fail(why, -EINVAL,
				"'%.64s' is not an address and a port; write it as in "
				"127.0.0.1:9987, [::1]:9987 or, for every address, :9987",
				address);
	err = getaddrinfo(host[0] ? host : "0.0.0.0", colon + 1, &hints, found);
	return err ? lnd_fail(why, -EINVAL, "cannot listen on '%.64s': %s", address,
			      gai_strerror(err)) :
		     0;
}

static void describe(int fd, struct http_url *url)
{
	struct sockaddr_storage bound = { 0 };
	socklen_t len = sizeof(bound);
	char host[64] = "";
	char port[8] = "";

	getsockname(fd, (struct sockaddr *)&bound, &len);
	getnameinfo((struct sockaddr *)&bound, len, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(url->text, sizeof(url->text),
		 bound.ss_family == AF_INET6 ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics",
		 host, port);
}

int http_listen(const char *address, struct http_url *url, struct lnd_error *why)
{
	const int yes = 1;
	struct addrinfo *found = NULL;
	int err = resolve(address, &found, why);
	int fd;

	if (err || !found)
		return -EINVAL;
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) ||
	    bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, HTTP_MAX_CLIENTS))
		err = errno;
	freeaddrinfo(found);
	if (!err) {
		describe(fd, url);
		return fd;
	}
	if (fd >= 0)
		close(fd);
	return lnd_fail(why, -err, "cannot listen on %.64s: %s; choose another with --listen",
			address, strerror(err));
}

/* Free the pages that nobody reads, and the text of those that are beyond @allowed bytes. */
static void drop_pages(struct page **link, size_t allowed)
{
	size_t held = 0;

	while (*link) {
		struct page *page = *link;

		held += page->readers && page->text ? page->len : 0;
		if (!page->readers || held > allowed) {
			free(page->text);
			page->text = NULL;
		}
		if (page->readers) {
			link = &page->older;
		} else {
			*link = page->older;
			free(page);
		}
	}
}

static struct page *render(struct http_server *server)
{
	struct page *page = calloc(1, sizeof(*page));
	uint64_t work = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (!page || !(page->text = metrics_render(server->source, &page->len))) {
		free(page);
		return NULL;
	}
	work = clock_ns(CLOCK_THREAD_CPUTIME_ID) - work;
	server->fresh_until = clock_ns(CLOCK_MONOTONIC) + REST_PER_RENDER * work;
	return page;
}

static struct page *current_page(struct http_server *server)
{
	struct page *page;

	if (clock_ns(CLOCK_MONOTONIC) < server->fresh_until)
		return server->newest;
	server->fresh_until = 0;
	drop_pages(&server->newest, OLD_PAGE_BYTES);
	page = render(server);
	if (page) {
		page->older = server->newest;
		server->newest = page;
	}
	return page;
}

static ssize_t read_page(void *context, uint64_t offset, char *buffer, size_t room)
{
	const struct page *page = context;
	size_t len = page->len - offset < room ? page->len - offset : room;

	if (!page->text)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	memcpy(buffer, page->text + offset, len);
	return (ssize_t)len;
}

static void release_page(void *context)
{
	((struct page *)context)->readers--;
}

static mhd_result respond(struct MHD_Connection *client, unsigned int status, const char *type,
			  struct MHD_Response *response)
{
	mhd_result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(client, status, response);
	MHD_destroy_response(response);
	return result;
}

static mhd_result say(struct MHD_Connection *client, unsigned int status, const char *text)
{
	return respond(client, status, "text/plain; charset=utf-8",
		       MHD_create_response_from_buffer(strlen(text), (void *)text,
						       MHD_RESPMEM_PERSISTENT));
}

static mhd_result send_metrics(struct http_server *server, struct MHD_Connection *client)
{
	struct page *page = current_page(server);
	struct MHD_Response *response;

	if (!page)
		return say(client, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory\n");
	response = MHD_create_response_from_callback(page->len, BLOCK_BYTES, read_page, page,
						     release_page);
	page->readers += response != NULL;
	return respond(client, MHD_HTTP_OK, METRICS_TYPE, response);
}

static mhd_result answer(void *context, struct MHD_Connection *client, const char *path,
			 const char *method, const char *version, const char *upload,
			 size_t *upload_size, void **request)
{
	(void)version;
	(void)upload;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return say(client, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served\n");
	if (*upload_size)
		return MHD_NO;
	/* The first call has only the headers; to answer it would close the connection. */
	if (!*request) {
		*request = client;
		return MHD_YES;
	}
	if (!strcmp(path, "/metrics"))
		return send_metrics(context, client);
	return say(client, strcmp(path, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK,
		   "lndtrace's metrics are at /metrics\n");
}

int http_start(int socket, struct metrics_source source, struct http_server **out,
	       struct lnd_error *why)
{
	struct http_server *server = calloc(1, sizeof(*server));

	if (server) {
		server->source = source;
		server->daemon = MHD_start_daemon(
			MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
			MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT,
			HTTP_MAX_CLIENTS, MHD_OPTION_CONNECTION_TIMEOUT, HTTP_IDLE_SECONDS,
			MHD_OPTION_END);
	}
	if (server && server->daemon) {
		*out = server;
		return 0;
	}
	free(server);
	close(socket);
	return lnd_fail(why, -ENOMEM, "cannot start the HTTP server: out of memory or threads");
}

void http_stop(struct http_server *server)
{
	MHD_stop_daemon(server->daemon);
	drop_pages(&server->newest, 0);
	free(server);
}
