#include "exec/group/groups.h"

#include "exec/collect.h"

#define INDEX_BYTES 24

void tv_groups_release(const struct tv_grouping *grouping, struct tv_groups *groups)
{
    for (size_t a = 0; groups->states && a < grouping->n_aggregates; a++)
        if (groups->states[a]) grouping->aggregates[a].aggregate->class->destroy(groups->states[a]);
    tv_free(groups->states);
    tv_key_table_free(groups->keys);
    tv_free(groups->firsts);
    *groups = (struct tv_groups){0};
}

static bool start(const struct tv_grouping *grouping, struct tv_groups *groups)
{
    if (groups->keys) return true;
    groups->keys = tv_key_table_for(grouping->results, grouping->keys);
    groups->states = tv_alloc_zeroed(grouping->n_aggregates, sizeof(void *));
    bool started = groups->keys && groups->states;
    for (size_t a = 0; started && a < grouping->n_aggregates; a++) {
        const struct tv_aggregate *const aggregate = grouping->aggregates[a].aggregate;
        groups->states[a] = aggregate->class->create(aggregate);
        started = groups->states[a] != NULL;
    }
    if (!started) tv_groups_release(grouping, groups);
    return started;
}

static bool grow(const struct tv_grouping *grouping, struct tv_groups *groups, size_t count)
{
    if (count == groups->count) return true;
    for (size_t a = 0; a < grouping->n_aggregates; a++)
        if (!grouping->aggregates[a].aggregate->class->grow(groups->states[a], count)) return false;
    if (!tv_reserve(&groups->firsts, &groups->capacity, count, sizeof *groups->firsts)) return false;
    for (; groups->count < count; groups->count++)
        groups->firsts[groups->count] = UINT64_MAX;
    return true;
}

static tv_status update(const struct tv_grouping *grouping, struct tv_groups *groups,
                        const struct tv_batch *batch, const uint32_t *ids, const uint64_t *positions,
                        struct tv_error *err)
{
    TV_AUTO_FREE uint64_t *counted = NULL;
    if (!positions && grouping->ordered) {
        TV_NEED(positions = counted = tv_alloc(batch->n_rows, sizeof *counted), err);
        for (size_t i = 0; i < batch->n_rows; i++)
            counted[i] = batch->position + i;
    }
    for (size_t a = 0; a < grouping->n_aggregates; a++) {
        const struct tv_group_aggregate *const placed = &grouping->aggregates[a];
        struct tv_vector *inputs[TV_AGGREGATE_MAX_INPUTS] = {0};
        for (size_t i = 0; i < placed->aggregate->n_inputs; i++)
            inputs[i] = batch->columns[placed->inputs[i]];
        TV_TRY(placed->aggregate->class->update(
            groups->states[a], &(struct tv_aggregate_rows){batch->n_rows, ids, inputs, positions}, err));
    }
    return TV_OK;
}

static void estimate_growth(const struct tv_grouping *grouping, struct tv_groups *groups,
                            const struct tv_batch *batch, size_t n_new)
{
    struct tv_batch part = *batch;
    part.n_selected = n_new;
    if (n_new > 0)
        groups->table_bytes +=
            tv_batch_flat_bytes(&part) + n_new * (INDEX_BYTES + grouping->n_aggregates * sizeof(tv_i128));
    part = *batch;
    part.columns += grouping->keys.count;
    part.n_columns -= grouping->keys.count;
    if (grouping->holds_rows) groups->held_bytes += tv_batch_flat_bytes(&part);
}

tv_status tv_groups_add(const struct tv_grouping *grouping, struct tv_groups *groups,
                        enum tv_group_input input, struct tv_batch *batch, struct tv_error *err)
{
    const size_t n_rows = batch->n_rows;
    const size_t n_known = groups->count;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_rows, sizeof *ids);
    TV_NEED(ids && start(grouping, groups), err);
    TV_TRY(tv_key_table_insert(groups->keys, batch->columns, n_rows, ids, err));
    TV_NEED(grow(grouping, groups, tv_key_table_size(groups->keys)), err);
    for (size_t i = grouping->keys.count; i < batch->n_columns; i++)
        TV_NEED(tv_vector_replace(&batch->columns[i], tv_vector_flatten(batch->columns[i])), err);
    estimate_growth(grouping, groups, batch, groups->count - n_known);

    const bool placed = batch->n_columns == grouping->input_schemas[input]->n_fields;
    const uint64_t *const positions = placed ? batch->columns[batch->n_columns - 1]->values : NULL;
    uint64_t *const firsts = groups->firsts;
    for (size_t i = 0; placed && i < n_rows; i++)
        firsts[ids[i]] = TV_MIN(firsts[ids[i]], positions[i]);
    for (size_t i = 0, next = n_known; !placed && next < groups->count; i++)
        if (ids[i] == next) firsts[next++] = batch->position + i;

    if (input == TV_GROUP_ROWS) return update(grouping, groups, batch, ids, positions, err);
    for (size_t a = 0; a < grouping->n_aggregates; a++)
        TV_TRY(grouping->aggregates[a].aggregate->class->merge(
            groups->states[a], ids, batch->columns[grouping->keys.count + a], n_rows, err));
    return TV_OK;
}

static tv_status save_some(const struct tv_grouping *grouping, struct tv_groups *groups, size_t first,
                           size_t count, struct tv_receiver *receiver, struct tv_error *err)
{
    const size_t n_keys = grouping->keys.count;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(count, sizeof *ids);
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_NEED(ids && tv_batch_init(&batch, n_keys + grouping->n_aggregates + 1, count), err);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint32_t)(first + i);
    TV_NEED(tv_key_table_columns(groups->keys, ids, count, batch.columns), err);
    for (size_t a = 0; a < grouping->n_aggregates; a++)
        TV_TRY(grouping->aggregates[a].aggregate->class->save(groups->states[a], ids, count,
                                                              &batch.columns[n_keys + a], err));
    struct tv_vector *const positions = batch.columns[batch.n_columns - 1] =
        tv_vector_new(TV_STORE_I64, count);
    TV_NEED(positions, err);
    memcpy(positions->values, groups->firsts + first, count * sizeof *groups->firsts);
    return receiver->push(receiver, &batch, err);
}

tv_status tv_groups_save(const struct tv_grouping *grouping, struct tv_groups *groups,
                         struct tv_receiver *receiver, struct tv_error *err)
{
    const size_t megabytes = (groups->table_bytes + groups->held_bytes) >> 20;
    const size_t step =
        TV_MIN(grouping->exec->context->settings.batch_rows, groups->count / (megabytes + 1) + 1);
    for (size_t first = 0; first < groups->count; first += step)
        TV_TRY(save_some(grouping, groups, first, TV_MIN(step, groups->count - first), receiver, err));
    tv_groups_release(grouping, groups);
    return TV_OK;
}

tv_status tv_groups_seal(const struct tv_grouping *grouping, struct tv_groups *groups, struct tv_error *err)
{
    TV_NEED(start(grouping, groups) && (grouping->keys.count > 0 || grow(grouping, groups, 1)), err);
    if (grouping->exec->profile) tv_key_table_report(groups->keys, grouping->exec->meter);
    for (size_t a = 0; a < grouping->n_aggregates; a++) {
        const struct tv_aggregate_class *const class = grouping->aggregates[a].aggregate->class;
        if (class->seal) TV_TRY(class->seal(groups->states[a], err));
    }
    return TV_OK;
}
