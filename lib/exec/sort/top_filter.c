/* Drops rows ahead of a top-k sort. Each thread keeps, for each group, a heap of the best prefixes of the
 * first key that it has seen. */
#include "exec/collect.h"
#include "exec/fault.h"
#include "exec/sort/order.h"
#include "keys/key_table.h"

#define MAX_TOP ((size_t)1 << 20)
#define MAX_TOP_IN_GROUPS 32
#define FETCH_AHEAD 48

struct top_filter {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_sort_column key;
    struct tv_columns by;
    size_t top;
    const struct tv_sort_column *tie_key; /* the second key, if rows that tie in the first are sifted by it */
    const bool *reads;                    /* by column */
    struct tv_top_bound *bound;           /* or NULL */
    bool prefix_decides;                  /* a row that ties with a thread's earlier one comes after it */
};

struct heaps {
    struct tv_key_table *groups;
    uint64_t *prefixes; /* `top` for each group, the worst first */
    size_t n_prefixes;
    size_t capacity;
    uint64_t tied;          /* the worst prefix, when `tie_prefixes` were last emptied */
    uint64_t *tie_prefixes; /* a heap for the second key of the rows that have it */
    bool given_up;
};

static void replace_worst(uint64_t *heap, size_t size, uint64_t prefix)
{
    size_t at = 0;
    for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= prefix) break;
        heap[at] = heap[child];
    }
    heap[at] = prefix;
}

static tv_status take_selected(struct tv_batch *batch, size_t column, struct tv_vector **out,
                               struct tv_error *err)
{
    TV_TRY(tv_vector_unpack(&batch->columns[column], err));
    *out = batch->selection ? tv_vector_take(batch->columns[column], batch->selection, batch->n_selected)
                            : tv_vector_retain(batch->columns[column]);
    TV_NEED(*out, err);
    return TV_OK;
}

static tv_status find_groups(const struct top_filter *filter, struct heaps *heaps, struct tv_batch *batch,
                             uint32_t *ids, struct tv_error *err)
{
    if (!heaps->groups) TV_NEED(heaps->groups = tv_key_table_for(filter->schema, filter->by), err);
    TV_AUTO_BATCH struct tv_batch keys = {0};
    TV_NEED(tv_batch_init(&keys, filter->by.count, batch->n_selected), err);
    for (size_t k = 0; k < filter->by.count; k++)
        TV_TRY(take_selected(batch, filter->by.at[k], &keys.columns[k], err));
    TV_TRY(tv_key_table_insert(heaps->groups, keys.columns, keys.n_rows, ids, err));
    const size_t n_prefixes = tv_key_table_size(heaps->groups) * filter->top;
    TV_NEED(tv_reserve(&heaps->prefixes, &heaps->capacity, n_prefixes, sizeof *heaps->prefixes), err);
    for (; heaps->n_prefixes < n_prefixes; heaps->n_prefixes++)
        heaps->prefixes[heaps->n_prefixes] = UINT64_MAX;
    return TV_OK;
}

/* Lists the rows that pass. The greatest prefix also marks an empty place, so it ties. */
static size_t pass_rows(const struct top_filter *filter, uint64_t *heaps, const uint64_t *prefixes,
                        size_t n_rows, const uint32_t *ids, uint32_t *rows)
{
    size_t n_passed = 0;
    const size_t n_fetching = filter->by.count > 0 && n_rows > FETCH_AHEAD ? n_rows - FETCH_AHEAD : 0;
    for (size_t i = 0; i < n_rows; i++) {
        if (i < n_fetching) __builtin_prefetch(heaps + ids[i + FETCH_AHEAD] * filter->top);
        uint64_t *const heap = heaps + ids[i] * filter->top;
        if (TV_LIKELY(prefixes[i] > heap[0])) continue;
        if (prefixes[i] < heap[0])
            replace_worst(heap, filter->top, prefixes[i]);
        else if (filter->prefix_decides && prefixes[i] != UINT64_MAX)
            continue;
        rows[n_passed++] = (uint32_t)i;
    }
    /* Where each row is better than the last, all have passed, and the later ones have pushed most out again.
     */
    size_t n_kept = 0;
    for (size_t i = 0; i < n_passed; i++) {
        rows[n_kept] = rows[i];
        n_kept += prefixes[rows[i]] <= heaps[ids[rows[i]] * filter->top];
    }
    return n_kept;
}

static void release_heaps(void *local)
{
    struct heaps *const heaps = local;
    tv_key_table_free(heaps->groups);
    tv_free(heaps->prefixes);
    tv_free(heaps->tie_prefixes);
    *heaps = (struct heaps){.given_up = true};
}

/* Counts of groups, days and the like tie in most rows. `places` are those that have passed so far, among the
 * selected rows. */
static tv_status pass_ties(const struct top_filter *filter, struct heaps *heaps, struct tv_batch *batch,
                           const uint64_t *prefixes, uint32_t *places, size_t *n_places, struct tv_error *err)
{
    const uint64_t worst = heaps->prefixes[0];
    if (worst == UINT64_MAX || *n_places <= filter->top ||
        tv_vector_is_deferred(batch->columns[filter->tie_key->column]))
        return TV_OK;
    if (!heaps->tie_prefixes || heaps->tied != worst) {
        if (!heaps->tie_prefixes) TV_NEED(heaps->tie_prefixes = tv_alloc(filter->top, sizeof worst), err);
        memset(heaps->tie_prefixes, 0xff, filter->top * sizeof worst);
        heaps->tied = worst;
    }
    TV_AUTO_VECTOR struct tv_vector *key = NULL;
    TV_TRY(take_selected(batch, filter->tie_key->column, &key, err));
    TV_AUTO_FREE uint64_t *seconds = tv_alloc(batch->n_selected, sizeof *seconds);
    TV_NEED(tv_vector_replace(&key, tv_vector_flatten(key)) && seconds, err);
    tv_sort_prefixes(&(struct tv_sort_key){key, filter->tie_key->descending}, batch->n_selected, seconds);
    size_t n_passed = 0;
    for (size_t i = 0; i < *n_places; i++) {
        const uint32_t place = places[i];
        if (prefixes[place] == worst && seconds[place] > heaps->tie_prefixes[0]) continue;
        if (prefixes[place] == worst) replace_worst(heaps->tie_prefixes, filter->top, seconds[place]);
        places[n_passed++] = place;
    }
    *n_places = n_passed;
    return TV_OK;
}

struct sifting {
    struct tv_receiver receiver;
    const struct top_filter *filter;
    struct heaps *heaps;
    struct tv_receiver *next;
};

static tv_status sift(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct sifting *const sifting = (const struct sifting *)receiver;
    const struct top_filter *const filter = sifting->filter;
    struct heaps *const heaps = sifting->heaps;
    TV_AUTO_VECTOR struct tv_vector *key = NULL;
    TV_TRY(take_selected(batch, filter->key.column, &key, err));
    TV_AUTO_FREE uint64_t *prefixes = tv_alloc(batch->n_selected, sizeof *prefixes);
    TV_AUTO_FREE uint32_t *rows = tv_alloc(batch->n_selected, sizeof *rows);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(batch->n_selected, sizeof *ids);
    TV_NEED(tv_vector_replace(&key, tv_vector_flatten(key)) && prefixes && rows && ids, err);
    TV_TRY(find_groups(filter, heaps, batch, ids, err));
    tv_sort_prefixes(&(struct tv_sort_key){key, filter->key.descending}, batch->n_selected, prefixes);
    size_t n_passed = pass_rows(filter, heaps->prefixes, prefixes, batch->n_selected, ids, rows);
    if (filter->tie_key) TV_TRY(pass_ties(filter, heaps, batch, prefixes, rows, &n_passed, err));
    if (filter->bound) tv_top_bound_lower(filter->bound, heaps->prefixes[0]);
    for (size_t i = 0; batch->selection && i < n_passed; i++)
        rows[i] = batch->selection[rows[i]];
    tv_batch_select(batch, rows, n_passed);
    rows = NULL;
    return sifting->next->push(sifting->next, batch, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    const struct top_filter *const filter = (const struct top_filter *)op;
    struct heaps *const heaps = local;
    const struct tv_context *const context = filter->exec->context;
    /* The groups' keys take more than the heaps, and the sort that follows needs as much again. */
    const size_t n_bytes = heaps->n_prefixes * 4 * sizeof(uint64_t) * context->settings.n_threads;
    if (!tv_memory_allows(context, TV_MEMORY_WORK, n_bytes, n_bytes)) release_heaps(heaps);
    if (heaps->given_up) return next->push(next, batch, err);
    struct sifting sifting = {{sift}, filter, heaps, next};
    return tv_load_and_push(batch, filter->reads, &sifting.receiver, err);
}

tv_status tv_flow_top_filter(const struct tv_exec *exec, struct tv_flow **flow,
                             const struct tv_sort_request *request, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY,
                                             .defers = true,
                                             .local_size = sizeof(struct heaps),
                                             .process = process,
                                             .release_local = release_heaps};
    if (request->n_keys == 0 || request->top == 0 ||
        request->top > (request->by.count > 0 ? MAX_TOP_IN_GROUPS : MAX_TOP))
        return TV_OK;
    const struct tv_schema *const schema = (*flow)->schema;
    const enum tv_storage storage = tv_type_storage(&schema->fields[request->keys[0].column].type);
    struct top_filter *const filter = TV_NEW(exec->arena, struct top_filter);
    bool *const reads = tv_arena_array(exec->arena, schema->n_fields, sizeof *reads);
    TV_NEED(filter && reads, err);
    reads[request->keys[0].column] = true;
    for (size_t k = 0; k < request->by.count; k++)
        reads[request->by.at[k]] = true;
    const bool is_exact = tv_storage_width(storage) <= sizeof(uint64_t);
    const bool sifts_ties = is_exact && request->n_keys > 1 && request->by.count == 0;
    *filter = (struct top_filter){{&class},
                                  exec,
                                  schema,
                                  request->keys[0],
                                  request->by,
                                  request->top,
                                  sifts_ties ? &request->keys[1] : NULL,
                                  reads,
                                  request->bound,
                                  request->n_keys == 1 && is_exact && !request->keeps_ties};
    tv_meter_strategy(exec->meter, "top-k heaps");
    return tv_flow_step(exec, flow, &filter->op, schema, err);
}
