#include "exec/join/key_set.h"

#include "exec/fault.h"
#include "exec/visit.h"

/* A range of up to so many values gets a bit for each. Others are hashed, and one in 32 then passes by
 * mistake. */
#define ALWAYS_EXACT_BITS ((uint64_t)1 << 23)
#define BITS_PER_KEY 32
#define HASH_MULTIPLIER 0x9E3779B97F4A7C15

struct tv_key_set {
    enum tv_type_id type;
    /* A key's bit is ((key - lowest) * multiplier) >> shift. */
    uint64_t lowest;
    uint64_t multiplier;
    unsigned shift;
    uint64_t n_bits; /* and one more, which is never set */
    _Atomic uint64_t *words;
};

static inline uint64_t bit_of(const struct tv_key_set *set, int64_t key)
{
    const uint64_t bit = ((uint64_t)key - set->lowest) * set->multiplier >> set->shift;
    return TV_MIN(bit, set->n_bits);
}

struct collector {
    struct tv_key_set *set;
    size_t column;
    _Atomic int64_t lowest;
    _Atomic int64_t highest;
};

static tv_status flatten_key(struct tv_batch *batch, size_t column, struct tv_vector **out,
                             struct tv_error *err)
{
    TV_TRY(tv_vector_unpack(&batch->columns[column], err));
    TV_NEED(*out = tv_vector_flatten(batch->columns[column]), err);
    return TV_OK;
}

static tv_status find_bounds(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct collector *const collector = state;
    TV_AUTO_VECTOR struct tv_vector *key = NULL;
    struct tv_zone zone;
    TV_TRY(flatten_key(batch, collector->column, &key, err));
    tv_zone_measure(key, batch->n_rows, &zone);
    if (!zone.has_bounds) return TV_OK;
    for (int64_t known = collector->lowest; zone.min.i64 < known;)
        if (atomic_compare_exchange_weak(&collector->lowest, &known, zone.min.i64)) break;
    for (int64_t known = collector->highest; zone.max.i64 > known;)
        if (atomic_compare_exchange_weak(&collector->highest, &known, zone.max.i64)) break;
    return TV_OK;
}

static tv_status add_keys(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct collector *const collector = state;
    TV_AUTO_VECTOR struct tv_vector *key = NULL;
    TV_TRY(flatten_key(batch, collector->column, &key, err));
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (key->valid && !key->valid[row]) continue;
        const uint64_t bit = bit_of(collector->set, key->i64[row]);
        atomic_fetch_or_explicit(&collector->set->words[bit / 64], (uint64_t)1 << bit % 64,
                                 memory_order_relaxed);
    }
    return TV_OK;
}

static tv_status visit_rows(const struct tv_exec *exec, struct tv_store *store, struct tv_visit visit,
                            struct tv_error *err)
{
    struct tv_flow *flow = NULL;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    TV_TRY(tv_flow_visit(exec, &flow, visit, err));
    return tv_flow_exhaust(exec, flow, err);
}

tv_status tv_key_set_collect(const struct tv_exec *exec, struct tv_store *store, size_t column,
                             const struct tv_key_set **out, struct tv_error *err)
{
    *out = NULL;
    struct tv_flow *flow = NULL;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    const enum tv_type_id type = flow->schema->fields[column].type.id;
    if (type != TV_INT && type != TV_DATE) return TV_OK;

    struct collector collector = {TV_NEW(exec->arena, struct tv_key_set), column, INT64_MAX, INT64_MIN};
    struct tv_key_set *const set = collector.set;
    const unsigned accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED;
    TV_NEED(set, err);
    TV_TRY(visit_rows(exec, store, (struct tv_visit){find_bounds, &collector, .accepts = accepts}, err));
    const uint64_t span =
        collector.lowest > collector.highest ? 0 : (uint64_t)collector.highest - (uint64_t)collector.lowest;
    const unsigned shift = (unsigned)__builtin_clzll(BITS_PER_KEY * (tv_store_rows(store) + 1));
    const uint64_t n_hashed_bits = (UINT64_MAX >> shift) + 1;
    if (span < TV_MAX(ALWAYS_EXACT_BITS, n_hashed_bits))
        *set = (struct tv_key_set){type, (uint64_t)collector.lowest, 1, .n_bits = span + 1};
    else
        *set = (struct tv_key_set){type, 0, HASH_MULTIPLIER, shift, .n_bits = n_hashed_bits};

    const size_t n_bytes = (set->n_bits / 64 + 1) * sizeof *set->words;
    if (!tv_memory_allows(exec->context, TV_MEMORY_CACHE, n_bytes, n_bytes)) return TV_OK;
    TV_NEED(set->words = tv_arena_array(exec->arena, n_bytes, 1), err);
    *out = set;
    return visit_rows(exec, store, (struct tv_visit){add_keys, &collector, .accepts = accepts}, err);
}

struct keeper {
    struct tv_op op;
    const struct tv_key_set *set;
    size_t column;
    const bool *reads;
};

/* Keeps the rows of one batch once its key is loaded. */
struct sifting {
    struct tv_receiver receiver;
    const struct keeper *keeper;
    struct tv_receiver *next;
};

TV_INLINE size_t list_members(const struct tv_key_set set, const struct tv_vector *key,
                              const uint32_t *selection, size_t n_selected, uint32_t *restrict rows)
{
    const uint64_t *const words = (const uint64_t *)set.words;
    const int64_t *const values = key->i64;
    const uint8_t *const valid = key->valid;
    size_t n_kept = 0;
    for (size_t i = 0; i < n_selected; i++) {
        const uint32_t row = selection ? selection[i] : (uint32_t)i;
        const uint64_t bit = bit_of(&set, values[row]);
        rows[n_kept] = row;
        n_kept += (words[bit / 64] >> bit % 64 & 1) | (valid && !valid[row]);
    }
    return n_kept;
}

static tv_status sift(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct sifting *const sifting = (const struct sifting *)receiver;
    const struct tv_key_set *const set = sifting->keeper->set;
    TV_AUTO_VECTOR struct tv_vector *key = NULL;
    TV_TRY(flatten_key(batch, sifting->keeper->column, &key, err));
    uint32_t *const rows = tv_alloc(batch->n_selected, sizeof *rows);
    TV_NEED(rows, err);
    tv_batch_select(batch, rows,
                    batch->selection ? list_members(*set, key, batch->selection, batch->n_selected, rows)
                                     : list_members(*set, key, NULL, batch->n_selected, rows));
    return sifting->next->push(sifting->next, batch, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct keeper *const keeper = (const struct keeper *)op;
    struct sifting sifting = {{sift}, keeper, next};
    return tv_load_and_push(batch, keeper->reads, &sifting.receiver, err);
}

tv_status tv_flow_keep_keys(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                            const struct tv_key_set *set, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .defers = true, .process = process};
    if (!set || (*flow)->schema->fields[column].type.id != set->type) return TV_OK;
    struct keeper *const keeper = TV_NEW(exec->arena, struct keeper);
    bool *const reads = tv_arena_array(exec->arena, (*flow)->schema->n_fields, sizeof *reads);
    TV_NEED(keeper && reads, err);
    reads[column] = true;
    *keeper = (struct keeper){{&class}, set, column, reads};
    tv_meter_strategy(exec->meter, set->shift > 0 ? "hashed keys" : "bitmap of keys");
    return tv_flow_step(exec, flow, &keeper->op, (*flow)->schema, err);
}
