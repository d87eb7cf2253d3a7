/* The targets that read program text. Like a command line, it ends at the first NUL. */
#include "fuzz.h"

#include "plan/bind.h"
#include "shell/runs.h"
#include "sql/sql.h"

void fuzz_expression(struct tv_arena *arena, char *input, size_t size)
{
    const struct tv_expr *expr = NULL, *again = NULL;
    struct tv_error err;
    if (tv_expr_parse(arena, input, NULL, &expr, &err) != TV_OK) return;
    TV_AUTO_BYTES struct tv_bytes printed = {0};
    tv_expr_print(&printed, expr);
    REQUIRE(tv_expr_parse(arena, tv_bytes_keep(&printed, arena), NULL, &again, &err) == TV_OK);
    REQUIRE(tv_expr_equal(expr, again));

    static const char *const verbs[] = {"tv-mutate", "tv-mutate --by flag", "tv-group --by flag"};
    TV_AUTO_BYTES struct tv_bytes command = {0};
    tv_bytes_printf(&command, "%s -i " TABLE_FILE " ", verbs[size % TV_COUNT(verbs)]);
    tv_shell_quote(&command, tv_arena_printf(arena, "result= %s", input));
    run_both_ways(plan_of_pipeline, tv_bytes_keep(&command, arena), false);
}

static struct tv_bytes demand_message;

static tv_status plan_of_demand(struct tv_plan *plan, const char *text, const struct tv_node **root,
                                struct tv_error *err)
{
    struct tv_demand demand, again;
    TV_AUTO_BYTES struct tv_bytes printed = {0};
    TV_TRY(plan_of_pipeline(plan, text, root, err));
    TV_TRY(tv_plan_bind(plan, *root, root, err));
    const struct tv_schema *const table = (*root)->schema;
    REQUIRE(tv_demand_parse(plan, &demand_message, table, &demand, err) == TV_OK);
    REQUIRE(tv_demand_print(&printed, &demand, table, err) == TV_OK);
    REQUIRE(tv_demand_parse(plan, &printed, table, &again, err) == TV_OK);
    REQUIRE(again.rows.conditions.count == demand.rows.conditions.count &&
            again.rows.n_kept.value == demand.rows.n_kept.value);
    /* Which batches a condition fails on depends on their size. */
    for (size_t i = 0; i < demand.rows.conditions.count; i++)
        if (tv_expr_can_fail(demand.rows.conditions.at[i])) demand.rows.conditions.count = i;
    return tv_demand_apply(plan, &demand, root, err);
}

/* Unlike the others, it takes NULs, which end its words. */
void fuzz_demand(struct tv_arena *arena, char *input, size_t size)
{
    (void)arena;
    demand_message = (struct tv_bytes){.size = size};
    demand_message.data = input;
    run_both_ways(plan_of_demand, "tv-read " TABLE_FILE, false);
}

static void fuse_runs(struct tv_arena *arena, const char *text)
{
    struct tv_script script;
    struct tv_run *runs = NULL;
    struct tv_edits edits = {0};
    struct tv_error err;
    if (tv_script_scan(arena, text, &script, &err) != TV_OK || tv_script_doubt(&script)) return;
    script.keeps_receipts = strlen(text) % 2;
    REQUIRE(tv_script_runs(arena, &script, &runs, &err) == TV_OK);
    for (const struct tv_run *run = runs; run; run = run->next)
        REQUIRE(tv_run_fuse(arena, &script, run, "fused", "MARK", &edits, &err) == TV_OK);
    TV_AUTO_BYTES struct tv_bytes fused = {0};
    tv_edits_apply(&fused, text, &edits);
}

/* Scans, fuses and lowers, none of which reads a pipe or runs a command. */
void fuzz_shell(struct tv_arena *arena, char *input, size_t size)
{
    (void)size;
    fuse_runs(arena, input);
    struct tv_pipeline pipeline, again;
    struct tv_error err;
    if (tv_pipeline_parse(arena, input, &pipeline, &err) != TV_OK) return;
    TV_AUTO_BYTES struct tv_bytes printed = {0};
    tv_pipeline_print(&printed, &pipeline);
    REQUIRE(tv_pipeline_parse(arena, tv_bytes_keep(&printed, arena), &again, &err) == TV_OK);
    REQUIRE(again.n_stages == pipeline.n_stages);

    struct tv_context context = {.notes_lock = PTHREAD_MUTEX_INITIALIZER};
    struct tv_plan plan = {.context = &context, .arena = arena};
    const tv_status status = tv_pipeline_survey(&plan, &pipeline, NULL, &err);
    REQUIRE(status == TV_OK || tv_status_tag(status));
    tv_context_release(&context);
}

/* Every name and every path stands for the one table. */
static tv_status find_table(void *table, const char *name, bool is_file,
                            const struct tv_read_options *options, const struct tv_node **out,
                            struct tv_error *err)
{
    (void)name, (void)is_file, (void)options, (void)err;
    *out = table;
    return TV_OK;
}

static tv_status plan_of_query(struct tv_plan *plan, const char *text, const struct tv_node **root,
                               struct tv_error *err)
{
    const struct tv_node *table = NULL;
    TV_TRY(plan_of_pipeline(plan, "tv-read " TABLE_FILE, &table, err));
    const struct tv_sql_request request = {
        .arena = plan->arena, .stage = 1, .text = text, .find_table = find_table, .state = (void *)table};
    plan->optimizing.rewrites = true;
    return tv_sql_lower(&request, root, err);
}

/* LIMIT may end a run before a row that would fail. */
void fuzz_sql(struct tv_arena *arena, char *input, size_t size)
{
    (void)arena, (void)size;
    run_both_ways(plan_of_query, input, true);
}
