// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Streams and YAML, as people save them. */
#include "tests/support/test.h"
#include "util/yaml.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#define BYTES(text) text, sizeof(text) - 1

static struct lnd_error why;
static char seen[512];

static void see(const char *text, const char *after)
{
	snprintf(seen + strlen(seen), sizeof(seen) - strlen(seen), "%s%s", text, after);
}

static int read_lines(const void *data, size_t size)
{
	struct input_line line;
	struct input *in;
	int got = input_open_memory("f", data, size, &in, &why);

	seen[0] = 0;
	if (got)
		return got;
	while ((got = input_line(in, &line, &why)) > 0)
		see(line.text, "|");
	input_close(in);
	return got;
}

static void lines_are_the_same_however_they_were_saved(void **state)
{
	static const struct {
		const char *data;
		size_t size;
	} files[] = {
		{ BYTES("a\n\nb\u00e9\n") },
		{ BYTES("a\r\n\r\nb\u00e9") },
		{ BYTES("a\r\rb\u00e9\r") },
		{ BYTES("a\r\r\n\r\r\nb\u00e9\r\r\n") },
		{ BYTES("\ufeffa\n\nb\u00e9\n") },
		{ BYTES("\033[31ma\033[0m\n\n\0\0\0b\u00e9\n") },
		{ BYTES("\377\376a\0\r\0\n\0\n\0b\0\351\0") },
		{ BYTES("\376\377\0a\0\n\0\n\0b\0\351") },
		{ BYTES("\377\376\0\0a\0\0\0\n\0\0\0\n\0\0\0b\0\0\0\351\0\0\0") },
	};

	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		assert_int_equal(read_lines(files[i].data, files[i].size), 0);
		assert_string_equal(seen, "a||b\u00e9|");
	}
	assert_int_equal(read_lines(BYTES("\377\376\x3d\xd8\x00\xde")), 0);
	assert_string_equal(seen, "\U0001f600|");
	assert_int_equal(read_lines(BYTES("a\0\n\0\n\0b\0\351\0")), -EILSEQ);
	assert_contains(why.text, "no byte-order mark; pipe it through 'iconv -f UTF-16LE");
	assert_int_equal(read_lines(BYTES("\377\376a\0\n\0b")), -EILSEQ);
	assert_string_equal(seen, "a|");
	assert_contains(why.text, "UTF-16 data is cut short");
}

static size_t gzip(const char *text, unsigned char *to)
{
	z_stream zip = {
		.next_in = (Bytef *)text, .avail_in = strlen(text), .next_out = to, .avail_out = 64
	};

	deflateInit2(&zip, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
	deflate(&zip, Z_FINISH);
	deflateEnd(&zip);
	return zip.total_out;
}

static void gzip_is_undone_and_damage_is_named(void **state)
{
	unsigned char data[128];
	size_t size = gzip("one\ntw", data);

	size += gzip("o\n", data + size);
	assert_int_equal(read_lines(data, size), 0);
	assert_string_equal(seen, "one|two|");
	assert_int_equal(read_lines(data, size - 3), -EILSEQ);
	assert_contains(why.text, "cut short");
	data[size - 6] ^= 1;
	assert_int_equal(read_lines(data, size), -EILSEQ);
	assert_contains(why.text, "damaged");
	assert_int_equal(read_lines(BYTES("\3757zXZ\0")), -EILSEQ);
	assert_contains(why.text, "xz data is cut short");
}

static void a_line_over_the_limit_is_refused(void **state)
{
	char *data = memset(test_malloc(INPUT_MAX_LINE + 2), 'x', INPUT_MAX_LINE + 2);

	data[0] = '\n';
	assert_int_equal(read_lines(data, INPUT_MAX_LINE + 1), 0);
	assert_int_equal(read_lines(data, INPUT_MAX_LINE + 2), -E2BIG);
	assert_contains(why.text, "f:2: the line is longer than the limit of 1 MiB");
	test_free(data);
}

static void see_tree(const struct yaml *value)
{
	if (value->key)
		see(value->key, "=");
	see(value->text, value->first ? "(" : "");
	for (const struct yaml *child = value->first; child; child = child->next) {
		see_tree(child);
		see("", child->next ? " " : ")");
	}
}

static int load(const char *text)
{
	static const char *const keys[] = { "name", "steps", NULL };
	struct yaml_file file;
	int err = yaml_load_memory("f", text, strlen(text), &(struct yaml_options){ .keys = keys },
				   &file, &why);

	seen[0] = 0;
	if (!err) {
		see_tree(file.root);
		yaml_file_free(&file);
	}
	return err;
}

static void pasted_yaml_gives_the_clean_tree(void **state)
{
	static const char *const files[] = {
		"name: x\nsteps:\n  - at: 1\n",
		"name:\tx  \n\nsteps:\n  - at:\t1",
		"[root@oss1 ~]# cat f\nname: x\nsteps:\n  - at: 1\n[root@oss1 ~]# ",
		"admin@oss1:~$ cat f\nname: 'x'\nsteps: [{at: \"1\"}]\n",
		"My drill: the second try\n=======\n```yaml\nname: x\nsteps:\n- at: 1\n```\n",
		"name: \u201cx\u201d\nsteps:\n\u00a0\u00a0- at: 1 # caf\u00e9\n",
		"oss1: name: x\noss1: steps:\noss1:   - at: 1\n",
		"> name: x\n>\n> steps:\n>   - at: 1\n",
		"    name: x\n    steps:\n      - <<: &a {at: 1}\n",
	};

	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		assert_int_equal(load(files[i]), 0);
		assert_string_equal(seen, "(name=x steps=((at=1)))");
	}
}

static void bad_yaml_is_refused_with_its_line(void **state)
{
	static const char *const files[][2] = {
		{ "name: x\nsteps: 1\nname: y\n",
		  "f:3: 'name' is given twice, here and on line 1" },
		{ "name x\nsteps: 1\n", "f:2: mapping values" },
		{ "\nname: \"x\nsteps: 1\n", "f:2: found unexpected end of stream; a quote" },
		{ "a:\n    b:\n\tc: 1\n", "f:3: indented with a tab" },
		{ "name: x\n---\nname: y\n", "f:3: a second YAML document" },
		{ "a:\n  - b: 1\n\t- c: 1\n", "f:3: indented with a tab" },
		{ "\nname: \x93x\x94\n", "f:2: invalid leading UTF-8 octet; convert the file" },
		{ "name: &a [*a]\n", "f:1: aliases nest deeper than the limit" },
		{ "\nname: *a\n", "f:2: found undefined alias; put the value in quotes" },
		{ "a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "limit of 32 levels" },
		{ "a: &a [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]\n"
		  "b: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
		  "c: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b]\n",
		  "f:3: aliases stand for more than the limit" },
	};
	char *large = memset(test_calloc(1, YAML_MAX_SIZE + 2), '\n', YAML_MAX_SIZE + 1);

	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		assert_int_equal(load(files[i][0]), -EINVAL);
		assert_contains(why.text, files[i][1]);
	}
	assert_int_equal(load(large), -E2BIG);
	test_free(large);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_are_the_same_however_they_were_saved),
		cmocka_unit_test(gzip_is_undone_and_damage_is_named),
		cmocka_unit_test(a_line_over_the_limit_is_refused),
		cmocka_unit_test(pasted_yaml_gives_the_clean_tree),
		cmocka_unit_test(bad_yaml_is_refused_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
