// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/table.h"
#include "tests/support/test.h"

struct record {
	uint32_t key, value;
};

#define KEY(n) (&(uint32_t){ n })

static void a_full_table_refuses_a_get_and_forgets_its_oldest_for_a_put(void **state)
{
	struct table table = TABLE_OF(struct record, key, 3);
	uint32_t order = 0;

	for (uint32_t key = 1; key <= 3; key++)
		((struct record *)table_get(&table, &key))->value = key;
	assert_null(table_get(&table, KEY(4)));
	assert_int_equal(((struct record *)table_put(&table, KEY(1)))->value, 0);
	assert_non_null(table_put(&table, KEY(4)));
	assert_null(table_find(&table, KEY(2)));
	TABLE_FOR_EACH(struct record, record, &table)
		order = 10 * order + record->key;
	assert_int_equal(order, 314);
	table_clear(&table);
	assert_int_equal(table.count, 0);
	assert_null(table_next(&table, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_table_refuses_a_get_and_forgets_its_oldest_for_a_put),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
