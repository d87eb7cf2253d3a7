/* Makes a few large tables of groups share no key, without moving the groups that only one of them has. Each
 * group is looked up in the earlier tables, in parallel, and only those that are found are merged. */
#include "exec/group/disjoin.h"

#include "base/parallel.h"

#define GROUPS_PER_TASK ((size_t)8192)

struct disjoining {
    const struct tv_grouping *grouping;
    struct tv_groups *from;
    struct tv_groups *into;
    pthread_mutex_t lock; /* guards the states of both, and the counts of `from` */
};

static tv_status merge_groups(const struct disjoining *work, const uint32_t *sources, const uint32_t *targets,
                              size_t count, struct tv_error *err)
{
    for (size_t a = 0; a < work->grouping->n_aggregates; a++) {
        const struct tv_aggregate_class *const class = work->grouping->aggregates[a].aggregate->class;
        TV_AUTO_VECTOR struct tv_vector *saved = NULL;
        TV_TRY(class->save(work->from->states[a], sources, count, &saved, err));
        TV_TRY(class->merge(work->into->states[a], targets, saved, count, err));
    }
    work->from->n_merged += count;
    return TV_OK;
}

static tv_status disjoin_some(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct disjoining *const work = argument;
    uint64_t *const firsts = work->from->firsts;
    TV_AUTO_FREE uint32_t *sources = tv_alloc(GROUPS_PER_TASK, 2 * sizeof *sources);
    TV_NEED(sources, err);
    uint32_t *const targets = sources + GROUPS_PER_TASK;
    size_t count = 0, n_found = 0;
    for (size_t id = task * GROUPS_PER_TASK; id < TV_MIN((task + 1) * GROUPS_PER_TASK, work->from->count);
         id++)
        if (firsts[id] != TV_MERGED_GROUP) sources[count++] = (uint32_t)id;
    if (count == 0) return TV_OK;

    TV_AUTO_BATCH struct tv_batch keys = {0};
    TV_NEED(tv_batch_init(&keys, work->grouping->keys.count, count) &&
                tv_key_table_columns(work->from->keys, sources, count, keys.columns),
            err);
    TV_TRY(tv_key_table_find(work->into->keys, keys.columns, count, targets, err));
    for (size_t i = 0; i < count; i++) {
        sources[n_found] = sources[i];
        targets[n_found] = targets[i];
        n_found += targets[i] != TV_NULL_ROW;
    }
    for (size_t i = 0; i < n_found; i++) {
        uint64_t *const first = &work->into->firsts[targets[i]];
        *first = TV_MIN(*first, firsts[sources[i]]);
        firsts[sources[i]] = TV_MERGED_GROUP;
    }
    if (n_found == 0) return TV_OK;
    pthread_mutex_lock(&work->lock);
    const tv_status status = merge_groups(work, sources, targets, n_found, err);
    pthread_mutex_unlock(&work->lock);
    return status;
}

tv_status tv_groups_disjoin(const struct tv_grouping *grouping, struct tv_groups *from,
                            struct tv_groups *into, struct tv_error *err)
{
    if (into->count == 0) return TV_OK;
    struct disjoining work = {grouping, from, into, PTHREAD_MUTEX_INITIALIZER};
    const tv_status status =
        tv_parallel_for(grouping->exec->context, (from->count + GROUPS_PER_TASK - 1) / GROUPS_PER_TASK,
                        disjoin_some, &work, err);
    pthread_mutex_destroy(&work.lock);
    return status;
}
