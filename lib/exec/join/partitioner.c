#include "base/parallel.h"
#include "exec/join/spilled.h"
#include "exec/ranges.h"
#include "keys/partition.h"

#define MAX_BUFFERED_BYTES ((size_t)16 << 20)

struct scatter {
    struct tv_join_partitioner *partitioner;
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
    const struct scatter *const scatter = argument;
    const size_t step = tv_records_batch_rows(scatter->partitioner->exec->context, scatter->records);
    const uint32_t *const rows = tv_partition_rows(scatter->by_hash, partition);
    const size_t end = tv_partition_size(scatter->by_hash, partition);
    for (size_t first = 0; first < end; first += step) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_records_take(scatter->records, NULL, rows + first, TV_MIN(step, end - first), &part), err);
        if (scatter->partitioner->depth == 0)
            TV_NEED(add_numbers(&part, scatter->partitioner->n_rows, rows + first), err);
        TV_TRY(tv_store_add(scatter->partitioner->stores[partition], &part, err));
    }
    return TV_OK;
}

static size_t buffer_bytes(const struct tv_exec *exec)
{
    return TV_MIN(MAX_BUFFERED_BYTES, tv_memory_grant(exec->context, TV_MEMORY_BUFFER));
}

static bool partition_records(const struct tv_join_partitioner *partitioner, const struct tv_records *records,
                              struct tv_partitioning *out)
{
    TV_AUTO_FREE bool *wanted = tv_alloc_zeroed(records->n_slots, sizeof *wanted);
    for (size_t k = 0; wanted && k < partitioner->keys.count; k++)
        wanted[partitioner->keys.at[k]] = true;
    TV_AUTO_BATCH struct tv_batch keys = {0};
    return wanted && tv_records_take(records, wanted, NULL, records->count, &keys) &&
           tv_partition_by_hash(&keys, partitioner->keys, partitioner->depth, partitioner->n_partitions, out);
}

static tv_status write_partitions(struct tv_materializer *materializer, struct tv_records *buffered,
                                  struct tv_error *err)
{
    struct tv_join_partitioner *const partitioner = (struct tv_join_partitioner *)materializer;
    TV_AUTO_RECORDS struct tv_records records = tv_records_move(buffered);
    materializer->max_bytes = buffer_bytes(partitioner->exec);
    for (size_t p = 0; p < partitioner->n_partitions; p++)
        if (!partitioner->stores[p])
            TV_NEED(partitioner->stores[p] = tv_store_new(partitioner->exec, partitioner->schema, TV_ON_DISK),
                    err);

    TV_AUTO_PARTITIONING struct tv_partitioning by_hash = {0};
    TV_NEED(partition_records(partitioner, &records, &by_hash), err);
    struct scatter scatter = {partitioner, &records, &by_hash};
    TV_TRY(tv_parallel_for(partitioner->exec->context, partitioner->n_partitions, write_partition, &scatter,
                           err));
    partitioner->n_rows += records.count;
    return TV_OK;
}

struct tv_join_partitioner tv_join_partitioner_for(const struct tv_exec *exec,
                                                   const struct tv_schema *numbered, struct tv_columns keys)
{
    return (struct tv_join_partitioner){.materializer = {.overflow = write_partitions},
                                        .exec = exec,
                                        .schema = numbered,
                                        .keys = keys,
                                        .n_partitions = keys.count > 0 ? TV_JOIN_PARTITIONS : 1};
}

void tv_join_partitioner_release(struct tv_join_partitioner *partitioner)
{
    for (size_t p = 0; p < partitioner->n_partitions; p++)
        tv_store_free(partitioner->stores[p]);
}

tv_status tv_join_partitioner_run(struct tv_join_partitioner *partitioner, struct tv_flow *flow,
                                  struct tv_error *err)
{
    partitioner->materializer.max_bytes = buffer_bytes(partitioner->exec);
    TV_AUTO_RECORDS struct tv_records last = {0};
    TV_TRY(tv_flow_materialize(partitioner->exec, flow, &partitioner->materializer, &last, err));
    return write_partitions(&partitioner->materializer, &last, err);
}
