#include "base/parallel.h"
#include "keys/hash.h"
#include "ops/join/spilled.h"

#define MAX_DIVIDED_BYTES ((size_t)16 << 20)

struct division {
    struct tv_divider *divider;
    const struct tv_batch *batch;
    const uint32_t *rows;
    uint32_t starts[TV_JOIN_PARTITIONS + 1];
};

static tv_status write_partition(void *argument, size_t partition, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct division *const division = argument;
    const size_t step = division->divider->exec->context->settings.batch_rows;
    const size_t end = division->starts[partition + 1];
    for (size_t first = division->starts[partition]; first < end; first += step) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_take(division->batch, division->rows + first, TV_MIN(step, end - first), &part),
                err);
        part.position = 0;
        TV_TRY(tv_store_add(division->divider->stores[partition], &part, err));
    }
    return TV_OK;
}

static size_t gathered_bytes(const struct tv_exec *exec)
{
    return TV_MIN(MAX_DIVIDED_BYTES, exec->context->settings.memory_limit_bytes / 4 + 1);
}

static tv_status divide(struct tv_gathering *gathering, struct tv_batch *gathered, struct tv_error *err)
{
    struct tv_divider *const divider = (struct tv_divider *)gathering;
    TV_AUTO_BATCH struct tv_batch batch = tv_batch_move(gathered);
    gathering->max_bytes = gathered_bytes(divider->exec);
    for (size_t p = 0; p < divider->n_partitions; p++)
        if (!divider->stores[p])
            TV_NEED(divider->stores[p] = tv_store_new(divider->exec, divider->schema, TV_ON_DISK), err);
    if (divider->round == 0) {
        struct tv_vector *const numbers = tv_vector_new(TV_STORE_I64, batch.n_rows);
        TV_NEED(tv_batch_add_column(&batch, numbers), err);
        for (size_t i = 0; i < batch.n_rows; i++)
            numbers->i64[i] = (int64_t)(divider->n_rows + i);
    }
    divider->n_rows += batch.n_rows;

    TV_AUTO_FREE uint32_t *buckets = tv_alloc(batch.n_rows, 2 * sizeof *buckets);
    TV_NEED(buckets, err);
    struct division division = {divider, &batch, buckets + batch.n_rows, {0}};
    tv_hash_buckets(&batch, divider->keys, divider->round, divider->n_partitions, buckets);
    tv_rows_by_bucket(buckets, batch.n_rows, divider->n_partitions, division.starts, buckets + batch.n_rows);
    return tv_parallel_for(divider->exec->context, divider->n_partitions, write_partition, &division, err);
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
    TV_AUTO_BATCH struct tv_batch last = {0};
    TV_TRY(tv_flow_gather(divider->exec, flow, &divider->gathering, &last, err));
    return divide(&divider->gathering, &last, err);
}
