/* operators [RUNS [WORD]]: times plans on tables in memory, on one thread, checks the size of each result,
 * and prints a Markdown table. WORD keeps only the cases whose name holds it. */
#include "cases.h"

#include "keys/key_table.h"
#include "keys/mix.h"
#include "shell/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_RUNS 31
#define MAX_RUNS 10001
#define USUAL_ROWS 100000

struct counter {
    struct tv_sink sink;
    struct tv_drain drain;
    size_t n_rows;
};

static tv_status count_rows(struct tv_sink *sink, void *local, struct tv_batch *batch,
                            struct tv_sink_output *output, struct tv_error *err)
{
    (void)local, (void)output, (void)err;
    ((struct counter *)sink)->n_rows += batch->n_selected;
    return TV_OK;
}

static tv_status drain_into_counter(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                                    const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    return tv_flow_run(exec, flow, (struct tv_sink *)((char *)drain - offsetof(struct counter, drain)), err);
}

struct bench {
    struct tv_context context;
    size_t n_runs;
    const char *word;
    uint64_t nanoseconds[MAX_RUNS];
};

static tv_status run_plan(struct bench *bench, const struct operator_case *item, const struct tv_node *left,
                          const struct tv_node *right, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_plan plan = {.context = &bench->context, .arena = &arena};
    struct tv_pipeline pipeline;
    TV_TRY(tv_pipeline_parse(&arena, item->pipeline, &pipeline, err));
    TV_TRY(tv_pipeline_lower(&plan, &pipeline, left, err));
    const struct tv_node *root = tv_pipeline_last(&pipeline)->node;
    struct tv_nodes nodes = {0};
    TV_NEED(tv_node_list(&arena, root, &nodes), err);
    for (size_t i = 0; i < nodes.count; i++)
        if (tv_node_dataset(nodes.at[i])) TV_TRY(tv_node_replace(&arena, &root, nodes.at[i], right, err));
    const struct tv_sink_class class = {
        .accepts = item->selection_is_enough ? TV_ACCEPTS_ANY : TV_ACCEPTS_ENCODED, .consume = count_rows};
    struct counter counter = {.sink.class = &class, .drain.run = drain_into_counter};
    TV_TRY(tv_plan_run(&plan, root, &counter.drain, err));
    if (counter.n_rows == item->n_expected) return TV_OK;
    return tv_fail(err, TV_ERR_CHECK_FAILED, "%zu rows, not %zu", counter.n_rows, item->n_expected);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void report(struct bench *bench, const char *name)
{
    qsort(bench->nanoseconds, bench->n_runs, sizeof *bench->nanoseconds, compare_times);
    const uint64_t median = bench->nanoseconds[bench->n_runs / 2];
    const double microseconds = (double)median / 1000;
    printf("| %s | %.0f |\n", name, microseconds);
}

static tv_status time_case(struct bench *bench, const struct operator_case *item, struct tv_error *err)
{
    if (!strstr(item->name, bench->word)) return TV_OK;
    struct shape shape = item->shape;
    if (!shape.n_rows) shape.n_rows = USUAL_ROWS;
    if (!shape.n_categories) shape.n_categories = 100;
    if (!shape.n_columns) shape.n_columns = 4;
    const struct shape right_shape = {item->n_right, item->n_right, 3, false, shape.plain};

    TV_AUTO_ARENA struct tv_arena arena = {0};
    const size_t batch_rows = bench->context.settings.batch_rows;
    const struct tv_node *left = table_node(&arena, &shape, batch_rows);
    const struct tv_node *right = item->n_right ? table_node(&arena, &right_shape, batch_rows) : left;
    TV_NEED(left && right, err);
    for (size_t run = 0; run < bench->n_runs; run++) {
        const uint64_t start = tv_clock_nanoseconds();
        if (run_plan(bench, item, left, right, err) != TV_OK) return tv_error_prefix(err, "%s: ", item->name);
        bench->nanoseconds[run] = tv_clock_nanoseconds() - start;
    }
    report(bench, item->name);
    return TV_OK;
}

static void free_key_table(void *table)
{
    tv_key_table_free(table);
}

/* Too far apart to be addressed directly. */
static int64_t key_at(uint64_t index)
{
    return (int64_t)(index * index * 7919 + index);
}

/* Colliding keys have a column in front that makes every hash the same. */
static tv_status time_lookups(struct bench *bench, const char *name, bool colliding, struct tv_error *err)
{
    if (!strstr(name, bench->word)) return TV_OK;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    TV_AUTO_VECTOR struct tv_vector *keys = tv_vector_new(TV_STORE_I64, USUAL_ROWS);
    uint32_t *ids = tv_arena_array(&arena, USUAL_ROWS, sizeof *ids);
    TV_AUTO_VECTOR struct tv_vector *front =
        tv_vector_constant(TV_STORE_I64, &(union tv_cell){.i64 = (int64_t)TV_MIX_LEFT}, USUAL_ROWS);
    struct tv_vector *const columns[] = {colliding ? front : keys, keys};
    struct tv_key_table *table =
        tv_key_table_new((enum tv_storage[]){TV_STORE_I64, TV_STORE_I64}, colliding ? 2 : 1);
    TV_NEED(table && tv_arena_defer(&arena, free_key_table, table) && keys && front && ids, err);
    for (size_t row = 0; row < USUAL_ROWS; row++)
        keys->i64[row] = key_at(row);
    TV_TRY(tv_key_table_insert(table, columns, USUAL_ROWS, ids, err));
    for (size_t run = 0; run < bench->n_runs; run++) {
        memset(ids, 0, USUAL_ROWS * sizeof *ids);
        const uint64_t start = tv_clock_nanoseconds();
        TV_TRY(tv_key_table_find(table, columns, USUAL_ROWS, ids, err));
        bench->nanoseconds[run] = tv_clock_nanoseconds() - start;
    }
    for (size_t row = 0; row < USUAL_ROWS; row++)
        if (ids[row] != row) return tv_fail(err, TV_ERR_CHECK_FAILED, "%s: key %zu was not found", name, row);
    report(bench, name);
    return TV_OK;
}

static tv_status time_all(struct bench *bench, struct tv_error *err)
{
    bench->context.settings.n_threads = 1;
    puts("| Case | Microseconds |\n| --- | ---: |");
    for (size_t i = 0; i < n_cases; i++)
        TV_TRY(time_case(bench, &cases[i], err));
    TV_TRY(time_lookups(bench, "100,000 key lookups", false, err));
    TV_TRY(time_lookups(bench, "100,000 key lookups, all with one hash", true, err));
    return TV_OK;
}

int main(int argc, char **argv)
{
    static struct bench bench;
    bench.n_runs = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_RUNS;
    bench.word = argc > 2 ? argv[2] : "";
    if (argc > 3 || bench.n_runs < 1 || bench.n_runs > MAX_RUNS) {
        fputs("usage: operators [RUNS [WORD]]\n", stderr);
        return 2;
    }
    tv_memory_tune();
    struct tv_error err;
    const bool passed = tv_context_init(&bench.context, &err) == TV_OK && time_all(&bench, &err) == TV_OK;
    tv_context_release(&bench.context);
    if (!passed) fprintf(stderr, "operators: %s\n", err.message);
    return passed ? 0 : 1;
}
