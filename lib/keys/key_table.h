/* Numbers distinct keys from 0, in order of first insertion: the one table behind group, join and distinct.
 * As keys, null equals null, NaN equals NaN and -0.0 equals 0.0. The hash has a fixed seed. */
#ifndef TV_KEYS_KEY_TABLE_H
#define TV_KEYS_KEY_TABLE_H

#include "base/meter.h"
#include "column/schema.h"
#include "column/vector.h"

struct tv_key_table;

/* With no keys, every row has id 0. Returns NULL without memory. */
TV_MUST_CHECK struct tv_key_table *tv_key_table_new(const enum tv_storage *storages, size_t n_keys);
void tv_key_table_free(struct tv_key_table *table); /* takes NULL */
/* A table for these columns of a schema. */
TV_MUST_CHECK struct tv_key_table *tv_key_table_for(const struct tv_schema *schema, struct tv_columns keys);
size_t tv_key_table_size(const struct tv_key_table *table);

/* `keys` are unpacked vectors of the table's storages, in any form. */

/* Gives each row its key's id, adding new keys and copying their text. */
TV_MUST_CHECK tv_status tv_key_table_insert(struct tv_key_table *table, struct tv_vector *const *keys,
                                            size_t n_rows, uint32_t *ids, struct tv_error *err);
/* Gives each row its key's id, or TV_NULL_ROW. Threads may find at once while none inserts. */
TV_MUST_CHECK tv_status tv_key_table_find(const struct tv_key_table *table, struct tv_vector *const *keys,
                                          size_t n_rows, uint32_t *ids, struct tv_error *err);
/* One key column for these ids, flat; NULL without memory. */
TV_MUST_CHECK struct tv_vector *tv_key_table_column(const struct tv_key_table *table, size_t key,
                                                    const uint32_t *ids, size_t n_ids);

/* All key columns for these ids. Release them even if this fails. */
TV_MUST_CHECK bool tv_key_table_columns(const struct tv_key_table *table, const uint32_t *ids, size_t n_ids,
                                        struct tv_vector **out);

/* Adds the strategies used, the collision counters and the layout hash to a meter. It reads every slot. */
void tv_key_table_report(const struct tv_key_table *table, struct tv_meter *meter);

#endif
