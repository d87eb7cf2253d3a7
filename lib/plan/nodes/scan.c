#include "dataset/pipe.h"
#include "exec/retype.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes.h"
#include "plan/spell.h"

#include <inttypes.h>

#define MAX_ZONE_TESTS 16

tv_status tv_scan_new(struct tv_arena *arena, struct tv_dataset *dataset, size_t stage,
                      const struct tv_node **out, struct tv_error *err)
{
    TV_NEED(dataset, err);
    const struct tv_scan_spec spec = {.dataset = dataset};
    return tv_node_new(arena, (struct tv_node){&tv_scan_node, &spec, .stage = stage}, sizeof spec, out, err);
}

struct tv_dataset *tv_node_dataset(const struct tv_node *node)
{
    return node->class == &tv_scan_node ? ((const struct tv_scan_spec *)node->spec)->dataset : NULL;
}

bool tv_node_reads_files(const struct tv_node *node)
{
    for (size_t i = 0; i < node->n_inputs; i++)
        if (!tv_node_reads_files(node->inputs[i])) return false;
    return !tv_node_dataset(node) || tv_dataset_is_files(tv_node_dataset(node));
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_dataset *const dataset = tv_node_dataset(node);
    if (!dataset->schema) {
        if (plan->access == TV_OPENS_NOTHING ||
            (plan->access == TV_OPENS_FILES && !tv_dataset_is_files(dataset)))
            return tv_signal(err, TV_SCHEMA_UNKNOWN);
        if (plan->takes_demand) TV_TRY(tv_dataset_hear_names(plan->context, plan->arena, dataset, err));
        if (!dataset->schema) TV_TRY(tv_dataset_open(plan->context, plan->arena, dataset, err));
    }
    struct tv_schema *const all =
        tv_plan_columns(plan, dataset->schema ? dataset->schema : dataset->reader->schema);
    const struct tv_scan_spec spec = {.dataset = dataset, .all = all};
    TV_NEED((node->schema = all) && (node->spec = tv_arena_copy(plan->arena, &spec, 1, sizeof spec)), err);
    for (size_t i = 0; !tv_dataset_abilities(dataset).knows_types && i < all->n_fields; i++)
        if (!all->fields[i].text.list || (dataset->reader && dataset->reader->retyping))
            all->fields[i] =
                (struct tv_field){all->fields[i].name, .nullable = true, .id = all->fields[i].id};
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true, .sharding = TV_SHARDS_AS_SCAN};
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    (void)of_inputs;
    return tv_dataset_estimate(tv_node_dataset(node));
}

/* The filter above reports any mistake in the condition. */
static tv_status find_zone_tests(const struct tv_exec *exec, const struct tv_expr *condition,
                                 const struct tv_schema *schema, struct tv_read_hints *hints,
                                 struct tv_error *err)
{
    const struct tv_bound *bound = NULL;
    if (tv_bind_predicate(exec->context, exec->arena, condition, schema, &bound, err) != TV_OK)
        return err->status == TV_ERR_MEMORY ? TV_ERR_MEMORY : TV_OK;
    struct tv_zone_test *const tests = tv_arena_array(exec->arena, MAX_ZONE_TESTS, sizeof *tests);
    TV_NEED(hints->tests = tests, err);
    hints->n_tests = tv_bound_zone_tests(bound, tests, MAX_ZONE_TESTS);
    return TV_OK;
}

tv_status tv_scan_accepts(struct tv_plan *plan, const struct tv_node *scan, const struct tv_expr *condition,
                          bool *out, struct tv_error *err)
{
    const struct tv_scan_spec *const spec = scan->spec;
    *out = tv_dataset_abilities(spec->dataset).skips_rows;
    struct tv_field type;
    TV_TRY(tv_plan_type(plan, condition, &type, err));
    /* Several files have their types only once they are started, and then each takes what tests it can. */
    if (!*out || type.type.id == TV_NULL) return TV_OK;
    struct tv_read_hints hints = {0};
    TV_TRY(find_zone_tests(&(struct tv_exec){.context = plan->context, .arena = plan->arena}, condition,
                           spec->all, &hints, err));
    *out = hints.n_tests > 0;
    return TV_OK;
}

tv_status tv_scan_can_fail(struct tv_plan *plan, const struct tv_node *scan, const struct tv_expr *condition,
                           bool *out, struct tv_error *err)
{
    const struct tv_schema *const all = ((const struct tv_scan_spec *)scan->spec)->all;
    *out = tv_expr_can_fail(condition);
    if (!*out || !tv_expr_reads_only(condition, all)) return TV_OK;
    for (size_t i = 0; i < all->n_fields; i++)
        if (all->fields[i].type.id == TV_NULL && tv_expr_reads(condition, all->fields[i].id)) return TV_OK;
    const struct tv_bound *bound = NULL;
    if (tv_bind_predicate(plan->context, plan->arena, condition, all, &bound, err) != TV_OK)
        return err->status == TV_ERR_MEMORY ? TV_ERR_MEMORY : TV_OK;
    *out = tv_bound_can_fail(bound);
    return TV_OK;
}

static bool is_constant_in_files(const struct tv_scan_spec *spec, const struct tv_expr *expr)
{
    if (expr->kind == TV_EXPR_COLUMN)
        return tv_dataset_skips_files_by(spec->dataset, tv_schema_place(spec->all, tv_expr_id(expr)));
    for (size_t i = 0; i < expr->n_args; i++)
        if (!is_constant_in_files(spec, expr->args[i])) return false;
    return true;
}

tv_status tv_scan_file_test(struct tv_arena *arena, const struct tv_node *scan,
                            const struct tv_expr *condition, const struct tv_expr **out, struct tv_error *err)
{
    *out = !tv_expr_is_constant(condition) && is_constant_in_files(scan->spec, condition) ? condition : NULL;
    const bool is_and = tv_expr_is_call(condition, "&&");
    if (*out || !(is_and || tv_expr_is_call(condition, "||"))) return TV_OK;
    const struct tv_expr *sides[2];
    TV_TRY(tv_scan_file_test(arena, scan, condition->args[0], &sides[0], err));
    TV_TRY(tv_scan_file_test(arena, scan, condition->args[1], &sides[1], err));
    if (sides[0] && sides[1]) return tv_expr_call(arena, condition->text, sides, 2, out, err);
    if (is_and) *out = sides[0] ? sides[0] : sides[1];
    return TV_OK;
}

/* A test that fails rules nothing out: the filter above reports the failure, if a row has such a key. */
static tv_status apply_file_test(const struct tv_exec *exec, const struct tv_expr *test,
                                 const struct tv_schema *schema, struct tv_batch *files, struct tv_error *err)
{
    const struct tv_bound *bound = NULL;
    struct tv_evaluator evaluator = {0};
    tv_status status = tv_bind_predicate(exec->context, exec->arena, test, schema, &bound, err);
    if (status == TV_OK) status = tv_evaluate_filter(bound, &evaluator, files, NULL, err);
    tv_evaluator_release(&evaluator);
    return status == TV_ERR_MEMORY ? status : TV_OK;
}

/* Filters a table that has a row for each file. */
static tv_status rule_out_files(const struct tv_exec *exec, const struct tv_scan_spec *spec,
                                const struct tv_schema *schema, struct tv_read_hints *hints,
                                struct tv_error *err)
{
    struct tv_vector *const *const by_input = spec->dataset->reader->by_input;
    const size_t n_files = spec->dataset->paths.count;
    bool *const is_skipped = tv_arena_array(exec->arena, n_files, sizeof *is_skipped);
    struct tv_exprs tests = {0};
    TV_AUTO_BATCH struct tv_batch files = {0};
    TV_NEED(is_skipped && tv_expr_split(exec->arena, spec->file_tests, &tests) &&
                tv_batch_init(&files, schema->n_fields, n_files),
            err);
    for (size_t i = 0; i < schema->n_fields; i++)
        files.columns[i] =
            by_input[i] ? tv_vector_retain(by_input[i]) : tv_vector_new(TV_STORE_NONE, n_files);
    for (size_t i = 0; i < tests.count && files.n_selected > 0; i++)
        TV_TRY(apply_file_test(exec, tests.at[i], schema, &files, err));
    memset(is_skipped, true, n_files);
    for (size_t i = 0; i < files.n_selected; i++)
        is_skipped[tv_batch_row(&files, i)] = false;
    hints->skips_input = is_skipped;
    return TV_OK;
}

tv_status tv_scan_start(const struct tv_exec *exec, const struct tv_scan_spec *spec,
                        const struct tv_schema *columns, struct tv_read_hints *hints, struct tv_flow **out,
                        struct tv_error *err)
{
    struct tv_reader *const reader = spec->dataset->reader;
    const size_t *const places = tv_schema_places(exec->arena, spec->all, columns);
    bool *const wanted = tv_arena_array(exec->arena, spec->all->n_fields, sizeof *wanted);
    TV_NEED(places && wanted && (*out = TV_NEW(exec->arena, struct tv_flow)), err);
    for (size_t i = 0; i < columns->n_fields; i++)
        wanted[places[i]] = true;
    if (columns->n_fields < spec->all->n_fields) hints->wanted = wanted;

    /* The source belongs to the reader, so the flow must not release it. */
    **out = (struct tv_flow){.kind = TV_FLOW_SOURCE, .exec = exec};
    TV_TRY(reader->class->start(reader, hints, &(*out)->source, err));
    (*out)->source->is_live = reader->is_live;
    (*out)->schema = reader->schema;
    if (reader->schema->n_fields != spec->all->n_fields)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s has other columns than were announced",
                       spec->dataset->paths.at[0]);
    if (reader->retyping) TV_TRY(tv_flow_retype(exec, out, reader->retyping, err));
    return tv_flow_label(exec, out, 0, spec->all, err);
}

static bool knows_file_types(const struct tv_scan_spec *spec)
{
    for (size_t i = 0; i < spec->all->n_fields; i++)
        if (tv_dataset_skips_files_by(spec->dataset, i) && spec->all->fields[i].type.id == TV_NULL)
            return false;
    return true;
}

static void serve_top(struct tv_scan_top *top, struct tv_read_hints *hints)
{
    hints->origins |= top->is_fetched_from;
    top->first_input = hints->first_input;
    if (top->key == TV_NO_COLUMN) return;
    top->bound.prefix = UINT64_MAX;
    hints->top = &top->bound;
    hints->top_key = top->key;
    /* How many rows it gives depends on how soon the sort finds good ones. */
    hints->meter->cut_short = true;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_scan_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    const struct tv_reader *const reader = spec->dataset->reader;
    build->hints->defers = !exec->keep_hidden;
    if (spec->top) serve_top(spec->top, build->hints);
    /* Where the types are known already, the files that are ruled out need not even be started. */
    const bool rules_out = spec->file_tests && reader->by_input;
    const bool knows_types = rules_out && knows_file_types(spec);
    if (knows_types) TV_TRY(rule_out_files(exec, spec, spec->all, build->hints, err));
    TV_TRY(tv_scan_start(exec, spec, node->schema, build->hints, out, err));
    if (spec->tests) TV_TRY(find_zone_tests(exec, spec->tests, (*out)->schema, build->hints, err));
    if (rules_out && !knows_types) TV_TRY(rule_out_files(exec, spec, (*out)->schema, build->hints, err));
    return spec->limit.given ? tv_flow_slice(exec, out, 0, spec->limit.value, err) : TV_OK;
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    const struct tv_scan_spec *const spec = node->spec;
    const struct tv_strings paths = tv_dataset_operands(spec->dataset);
    const size_t n_shown = paths.count > 4 ? 3 : paths.count;
    for (size_t i = 0; i < n_shown; i++)
        tv_bytes_printf(out, " %s", strcmp(paths.at[i], "-") == 0 ? "stdin" : paths.at[i]);
    if (n_shown < paths.count) tv_bytes_printf(out, " and %zu more", paths.count - n_shown);
    if (paths.count != spec->dataset->paths.count)
        tv_bytes_printf(out, " (%zu files)", spec->dataset->paths.count);
    if (node->schema && node->schema->n_fields < spec->all->n_fields) {
        tv_bytes_printf(out, ", %zu of %zu columns", node->schema->n_fields, spec->all->n_fields);
        for (size_t i = 0; i < node->schema->n_fields; i++)
            tv_bytes_printf(out, "%s%s", i == 0 ? ": " : ", ", node->schema->fields[i].name);
    }
    tv_describe_condition(out, ", skipping files by ", spec->file_tests);
    tv_describe_condition(out, ", skipping by ", spec->tests);
    if (spec->top && spec->top->key != TV_NO_COLUMN)
        tv_bytes_printf(out, ", skipping by the top values of %s", spec->all->fields[spec->top->key].name);
    if (spec->limit.given) tv_bytes_printf(out, ", at most %" PRIu64 " rows", spec->limit.value);
    if (spec->dataset->options.share) tv_bytes_add_text(out, ", one share");
}

const struct tv_node_class tv_scan_node = {.name = "read",
                                           .bind = bind,
                                           .traits = traits,
                                           .estimate = estimate,
                                           .build = build,
                                           .describe = describe,
                                           .spell = tv_spell_scan,
                                           .spells_unbound = true};
