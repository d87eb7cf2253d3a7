#include "exec/group/results.h"

#include "column/show.h"
#include "keys/partition.h"

#define SHOWN_KEY_BYTES 120

void tv_group_results_take(struct tv_group_results *results, struct tv_groups *groups)
{
    results->parts[results->n_parts++] = *groups;
    *groups = (struct tv_groups){0};
}

void tv_group_results_release(void *state)
{
    struct tv_group_results *const results = state;
    for (size_t p = 0; p < results->n_parts; p++)
        tv_groups_release(results->grouping, &results->parts[p]);
    tv_free(results->order);
    results->order = NULL;
}

size_t tv_group_results_step(const struct tv_group_results *results)
{
    const struct tv_grouping *const grouping = results->grouping;
    const size_t count = tv_group_results_count(results);
    size_t held_bytes = 0, table_bytes = 0;
    for (size_t p = 0; p < results->n_parts; p++) {
        held_bytes += results->parts[p].held_bytes;
        table_bytes += results->parts[p].table_bytes;
    }
    const size_t n_fitting = tv_memory_batch_rows(grouping->exec->context, grouping->results->n_fields,
                                                  table_bytes / TV_MAX(count, 1));
    /* Groups that hold their rows are few but costly, and threads should share them. */
    return TV_MIN(n_fitting, count / ((held_bytes >> 20) + 1) + 1);
}

static void name_group(const struct tv_grouping *grouping, const struct tv_batch *keys, struct tv_error *err)
{
    if (grouping->keys.count == 0) return;
    const struct tv_schema schema = {grouping->keys.count, grouping->results->fields, 0};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_show_row(&text, &schema, NULL, keys, err->row, SHOWN_KEY_BYTES);
    if (!text.failed) tv_error_prefix(err, "group %.*s: ", (int)text.size, text.data);
}

static tv_status finish_part(const struct tv_grouping *grouping, const struct tv_groups *part,
                             const uint32_t *ids, size_t count, struct tv_batch *out, struct tv_error *err)
{
    TV_NEED(tv_batch_init(out, grouping->results->n_fields, count) &&
                tv_key_table_columns(part->keys, ids, count, out->columns),
            err);
    struct tv_vector *const positions = out->columns[out->n_columns - 1] = tv_vector_new(TV_STORE_I64, count);
    TV_NEED(positions, err);
    for (size_t i = 0; i < count; i++)
        positions->i64[i] = (int64_t)part->firsts[ids[i]];
    for (size_t a = 0; a < grouping->n_aggregates; a++) {
        struct tv_vector **const column = &out->columns[grouping->keys.count + a];
        if (grouping->aggregates[a].aggregate->class->final(part->states[a], ids, count, column, err) ==
            TV_OK)
            continue;
        if (err->row != TV_NO_ROW) name_group(grouping, out, err);
        return err->status;
    }
    return TV_OK;
}

static tv_status fetch(const struct tv_group_results *results, size_t first, size_t count,
                       struct tv_batch *out, struct tv_error *err)
{
    const struct tv_grouping *const grouping = results->grouping;
    const uint32_t *const order = results->order + first;
    if (results->n_parts == 1) return finish_part(grouping, results->parts, order, count, out, err);

    TV_AUTO_FREE uint32_t *ids = tv_alloc(count, sizeof *ids);
    TV_NEED(ids && tv_batch_init(out, grouping->results->n_fields, count), err);
    for (size_t i = 0; i < out->n_columns; i++)
        TV_NEED(out->columns[i] = tv_vector_new(tv_type_storage(&grouping->results->fields[i].type), count),
                err);
    for (size_t i = 0; i < count; i++)
        ids[i] = tv_group_part(results, order[i]);
    TV_AUTO_PARTITIONING struct tv_partitioning by_part = {0};
    TV_NEED(tv_partition_by_id(ids, count, results->n_parts, &by_part), err);
    for (size_t p = 0; p < results->n_parts; p++) {
        const uint32_t *const rows = tv_partition_rows(&by_part, p);
        const size_t n_rows = tv_partition_size(&by_part, p);
        if (n_rows == 0) continue;
        for (size_t i = 0; i < n_rows; i++)
            ids[i] = order[rows[i]] - results->starts[p];
        TV_AUTO_BATCH struct tv_batch part = {0};
        if (finish_part(grouping, &results->parts[p], ids, n_rows, &part, err) != TV_OK) {
            if (err->row != TV_NO_ROW) err->row = rows[err->row];
            return err->status;
        }
        for (size_t i = 0; i < out->n_columns; i++)
            TV_NEED(tv_vector_place(out->columns[i], part.columns[i], rows, n_rows), err);
    }
    return TV_OK;
}

tv_status tv_group_results_fetch(void *results, size_t first, size_t count, struct tv_batch *out,
                                 struct tv_error *err)
{
    if (fetch(results, first, count, out, err) == TV_OK) return TV_OK;
    /* Aggregates and parts are finished one after another, so a later one may fail at an earlier group. */
    while (err->row != TV_NO_ROW && err->row > 0) {
        struct tv_error earlier;
        TV_AUTO_BATCH struct tv_batch before = {0};
        if (fetch(results, first, err->row, &before, &earlier) == TV_OK) break;
        *err = earlier;
    }
    return err->status;
}
