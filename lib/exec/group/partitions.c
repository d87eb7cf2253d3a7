#include "exec/group/partitions.h"

#include "exec/collect.h"
#include "exec/group/disjoin.h"
#include "keys/partition.h"

/* Past this size a thread's own table has left the cache, and merging it would be a second pass. */
#define MAX_OWN_BYTES ((size_t)32 << 20)
/* Where keys repeat, that pass is short, while shared groups would keep moving between the cores' caches. */
#define MAX_OWN_REPEATED_BYTES ((size_t)256 << 20)
/* Fewer groups, or keys that so many hashes have not told apart, gain nothing from being partitioned. */
#define FEWEST_PARTITIONED_GROUPS 32
#define MAX_DEPTH 6
#define MAX_WAITING_BYTES ((size_t)1 << 20)

void tv_partitions_init(struct tv_partitions *partitions, const struct tv_grouping *grouping, unsigned depth)
{
    const struct tv_context *const context = grouping->exec->context;
    partitions->grouping = grouping;
    partitions->depth = depth;
    partitions->max_own_bytes = tv_memory_grant(context, TV_MEMORY_BUFFER) / context->settings.n_threads;
    partitions->used = partitions->spilled = false;
    for (size_t p = 0; p < TV_GROUP_PARTITIONS; p++)
        partitions->at[p] = (struct tv_partition){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void tv_partitions_release(struct tv_partitions *partitions)
{
    for (struct tv_partition *partition = partitions->at; partition < partitions->at + TV_GROUP_PARTITIONS;
         partition++) {
        tv_groups_release(partitions->grouping, &partition->groups);
        for (size_t input = 0; input < TV_N_GROUP_INPUTS; input++) {
            tv_store_free(partition->stores[input]);
            tv_table_release(&partition->waiting[input]);
        }
        pthread_mutex_destroy(&partition->lock);
    }
}

tv_status tv_partition_flush(struct tv_partition *partition, struct tv_error *err)
{
    partition->waiting_bytes = 0;
    for (size_t input = 0; input < TV_N_GROUP_INPUTS; input++) {
        if (partition->waiting[input].n_rows == 0) continue;
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_TRY(tv_table_finish(&partition->waiting[input], &batch, err));
        TV_TRY(tv_store_add(partition->stores[input], &batch, err));
    }
    return TV_OK;
}

struct state_writer {
    struct tv_receiver receiver;
    struct tv_store *store;
};

static tv_status write_states(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    return tv_store_add(((struct state_writer *)receiver)->store, batch, err);
}

static tv_status spill(struct tv_partitions *partitions, struct tv_partition *partition, struct tv_error *err)
{
    const struct tv_grouping *const grouping = partitions->grouping;
    partitions->spilled = true;
    tv_meter_add(grouping->exec->meter, TV_PARTITIONS_SPILLED, 1);
    for (size_t input = 0; input < TV_N_GROUP_INPUTS; input++) {
        TV_NEED(tv_table_init(&partition->waiting[input], grouping->input_schemas[input]), err);
        TV_NEED(partition->stores[input] =
                    tv_store_new(grouping->exec, grouping->input_schemas[input], TV_ON_DISK),
                err);
    }
    struct state_writer writer = {{write_states}, partition->stores[TV_GROUP_STATES]};
    return tv_groups_save(grouping, &partition->groups, &writer.receiver, err);
}

static tv_status add_to_partition(struct tv_partitions *partitions, struct tv_partition *partition,
                                  enum tv_group_input input, struct tv_batch *batch, struct tv_error *err)
{
    const struct tv_context *const context = partitions->grouping->exec->context;
    if (partition->broken) return TV_OK;
    if (partition->stores[TV_GROUP_STATES]) {
        TV_TRY(tv_table_append(&partition->waiting[input], batch, err));
        partition->waiting_bytes += tv_batch_flat_bytes(batch);
        const size_t share = tv_memory_grant(context, TV_MEMORY_BUFFER) / TV_GROUP_PARTITIONS;
        return partition->waiting_bytes > TV_MIN(share, MAX_WAITING_BYTES)
                   ? tv_partition_flush(partition, err)
                   : TV_OK;
    }
    const struct tv_groups *const groups = &partition->groups;
    TV_TRY(tv_groups_add(partitions->grouping, &partition->groups, input, batch, err));
    const size_t n_bytes = groups->table_bytes + groups->held_bytes;
    return groups->count > 1 &&
                   !tv_memory_allows(context, TV_MEMORY_HASH_TABLE, n_bytes * TV_GROUP_PARTITIONS, 0)
               ? spill(partitions, partition, err)
               : TV_OK;
}

static bool add_positions(struct tv_batch *batch)
{
    struct tv_vector *const positions = tv_vector_new(TV_STORE_I64, batch->n_rows);
    for (size_t i = 0; positions && i < batch->n_rows; i++)
        positions->i64[i] = (int64_t)(batch->position + i);
    return tv_batch_add_column(batch, positions);
}

static tv_status distribute(struct tv_partitions *partitions, enum tv_group_input input,
                            struct tv_batch *batch, struct tv_error *err)
{
    const struct tv_grouping *const grouping = partitions->grouping;
    if (batch->n_columns < grouping->input_schemas[input]->n_fields) TV_NEED(add_positions(batch), err);
    TV_AUTO_PARTITIONING struct tv_partitioning by_hash = {0};
    TV_NEED(tv_partition_by_hash(batch, grouping->keys, partitions->depth, TV_GROUP_PARTITIONS, &by_hash),
            err);

    /* A partition that another thread has locked is put off until the others are done. */
    uint64_t pending = 0;
    for (size_t p = 0; p < TV_GROUP_PARTITIONS; p++)
        pending |= (uint64_t)(tv_partition_size(&by_hash, p) > 0) << p;
    for (size_t turn = 0; pending != 0; turn++) {
        const size_t p = turn % TV_GROUP_PARTITIONS;
        struct tv_partition *const partition = &partitions->at[p];
        if (!(pending >> p & 1)) continue;
        if ((turn < TV_GROUP_PARTITIONS ? pthread_mutex_trylock : pthread_mutex_lock)(&partition->lock) != 0)
            continue;
        TV_AUTO_BATCH struct tv_batch part = {0};
        const tv_status status = tv_partition_take(&by_hash, p, batch, &part)
                                     ? add_to_partition(partitions, partition, input, &part, err)
                                     : tv_fail_memory(err);
        partition->broken |= status == TV_ERR_MEMORY || status == TV_ERR_IO;
        pthread_mutex_unlock(&partition->lock);
        TV_TRY(status);
        pending &= ~((uint64_t)1 << p);
    }
    return TV_OK;
}

static tv_status add_states(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    return tv_local_groups_add((struct tv_local_groups *)receiver, TV_GROUP_STATES, batch, err);
}

struct tv_local_groups tv_local_groups_for(struct tv_partitions *partitions)
{
    return (struct tv_local_groups){.of_states = {add_states}, .partitions = partitions};
}

tv_status tv_local_groups_flush(struct tv_local_groups *local, struct tv_error *err)
{
    local->flushed = true;
    local->partitions->used = true;
    return tv_groups_save(local->partitions->grouping, &local->own, &local->of_states, err);
}

tv_status tv_local_groups_add(struct tv_local_groups *local, enum tv_group_input input,
                              struct tv_batch *batch, struct tv_error *err)
{
    struct tv_partitions *const partitions = local->partitions;
    if (local->flushed) return distribute(partitions, input, batch, err);
    const struct tv_context *const context = partitions->grouping->exec->context;
    const struct tv_groups *const own = &local->own;
    local->n_rows += batch->n_rows;
    TV_TRY(tv_groups_add(partitions->grouping, &local->own, input, batch, err));
    if (own->count < FEWEST_PARTITIONED_GROUPS || partitions->depth == MAX_DEPTH) return TV_OK;
    const size_t most_bytes = tv_grouping_can_disjoin(partitions->grouping) ? SIZE_MAX
                              : own->count < local->n_rows / 8 * 7          ? MAX_OWN_REPEATED_BYTES
                                                                            : MAX_OWN_BYTES;
    const bool large =
        partitions->depth == 0 && own->table_bytes > TV_MIN(most_bytes, partitions->max_own_bytes);
    const size_t held_bytes = (own->table_bytes + own->held_bytes) * context->settings.n_threads;
    return large || !tv_memory_allows(context, TV_MEMORY_HASH_TABLE, held_bytes, 0)
               ? tv_local_groups_flush(local, err)
               : TV_OK;
}
