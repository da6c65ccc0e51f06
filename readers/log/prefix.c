// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/prefix.h"

#include <string.h>

#define DAY_SECONDS 86400
#define MAX_PARTS   8

/* From libcfs's debug log. */
#define SUBSYSTEMS_LNET 0x00000c00 /* lnet and lnd */
#define CLASSES_PRINTED 0x02060500 /* console, emerg, error, warning and neterror */
#define CLASSES_ERROR	0x00060000 /* emerg and error */

/* Each take_*() function moves @at past what it recognises, or leaves it. */

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

static bool take_char(const char **at, char c)
{
	if (**at != c)
		return false;
	++*at;
	return true;
}

static bool take_text(const char **at, const char *text)
{
	const char *next = *at;

	while (*text)
		if (*next++ != *text++)
			return false;
	*at = next;
	return true;
}

static bool take_number(const char **at, int least_digits, int most_digits, uint64_t *out)
{
	uint64_t value = 0;
	int len = 0;

	for (; len < most_digits && is_digit((*at)[len]); len++)
		value = value * 10 + ((*at)[len] - '0');
	if (len < least_digits)
		return false;
	*at += len;
	*out = value;
	return true;
}

static bool take_int(const char **at, int least_digits, int most_digits, int limit, int *out)
{
	uint64_t value;

	if (!take_number(at, least_digits, most_digits, &value) || value > (uint64_t)limit)
		return false;
	*out = (int)value;
	return true;
}

static uint32_t take_fraction(const char **at)
{
	static const uint32_t scale[] = { 100000000, 10000000, 1000000, 100000, 10000,
					  1000,	     100,      10,	1 };
	uint32_t ns = 0;

	if ((**at != '.' && **at != ',') || !is_digit((*at)[1]))
		return 0;
	++*at;
	for (int i = 0; is_digit(**at); i++, ++*at)
		ns += i < 9 ? (**at - '0') * scale[i] : 0;
	return ns;
}

static bool take_seconds(const char **at, int least_digits, uint64_t *ns)
{
	const char *next = *at;
	uint64_t seconds;

	if (!take_number(&next, least_digits, 10, &seconds) || *next != '.' || !is_digit(next[1]))
		return false;
	*ns = seconds * LND_SEC + take_fraction(&next);
	*at = next;
	return true;
}

static bool take_time_of_day(const char **at, struct log_date *date)
{
	if (!take_int(at, 2, 2, 23, &date->hour) || !take_char(at, ':') ||
	    !take_int(at, 2, 2, 59, &date->minute) || !take_char(at, ':') ||
	    !take_int(at, 2, 2, 60, &date->second))
		return false;
	date->ns = take_fraction(at);
	return true;
}

static void take_zone(const char **at, struct log_date *date)
{
	const char *next = *at + (**at == ' ');
	int sign = *next == '-' ? -1 : 1, hours, minutes = 0;

	if (take_char(at, 'Z') || take_text(at, " UTC") || take_text(at, " GMT")) {
		date->has_zone = true;
	} else if ((take_char(&next, '+') || take_char(&next, '-')) &&
		   take_int(&next, 2, 2, 14, &hours)) {
		take_char(&next, ':');
		take_int(&next, 2, 2, 59, &minutes);
		date->has_zone = true;
		date->zone = sign * (hours * 3600 + minutes * 60);
		*at = next;
	}
}

/* "2024-01-05T12:00:00.123456+01:00", or with a space for the T. */
static bool take_iso_date(const char **at, struct log_date *date)
{
	const char *next = *at;

	if (!take_int(&next, 4, 4, 2500, &date->year) || !take_char(&next, '-') ||
	    !take_int(&next, 2, 2, 12, &date->month) || !take_char(&next, '-') ||
	    !take_int(&next, 2, 2, 31, &date->day) ||
	    !(take_char(&next, 'T') || take_char(&next, ' ')) || !take_time_of_day(&next, date))
		return false;
	take_zone(&next, date);
	*at = next;
	return true;
}

/* 1 for the first of the three-letter @names that stands at @at before a blank; 0 for none. */
static int name_index(const char *at, const char *names)
{
	if (!is_letter(at[0]) || !is_letter(at[1]) || !is_letter(at[2]) ||
	    (at[3] != ' ' && at[3] != '\t'))
		return 0;
	for (int i = 0; *names; i++, names += 3)
		if (at[0] == names[0] && at[1] == names[1] && at[2] == names[2])
			return i + 1;
	return 0;
}

/* "Jan  5 12:00:00", and dmesg's year after it. */
static bool take_month_date(const char **at, struct log_date *date)
{
	const char *next, *year;

	date->month = name_index(*at, "JanFebMarAprMayJunJulAugSepOctNovDec");
	if (!date->month)
		return false;
	next = skip_blanks(*at + 3);
	if (!take_int(&next, 1, 2, 31, &date->day))
		return false;
	next = skip_blanks(next);
	if (!take_time_of_day(&next, date))
		return false;
	year = skip_blanks(next);
	if (take_int(&year, 4, 4, 2500, &date->year) && *year == ']')
		next = year;
	else
		date->year = 0;
	*at = next;
	return true;
}

static bool take_date(const char **at, struct log_prefix *out)
{
	const char *next = *at;
	struct log_date date = { 0 };

	if (name_index(next, "MonTueWedThuFriSatSun"))
		next = skip_blanks(next + 3);
	if (!(is_digit(*next) ? take_iso_date(&next, &date) : take_month_date(&next, &date)))
		return false;
	/* The outermost is that of the program that collected the line, and the surest. */
	if (!out->has_date && date.month && date.day && (!date.year || date.year >= 1970)) {
		out->has_date = true;
		out->date = date;
	}
	*at = next;
	return true;
}

static bool is_odd_time(const char *at)
{
	char mark = at[strcspn(at, "+:@]")];

	return mark == '+' || mark == ':';
}

/* An uptime, dmesg's date, or something of no use: a delta, a caller, a date in another tongue. */
static bool take_bracket(const char **at, struct log_prefix *out)
{
	const char *next, *end;

	if (**at != '[')
		return false;
	next = skip_blanks(*at + 1);
	if (take_seconds(&next, 1, &out->uptime_ns))
		out->has_uptime = true;
	else if (!take_date(&next, out) && !out->stamped && !is_odd_time(next))
		return false;
	end = *next == ']' ? next : strchr(next, ']');
	if (!end || end - *at > 64)
		return false;
	*at = end + 1;
	return true;
}

/* "6,1234,5678901,-;" of /dev/kmsg and netconsole. */
static bool take_kmsg(const char **at, struct log_prefix *out)
{
	const char *next = *at;
	uint64_t number;

	if (!take_number(&next, 1, 4, &number) || !take_char(&next, ',') ||
	    !take_number(&next, 1, 19, &number) || !take_char(&next, ',') ||
	    !take_number(&next, 1, 16, &number) || !strchr(next, ';'))
		return false;
	out->has_uptime = true;
	out->uptime_ns = number * LND_USEC;
	*at = strchr(next, ';') + 1;
	return true;
}

static bool take_mask(const char **at, uint32_t *mask)
{
	const char *next = *at;

	*mask = 0;
	for (int i = 0; i < 8; i++, next++) {
		if (!is_digit(*next) && (*next < 'a' || *next > 'f'))
			return false;
		*mask = *mask << 4 | (is_digit(*next) ? *next - '0' : *next - 'a' + 10);
	}
	if (*next != ':')
		return false;
	*at = next + 1;
	return true;
}

/* "00000800:00000100:3.0F:1704456000.123456:0:17:0:", before the place in the source. */
static bool take_debug_header(const char **at, struct log_prefix *out)
{
	const char *next = *at;
	uint32_t subsystem, class;

	if (!take_mask(&next, &subsystem) || !take_mask(&next, &class))
		return false;
	next += strcspn(next, ":");
	if (!take_char(&next, ':') || !take_seconds(&next, 1, &out->epoch_ns))
		return false;
	out->has_epoch = true;
	out->debug_log = true;
	out->debug_lnet = subsystem & SUBSYSTEMS_LNET;
	out->debug_trace = !(class & CLASSES_PRINTED);
	out->debug_error = class & CLASSES_ERROR;
	*at = next + strspn(next, "0123456789:");
	return true;
}

static bool take_stamp(const char **at, struct log_prefix *out)
{
	if (take_bracket(at, out) || take_date(at, out))
		return true;
	if (!is_digit(**at))
		return false;
	if (take_debug_header(at, out) || take_kmsg(at, out))
		return true;
	if (!take_seconds(at, 9, &out->epoch_ns))
		return false;
	out->has_epoch = true;
	return true;
}

/* "<6>" of dmesg -r, "kern  :err   : " of dmesg -x, and a mail's quote mark. */
static bool take_noise(const char **at)
{
	const char *next = *at;
	uint64_t level;

	if (take_char(at, '>'))
		return true;
	if (take_char(&next, '<') && take_number(&next, 1, 3, &level) && take_char(&next, '>')) {
		take_text(&next, "1 ");
	} else if (take_text(&next, "kern  :") && strchr(next, ':')) {
		next = strchr(next, ':') + 1;
	} else {
		return false;
	}
	*at = next;
	return true;
}

static const char *skip_name(const char *at)
{
	while (is_letter(*at) || is_digit(*at) || *at == '.' || *at == '-' || *at == '_')
		at++;
	return at;
}

static void set_host(struct log_prefix *out, const char *name, const char *end)
{
	if (end - name == 9 && !memcmp(name, "localhost", 9))
		return;
	out->host = name;
	out->host_len = end - name;
}

/* The programs that start LNet, as in "systemd[1]:". */
static bool take_program(const char **at)
{
	const char *next = *at;
	uint64_t pid;

	if (!take_text(&next, "systemd") && !take_text(&next, "modprobe") &&
	    !take_text(&next, "lnetctl"))
		return false;
	if (take_char(&next, '[') ? !take_number(&next, 1, 10, &pid) || !take_text(&next, "]:") :
				    **at != 's' || !take_char(&next, ':'))
		return false;
	*at = next;
	return true;
}

/* "oss1 kernel: ", perhaps with a zone's name before it or a priority in between. */
static bool take_tag(const char **at, struct log_prefix *out)
{
	const char *next = *at, *host = NULL, *host_end = NULL;

	for (int words = 0; words < 3; words++) {
		const char *end;

		if (take_text(&next, "kernel:") || take_text(&next, "kernel[0]:") ||
		    take_text(&next, "kernel - - -") || take_program(&next)) {
			if (host)
				set_host(out, host, host_end);
			*at = next;
			return true;
		}
		end = skip_name(next);
		if (end == next || (*end != ' ' && *end != '\t'))
			return false;
		if (*next != 'k' || strncmp(next, "kern.", 5) != 0) {
			host = next;
			host_end = end;
		}
		next = skip_blanks(end);
	}
	return false;
}

static bool starts_lustres_words(const char *at)
{
	return take_text(&at, "LNet") ||
	       (take_text(&at, "Lustre") && (*at == ':' || take_text(&at, "Error:")));
}

static bool starts_log_line(const char *at)
{
	struct log_prefix unused = { 0 };

	return *at == '{' || starts_lustres_words(at) || take_noise(&at) ||
	       take_stamp(&at, &unused) || take_text(&at, "kernel:");
}

/* "oss1: " of pdsh and clush; "/var/log/messages:" and "12:" of grep. */
static bool take_origin(const char **at, struct log_prefix *out)
{
	const char *end = skip_name(*at);
	const char *rest;

	while (*end == '/')
		end = skip_name(end + 1);
	if (end == *at || *end != ':' || starts_lustres_words(*at))
		return false;
	rest = skip_blanks(end + 1);
	if (!starts_log_line(rest)) {
		const char *second = skip_name(rest);

		/* "oss1: infiniband rxe0: set down", or one origin after another. */
		if (!(*second == ':' && starts_log_line(skip_blanks(second + 1))) &&
		    !(*second == ' ' && strstr(second, ": ") && !strncmp(rest, "infiniband", 10)) &&
		    strncmp(rest, "mlx", 3) != 0)
			return false;
	}
	if (rest > end + 1)
		set_host(out, *at, end);
	*at = rest;
	return true;
}

void log_prefix_parse(const char *line, struct log_prefix *out)
{
	const char *at = skip_blanks(line);

	*out = (struct log_prefix){ 0 };
	for (int parts = 0; parts < MAX_PARTS && !out->debug_log; parts++) {
		if (*at == 'L' && starts_lustres_words(at))
			break;
		if (take_stamp(&at, out) || take_tag(&at, out))
			out->stamped = true;
		else if (!take_noise(&at) && (out->stamped || !take_origin(&at, out)))
			break;
		at = skip_blanks(at);
	}
	out->message = at;
}

static time_t convert_hour(const struct log_date *date, int year)
{
	struct tm tm = { .tm_year = year - 1900,
			 .tm_mon = date->month - 1,
			 .tm_mday = date->day,
			 .tm_hour = date->hour,
			 .tm_isdst = -1 };

	return date->has_zone ? timegm(&tm) - date->zone : mktime(&tm);
}

/* A date with no year is the latest that does not lie after the file was written. */
static time_t start_of_hour(const struct log_date *date, time_t modified)
{
	struct tm written = { 0 };
	time_t latest = modified + 2 * DAY_SECONDS, start;

	if (date->year)
		return convert_hour(date, date->year);
	gmtime_r(&latest, &written);
	start = convert_hour(date, written.tm_year + 1900);
	return start <= latest ? start : convert_hour(date, written.tm_year + 1899);
}

static bool same_hour(const struct log_date *a, const struct log_date *b)
{
	return a->hour == b->hour && a->day == b->day && a->month == b->month &&
	       a->year == b->year && a->has_zone == b->has_zone && a->zone == b->zone;
}

void log_prefix_stamp(const struct log_prefix *prefix, struct log_clock *clock,
		      struct lnd_event *ev)
{
	const struct log_date *date = &prefix->date;

	if (prefix->has_date && !same_hour(date, &clock->hour)) {
		clock->hour = *date;
		clock->hour_start = start_of_hour(date, clock->modified);
	}
	if (prefix->has_epoch)
		LND_EVENT_SET(ev, time, prefix->epoch_ns);
	else if (prefix->has_date && clock->hour_start >= 0)
		LND_EVENT_SET(ev, time,
			      (clock->hour_start + date->minute * 60 + date->second) * LND_SEC +
				      date->ns);
	else if (prefix->has_uptime)
		LND_EVENT_SET(ev, uptime_ns, prefix->uptime_ns);
}
