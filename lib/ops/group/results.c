#include "ops/group/results.h"

#include "base/parallel.h"
#include "column/show.h"
#include "column/table.h"
#include "keys/hash.h"
#include "keys/sort.h"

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

static tv_status seal_part(void *argument, size_t part, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct tv_group_results *const results = argument;
    return tv_groups_seal(results->grouping, &results->parts[part], err);
}

tv_status tv_group_results_order(struct tv_group_results *results, const struct tv_context *context,
                                 struct tv_error *err)
{
    if (context) TV_TRY(tv_parallel_for(context, results->n_parts, seal_part, results, err));
    size_t count = 0;
    for (size_t p = 0; p < results->n_parts; p++) {
        if (!context) TV_TRY(seal_part(results, p, 0, err));
        count += results->parts[p].count;
        if (count > TV_TABLE_MAX_ROWS) {
            tv_fail(err, TV_ERR_CAPACITY, "more than %zu groups in memory at once", TV_TABLE_MAX_ROWS);
            return tv_hint(err, "a lower --memory keeps some of them on disk");
        }
        results->starts[p + 1] = (uint32_t)count;
    }
    TV_AUTO_VECTOR struct tv_vector *firsts = tv_vector_new(TV_STORE_I64, count);
    TV_NEED(firsts && (results->order = tv_alloc(count, sizeof *results->order)), err);
    for (size_t p = 0; p < results->n_parts; p++)
        if (results->parts[p].count > 0)
            memcpy(firsts->i64 + results->starts[p], results->parts[p].firsts,
                   results->parts[p].count * sizeof(uint64_t));
    return tv_sort_rows(context, &(struct tv_sort_key){firsts, false}, 1, count, results->order, err);
}

size_t tv_group_results_step(const struct tv_group_results *results)
{
    const struct tv_settings *const settings = &results->grouping->exec->context->settings;
    size_t held_bytes = 0;
    for (size_t p = 0; p < results->n_parts; p++)
        held_bytes += results->parts[p].held_bytes;
    /* Groups that hold their rows are few but costly, and threads should share them. */
    return TV_MIN(settings->batch_rows, tv_group_results_count(results) / ((held_bytes >> 20) + 1) + 1);
}

/* The groups of one batch. */
struct chosen {
    const struct tv_group_results *results;
    size_t count;
    uint32_t *ids;         /* within their parts */
    uint32_t *rows;        /* of the batch, one part after another */
    uint32_t *ids_by_part; /* in the order of `rows` */
    uint32_t *places;      /* of each row in `rows` */
    uint8_t *parts;
    uint32_t starts[TV_GROUP_PARTITIONS + 1];
};

static void choose(struct chosen *chosen, const uint32_t *order)
{
    const struct tv_group_results *const results = chosen->results;
    uint32_t *const parts = chosen->places;
    for (size_t i = 0; i < chosen->count; i++) {
        uint32_t part = 0;
        for (uint32_t step = TV_GROUP_PARTITIONS / 2; results->n_parts > 1 && step > 0; step /= 2)
            part += step & -(uint32_t)((part + step < results->n_parts) &
                                       (results->starts[part + step] <= order[i]));
        parts[i] = part;
        chosen->parts[i] = (uint8_t)part;
        chosen->ids[i] = order[i] - results->starts[part];
    }
    tv_rows_by_bucket(parts, chosen->count, results->n_parts, chosen->starts, chosen->rows);
    for (uint32_t i = 0; i < chosen->count; i++) {
        chosen->ids_by_part[i] = chosen->ids[chosen->rows[i]];
        chosen->places[chosen->rows[i]] = i;
    }
}

static tv_status finish_part(const struct chosen *chosen, size_t part, struct tv_batch *out,
                             struct tv_error *err)
{
    const struct tv_grouping *const grouping = chosen->results->grouping;
    const size_t first = chosen->starts[part];
    TV_NEED(tv_batch_init(out, grouping->n_aggregates, chosen->starts[part + 1] - first), err);
    for (size_t a = 0; a < grouping->n_aggregates; a++) {
        if (grouping->aggregates[a].aggregate->class->final(chosen->results->parts[part].states[a],
                                                            chosen->ids_by_part + first, out->n_rows,
                                                            &out->columns[a], err) == TV_OK)
            continue;
        if (err->row != TV_NO_ROW) err->row = chosen->rows[first + err->row];
        return err->status;
    }
    return TV_OK;
}

static tv_status finish_parts(const struct chosen *chosen, struct tv_batch *out, struct tv_error *err)
{
    const struct tv_grouping *const grouping = chosen->results->grouping;
    if (chosen->results->n_parts == 1) return finish_part(chosen, 0, out, err);
    const struct tv_schema schema = {grouping->n_aggregates, grouping->results->fields + grouping->keys.count,
                                     0};
    __attribute__((cleanup(tv_table_release))) struct tv_table table = {0};
    TV_NEED(tv_table_init(&table, &schema), err);
    for (size_t p = 0; p < chosen->results->n_parts; p++) {
        if (chosen->starts[p + 1] == chosen->starts[p]) continue;
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_TRY(finish_part(chosen, p, &part, err));
        TV_TRY(tv_table_append(&table, &part, err));
    }
    TV_AUTO_BATCH struct tv_batch by_part = {0};
    TV_TRY(tv_table_finish(&table, &by_part, err));
    TV_NEED(tv_batch_take(&by_part, chosen->places, chosen->count, out), err);
    return TV_OK;
}

static void name_group(const struct tv_grouping *grouping, const struct tv_batch *keys, struct tv_error *err)
{
    if (grouping->keys.count == 0) return;
    const struct tv_schema schema = {grouping->keys.count, grouping->results->fields, 0};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_show_row(&text, &schema, NULL, keys, err->row, SHOWN_KEY_BYTES);
    if (!text.failed) tv_error_prefix(err, "group %.*s: ", (int)text.size, text.data);
}

static tv_status fetch(const struct tv_group_results *results, size_t first, size_t count,
                       struct tv_batch *out, struct tv_error *err)
{
    const struct tv_grouping *const grouping = results->grouping;
    const size_t n_keys = grouping->keys.count;
    TV_AUTO_FREE uint32_t *room = tv_alloc(count, 5 * sizeof *room);
    TV_NEED(room && tv_batch_init(out, grouping->results->n_fields, count), err);
    struct chosen chosen = {
        results, count, room, room + count, room + 2 * count, room + 3 * count, (uint8_t *)(room + 4 * count),
        {0}};
    choose(&chosen, results->order + first);

    const struct tv_key_table *tables[TV_GROUP_PARTITIONS];
    for (size_t p = 0; p < results->n_parts; p++)
        tables[p] = results->parts[p].keys;
    for (size_t k = 0; k < n_keys; k++)
        TV_NEED(out->columns[k] = tv_key_tables_column(tables, chosen.parts, k, chosen.ids, count), err);
    struct tv_vector *const positions = out->columns[out->n_columns - 1] = tv_vector_new(TV_STORE_I64, count);
    TV_NEED(positions, err);
    for (size_t i = 0; i < count; i++)
        positions->i64[i] = (int64_t)results->parts[chosen.parts[i]].firsts[chosen.ids[i]];

    TV_AUTO_BATCH struct tv_batch values = {0};
    if (finish_parts(&chosen, &values, err) != TV_OK) {
        if (err->row != TV_NO_ROW) name_group(grouping, out, err);
        return err->status;
    }
    for (size_t a = 0; a < grouping->n_aggregates; a++)
        out->columns[n_keys + a] = tv_vector_move(&values.columns[a]);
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
