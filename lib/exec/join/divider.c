#include "base/parallel.h"
#include "exec/join/spilled.h"
#include "keys/partition.h"

#define MAX_DIVIDED_BYTES ((size_t)16 << 20)

struct division {
    struct tv_divider *divider;
    const struct tv_records *records;
    const struct tv_partitioning *by_hash;
};

static bool add_numbers(struct tv_batch *batch, uint64_t n_earlier, const uint32_t *rows)
{
    struct tv_vector *const numbers = tv_vector_new(TV_STORE_I64, batch->n_rows);
    for (size_t i = 0; numbers && i < batch->n_rows; i++)
        numbers->i64[i] = (int64_t)(n_earlier + rows[i]);
    return tv_batch_add_column(batch, numbers);
}

static tv_status write_partition(void *argument, size_t partition, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct division *const division = argument;
    const size_t step = division->divider->exec->context->settings.batch_rows;
    const uint32_t *const rows = tv_partition_rows(division->by_hash, partition);
    const size_t end = tv_partition_size(division->by_hash, partition);
    for (size_t first = 0; first < end; first += step) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_records_take(division->records, NULL, rows + first, TV_MIN(step, end - first), &part),
                err);
        if (division->divider->round == 0)
            TV_NEED(add_numbers(&part, division->divider->n_rows, rows + first), err);
        TV_TRY(tv_store_add(division->divider->stores[partition], &part, err));
    }
    return TV_OK;
}

static size_t gathered_bytes(const struct tv_exec *exec)
{
    return TV_MIN(MAX_DIVIDED_BYTES, tv_memory_grant(exec->context, TV_MEMORY_BUFFER));
}

static bool partition_records(const struct tv_divider *divider, const struct tv_records *records,
                              struct tv_partitioning *out)
{
    TV_AUTO_FREE bool *wanted = tv_alloc_zeroed(records->n_slots, sizeof *wanted);
    for (size_t k = 0; wanted && k < divider->keys.count; k++)
        wanted[divider->keys.at[k]] = true;
    TV_AUTO_BATCH struct tv_batch keys = {0};
    return wanted && tv_records_take(records, wanted, NULL, records->count, &keys) &&
           tv_partition_by_hash(&keys, divider->keys, divider->round, divider->n_partitions, out);
}

static tv_status divide(struct tv_gathering *gathering, struct tv_records *gathered, struct tv_error *err)
{
    struct tv_divider *const divider = (struct tv_divider *)gathering;
    TV_AUTO_RECORDS struct tv_records records = tv_records_move(gathered);
    gathering->max_bytes = gathered_bytes(divider->exec);
    for (size_t p = 0; p < divider->n_partitions; p++)
        if (!divider->stores[p])
            TV_NEED(divider->stores[p] = tv_store_new(divider->exec, divider->schema, TV_ON_DISK), err);

    TV_AUTO_PARTITIONING struct tv_partitioning by_hash = {0};
    TV_NEED(partition_records(divider, &records, &by_hash), err);
    struct division division = {divider, &records, &by_hash};
    TV_TRY(tv_parallel_for(divider->exec->context, divider->n_partitions, write_partition, &division, err));
    divider->n_rows += records.count;
    return TV_OK;
}

struct tv_divider tv_divider_for(const struct tv_exec *exec, const struct tv_schema *numbered,
                                 struct tv_columns keys)
{
    return (struct tv_divider){.gathering = {.overflow = divide},
                               .exec = exec,
                               .schema = numbered,
                               .keys = keys,
                               .n_partitions = keys.count > 0 ? TV_JOIN_PARTITIONS : 1};
}

void tv_divider_release(struct tv_divider *divider)
{
    for (size_t p = 0; p < divider->n_partitions; p++)
        tv_store_free(divider->stores[p]);
}

tv_status tv_divider_run(struct tv_divider *divider, struct tv_flow *flow, struct tv_error *err)
{
    divider->gathering.max_bytes = gathered_bytes(divider->exec);
    TV_AUTO_RECORDS struct tv_records last = {0};
    TV_TRY(tv_flow_gather(divider->exec, flow, &divider->gathering, &last, err));
    return divide(&divider->gathering, &last, err);
}
