#include "exec/window/halves.h"

#include "exec/store.h"

bool tv_narrowing_init(struct tv_narrowing *narrowing, struct tv_arena *arena, size_t n_columns)
{
    *narrowing = (struct tv_narrowing){0, tv_arena_array(arena, n_columns, sizeof(size_t)),
                                       tv_arena_array(arena, n_columns, sizeof(size_t))};
    return narrowing->columns && narrowing->numbers;
}

size_t tv_narrowing_place(struct tv_narrowing *narrowing, size_t column)
{
    if (narrowing->numbers[column] == 0) {
        narrowing->columns[narrowing->count++] = column;
        narrowing->numbers[column] = narrowing->count;
    }
    return narrowing->numbers[column] - 1;
}

const size_t *tv_narrowing_places(struct tv_narrowing *narrowing, struct tv_arena *arena,
                                  const size_t *columns, size_t count)
{
    size_t *const places = tv_arena_array(arena, count, sizeof *places);
    for (size_t i = 0; places && i < count; i++)
        places[i] = tv_narrowing_place(narrowing, columns[i]);
    return places;
}

static void free_store(void *store)
{
    tv_store_free(store);
}

struct half {
    tv_half_computer *compute;
    const void *job;
    size_t first;
    size_t count;
};

/* In an arena of its own, so that one half's work is gone before the next begins. */
static tv_status store_half(const struct tv_exec *outer, struct tv_store *table, struct half half,
                            struct tv_flow **out, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_exec exec = *outer;
    exec.arena = &arena;
    struct tv_flow *flow = NULL;
    TV_TRY(tv_store_replay(&exec, table, false, &flow, err));
    TV_TRY(half.compute(&exec, half.job, half.first, half.count, &flow, err));
    struct tv_schema *const schema = tv_schema_new(outer->arena, half.count);
    size_t *const results = tv_arena_array(&arena, half.count, sizeof *results);
    TV_NEED(schema && results, err);
    for (size_t i = 0; i < half.count; i++) {
        results[i] = flow->schema->n_fields - half.count + i;
        tv_schema_add(schema, &flow->schema->fields[results[i]]);
    }
    struct tv_store *const store = tv_store_new(outer, schema, TV_ON_DISK);
    TV_NEED(store && tv_arena_defer(outer->arena, free_store, store), err);
    TV_TRY(tv_flow_pick(&exec, &flow, (struct tv_columns){half.count, results}, schema, err));
    TV_TRY(tv_store_fill(store, flow, err));
    return tv_store_replay(outer, store, true, out, err);
}

tv_status tv_flow_in_halves(const struct tv_exec *exec, struct tv_store *store, tv_half_computer *compute,
                            const void *job, size_t n_functions, struct tv_flow **out, struct tv_error *err)
{
    const size_t middle = n_functions / 2;
    struct tv_flow *flows[3];
    tv_meter_strategy(exec->meter, "windows in halves");
    TV_TRY(store_half(exec, store, (struct half){compute, job, 0, middle}, &flows[1], err));
    TV_TRY(
        store_half(exec, store, (struct half){compute, job, middle, n_functions - middle}, &flows[2], err));
    TV_TRY(tv_store_replay(exec, store, true, &flows[0], err));
    return tv_flows_beside(exec, flows, TV_COUNT(flows), out, err);
}
