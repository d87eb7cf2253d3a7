/* Finishes a grouping that has spilled: each partition on its own, partitioned again if it is still too
 * large. */
#include "base/parallel.h"
#include "exec/group/partitions.h"

/* More at once would each have too small a share of the memory. */
#define MAX_PARTITIONS_AT_ONCE 4

struct finisher {
    struct tv_runs *runs;
    struct tv_partitions *partitions;
    atomic_size_t next;
    /* Partitions finish in any order, so the failure of the earliest group is kept for the end. */
    pthread_mutex_t lock;
    uint64_t failed_position;
    struct tv_error failure;
};

static void keep_failure(struct finisher *finisher, const struct tv_group_results *results, size_t row,
                         const struct tv_error *err)
{
    const uint64_t position = tv_group_position(results, results->order[row]);
    pthread_mutex_lock(&finisher->lock);
    if (position <= finisher->failed_position) finisher->failure = *err;
    finisher->failed_position = TV_MIN(finisher->failed_position, position);
    pthread_mutex_unlock(&finisher->lock);
}

static tv_status write_run(struct finisher *finisher, struct tv_group_results *results, struct tv_error *err)
{
    if (results->n_parts == 0) return TV_OK;
    TV_TRY(tv_group_results_order(results, NULL, err));
    const size_t run = tv_runs_start(finisher->runs);
    const size_t count = tv_group_results_count(results);
    const size_t step = tv_group_results_step(results);
    for (size_t first = 0; first < count; first += step) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        if (tv_group_results_fetch(results, first, TV_MIN(step, count - first), &batch, err) != TV_OK) {
            if (err->row == TV_NO_ROW) return err->status;
            keep_failure(finisher, results, first + err->row, err);
            break;
        }
        batch.position = first;
        TV_TRY(tv_runs_add(finisher->runs, run, &batch, err));
    }
    return TV_OK;
}

/* Writes the groups that are in memory, which makes room for the others. */
static tv_status write_in_memory(struct finisher *finisher, struct tv_partitions *partitions,
                                 struct tv_groups *own, struct tv_error *err)
{
    struct tv_group_results results = {.grouping = partitions->grouping};
    if (own && own->count > 0) tv_group_results_take(&results, own);
    for (size_t p = 0; p < TV_GROUP_PARTITIONS; p++)
        if (partitions->at[p].groups.count > 0) tv_group_results_take(&results, &partitions->at[p].groups);
    const tv_status status = write_run(finisher, &results, err);
    tv_group_results_release(&results);
    for (size_t p = 0; status == TV_OK && p < TV_GROUP_PARTITIONS; p++)
        TV_TRY(tv_partition_flush(&partitions->at[p], err));
    return status;
}

static tv_status read_back(struct tv_partition *partition, struct tv_local_groups *local,
                           struct tv_error *err)
{
    tv_meter_raise(local->partitions->grouping->exec->meter, TV_LARGEST_PARTITION_BYTES,
                   tv_store_bytes(partition->stores[TV_GROUP_ROWS]) +
                       tv_store_bytes(partition->stores[TV_GROUP_STATES]));
    for (enum tv_group_input input = TV_GROUP_ROWS; input < TV_N_GROUP_INPUTS; input++) {
        TV_AUTO_STORE struct tv_store *store = partition->stores[input];
        partition->stores[input] = NULL;
        for (size_t i = 0; i < tv_store_batches(store); i++) {
            TV_AUTO_BATCH struct tv_batch batch = {0};
            TV_TRY(tv_store_take(store, i, &batch, err));
            TV_TRY(tv_local_groups_add(local, input, &batch, err));
        }
    }
    return TV_OK;
}

static tv_status finish_partition(struct finisher *finisher, struct tv_partitions *partitions, size_t index,
                                  struct tv_error *err)
{
    if (!partitions->at[index].stores[TV_GROUP_STATES]) return TV_OK;
    TV_AUTO_FREE struct tv_partitions *finer = tv_alloc(1, sizeof *finer);
    TV_NEED(finer, err);
    tv_partitions_init(finer, partitions->grouping, partitions->depth + 1);
    struct tv_local_groups local = tv_local_groups_for(finer);
    tv_status status = read_back(&partitions->at[index], &local, err);
    if (status == TV_OK) status = write_in_memory(finisher, finer, &local.own, err);
    for (size_t p = 0; status == TV_OK && p < TV_GROUP_PARTITIONS; p++)
        status = finish_partition(finisher, finer, p, err);
    tv_groups_release(finer->grouping, &local.own);
    tv_partitions_release(finer);
    return status;
}

static tv_status finish_some(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)task, (void)worker;
    struct finisher *const finisher = argument;
    for (size_t p = finisher->next++; p < TV_GROUP_PARTITIONS; p = finisher->next++)
        TV_TRY(finish_partition(finisher, finisher->partitions, p, err));
    return TV_OK;
}

tv_status tv_partitions_write_runs(struct tv_partitions *partitions, struct tv_runs *runs,
                                   struct tv_error *err)
{
    struct finisher finisher = {.runs = runs,
                                .partitions = partitions,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .failed_position = UINT64_MAX};
    TV_TRY(write_in_memory(&finisher, partitions, NULL, err));
    TV_TRY(tv_parallel_for(partitions->grouping->exec->context, MAX_PARTITIONS_AT_ONCE, finish_some,
                           &finisher, err));
    if (finisher.failure.status != TV_OK) *err = finisher.failure;
    return finisher.failure.status;
}
