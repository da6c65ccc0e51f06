// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/addresses.h"

#include "util/json.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

/* LNet passes over the loopback interface and link-local addresses. */
static void add(struct config *config, const char *netdev, const char *text, bool is_down)
{
	char address[INET6_ADDRSTRLEN];
	struct in6_addr ipv6;
	struct in_addr ipv4;

	snprintf(address, sizeof(address), "%.*s", (int)strcspn(text, "/ "), text);
	if (!config || !strcmp(netdev, "lo") || config->address_count == CONFIG_MAX_ADDRESSES)
		return;
	if (inet_pton(AF_INET, address, &ipv4) == 1)
		config_add_address(config, netdev, ntohl(ipv4.s_addr), is_down);
	else if (inet_pton(AF_INET6, address, &ipv6) == 1 && !IN6_IS_ADDR_LINKLOCAL(&ipv6))
		config_add_address(config, netdev, 0, is_down);
}

/* "inet 10.0.0.1/16 brd 10.0.255.255 scope global ib0:1", where an alias is known by its label. */
static void read_inet(struct config *config, const struct address_reader *reader, const char *text)
{
	const char *netdev = reader->netdev, *alias;
	char address[64], label[16];

	snprintf(label, sizeof(label), " %.13s:", netdev);
	alias = strstr(text, label);
	if (alias)
		snprintf(label, sizeof(label), "%.*s", (int)strcspn(alias + 1, " \\"), alias + 1);
	if (sscanf(text, " inet6 %63s", address) == 1 || sscanf(text, " inet %63s", address) == 1)
		add(config, alias ? label : netdev, address, reader->is_down);
}

/* "ib0  UP  10.0.0.1/16 fe80::1/64", where DOWN may only mean no link, with which LNet starts. */
static bool read_brief(struct config *config, const char *line)
{
	char netdev[40], state[16], address[64];
	int len = 0;

	if (sscanf(line, "%39s %15s%n", netdev, state, &len) != 2 || *line == ' ' ||
	    netdev[strlen(netdev) - 1] == ':' || *line == '#' ||
	    (strcmp(state, "UP") != 0 && strcmp(state, "DOWN") != 0 &&
	     strcmp(state, "UNKNOWN") != 0))
		return false;
	netdev[strcspn(netdev, "@")] = 0;
	for (line += len; sscanf(line, "%63s%n", address, &len) == 1; line += len)
		add(config, netdev, address, false);
	return true;
}

/* "<BROADCAST,MULTICAST,UP,LOWER_UP>" */
static bool lacks_up_flag(const char *flags)
{
	const char *end = *flags == '<' ? strchr(flags, '>') : NULL;

	for (; end && flags < end; flags += 1 + strcspn(flags + 1, ",>"))
		if (!strncmp(flags + 1, "UP", 2) && strchr(",>", flags[3]))
			return false;
	return end;
}

bool addresses_read_line(struct address_reader *reader, struct config *config, const char *line)
{
	char netdev[40];
	int len = 0;

	if (*line == ' ' && !reader->netdev[0])
		return false;
	if (sscanf(line, "%*[0-9]: %39s %n", netdev, &len) == 1 && len &&
	    (line[len] == '<' || !strncmp(line + len, "inet", 4))) {
		snprintf(reader->netdev, sizeof(reader->netdev), "%.*s", (int)strcspn(netdev, ":@"),
			 netdev);
		reader->is_down = lacks_up_flag(line + len);
		read_inet(config, reader, line + len);
		return true;
	}
	if (reader->netdev[0] && strchr(" \t", *line)) {
		read_inet(config, reader, line);
		return true;
	}
	reader->netdev[0] = 0;
	return read_brief(config, line);
}

bool addresses_are_in(const char *text, size_t len)
{
	enum { FIRST_LINES = 8 };
	struct address_reader reader = { 0 };
	char start[1024], *rest = start;

	snprintf(start, sizeof(start), "%.*s", (int)(len < sizeof(start) ? len : sizeof(start)),
		 text);
	for (int i = 0; rest && i < FIRST_LINES; i++)
		if (addresses_read_line(&reader, NULL, strsep(&rest, "\n")))
			return true;
	return false;
}

int addresses_read_facts(struct config *config, const char *name, const char *json,
			 struct lnd_error *why)
{
	struct json_object *facts = json_tokener_parse(json);
	struct json_object *all = json_object_object_get(facts, "addresses");
	size_t count =
		json_object_is_type(all, json_type_array) ? json_object_array_length(all) : 0;
	const char *failure = json_object_get_string(json_object_object_get(facts, "failure"));
	int err = failure ? lnd_fail(why, -EIO, "%s: %s", name, failure) : 0;

	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(all, i);

		add(config, json_object_get_string(json_object_object_get(entry, "netdev")) ?: "",
		    json_object_get_string(json_object_object_get(entry, "address")) ?: "", false);
	}
	json_object_put(facts);
	return err;
}
