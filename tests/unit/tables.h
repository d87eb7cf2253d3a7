/* A run's surroundings and small tables, for tests that call operators directly. */
#ifndef TV_TESTS_TABLES_H
#define TV_TESTS_TABLES_H

#include "check.h"

#include "exec/ops.h"

#define NULL_INT INT64_MIN

struct run {
    struct tv_context context;
    struct tv_arena arena;
    struct tv_meter meter;
    struct tv_history history;
    struct tv_exec exec;
    struct tv_error err;
};

#define CHECK_OK(run, call)                                                \
    do {                                                                   \
        const tv_status status_ = (call);                                  \
        if (status_ != TV_OK) fprintf(stderr, "%s\n", (run)->err.message); \
        CHECK(status_ == TV_OK);                                           \
    } while (0)

static inline void start_run(struct run *run, size_t n_threads, size_t batch_rows, size_t limit_bytes)
{
    static const char *inputs[] = {"t.csv"};
    *run = (struct run){.history = {.n_inputs = 1, .inputs = inputs}};
    CHECK_OK(run, tv_context_init(&run->context, &run->err));
    run->context.settings.n_threads = n_threads;
    run->context.settings.batch_rows = batch_rows;
    run->context.settings.memory_limit_bytes = limit_bytes;
    run->exec = (struct tv_exec){
        .context = &run->context, .arena = &run->arena, .meter = &run->meter, .history = &run->history};
}

static inline void end_run(struct run *run)
{
    tv_arena_release(&run->arena);
    tv_context_release(&run->context);
}

/* A table of ints with origins. Each letter of `names` names a column; `cells` goes row by row. */
static inline struct tv_flow *int_table(struct run *run, const char *names, const int64_t *cells,
                                        size_t n_rows)
{
    const size_t n_columns = strlen(names);
    struct tv_schema *const schema = tv_schema_new(&run->arena, n_columns);
    TV_AUTO_BATCH struct tv_batch batch = {0};
    CHECK(schema && tv_batch_init(&batch, n_columns, n_rows) &&
          (batch.origins = tv_origins_new(0, 1, n_rows)));
    for (size_t i = 0; i < n_columns; i++) {
        char *const name = tv_arena_array(&run->arena, 2, 1);
        CHECK(name && (batch.columns[i] = tv_vector_new(TV_STORE_I64, n_rows)));
        name[0] = names[i];
        tv_schema_add(schema, &(struct tv_field){.name = name, .type.id = TV_INT, .nullable = true});
        for (size_t row = 0; row < n_rows; row++) {
            const union tv_cell cell = {.i64 = cells[row * n_columns + i]};
            CHECK(tv_vector_set(batch.columns[i], row, cell.i64 == NULL_INT ? NULL : &cell));
        }
    }
    struct tv_flow *flow = NULL;
    CHECK_OK(run, tv_flow_from_batch(&run->exec, &batch, schema, &flow, &run->err));
    return flow;
}

static inline int64_t int_at(const struct tv_vector *column, size_t row)
{
    union tv_cell cell;
    return tv_vector_get(column, row, &cell) ? cell.i64 : NULL_INT;
}

#endif
