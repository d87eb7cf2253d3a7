/* The rows are grouped once for each level: by all keys, by all but the last, and so on down to none. Where
 * the exact states of the finest groups can stand for the rows, only those are held. */
#include "base/list.h"
#include "column/unify.h"
#include "exec/calls.h"
#include "exec/lift.h"
#include "exec/visit.h"
#include "expr/function.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    struct tv_totals_spec *const spec = tv_arena_copy(plan->arena, node->spec, 1, sizeof *spec);
    TV_NEED(node->spec = spec, err);
    TV_TRY(tv_group_node.bind(plan, node, err));
    struct tv_schema *const schema = tv_schema_copy(plan->arena, node->schema, 0);
    TV_NEED(node->schema = schema, err);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const struct tv_field *const field = &schema->fields[i];
        schema->fields[i] = (struct tv_field){field->name, .nullable = true,
                                              .id = i < node->keys.count ? ++plan->last_id : field->id};
    }
    spec->labelled = schema->fields;
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){
        .uses_named_columns = true, .can_fail = true, .reads_first = 1, .lineage = TV_LINEAGE_LEVELS};
}

struct level {
    struct tv_arena *arena;
    struct tv_terms dropped; /* the keys that it totals over */
};

/* Outside an aggregate, such a key has no one value. */
static tv_status drop_keys(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                           struct tv_error *err)
{
    const struct level *const level = state;
    if (node->function && node->function->kind == TV_AGGREGATE) *replacement = node;
    for (size_t k = 0; node->column && k < level->dropped.count; k++)
        if (level->dropped.at[k].column->id == node->column->id)
            TV_NEED(*replacement = tv_expr_leaf(level->arena, TV_EXPR_NULL, "null"), err);
    return TV_OK;
}

struct survey {
    const struct tv_schema *input;
    bool merges;
};

static void survey_call(void *state, const struct tv_expr *node)
{
    struct survey *const survey = state;
    if (!node->function || node->function->kind != TV_AGGREGATE) return;
    survey->merges &= !(node->function->traits & TV_NO_SHARDS) && tv_expr_reads_only(node, survey->input);
    for (size_t i = 0; i < node->n_args; i++)
        survey->merges &= tv_expr_is_row_local(node->args[i]);
}

/* The groups of a subtotal do not come in the order of its rows. States are found by the names of their
 * calls, which no key may have. */
static bool merges_states(const struct tv_node *node)
{
    struct survey survey = {node->inputs[0]->schema, true};
    for (size_t i = 0; i < node->results.count; i++) {
        survey.merges &= tv_expr_ignores_order(node->results.at[i].expr);
        tv_expr_walk(node->results.at[i].expr, survey_call, &survey);
    }
    for (size_t k = 0; k < node->keys.count; k++)
        survey.merges &= !strchr(node->keys.at[k].name, '(');
    return survey.merges;
}

/* Gives the first n_keys keys, the results, and then that number. The rows have all keys computed, or are
 * states. */
static tv_status group_level(const struct tv_node *node, struct tv_build build, struct tv_store *rows,
                             size_t n_keys, struct tv_flow **out, struct tv_error *err)
{
    struct tv_arena *const arena = build.exec->arena;
    struct tv_node group = *node;
    group.spec = &(struct tv_group_spec){.phase = merges_states(node) ? TV_GROUP_MERGE : TV_GROUP_WHOLE};
    struct level level = {arena, {node->keys.count - n_keys, node->keys.at + n_keys}};
    group.keys =
        (struct tv_terms){n_keys, tv_arena_copy(arena, node->keys.at, n_keys, sizeof(struct tv_term))};
    group.results.at = tv_arena_copy(arena, node->results.at, node->results.count, sizeof(struct tv_term));
    TV_NEED(group.keys.at && group.results.at, err);
    for (struct tv_term *key = group.keys.at; key < group.keys.at + n_keys; key++)
        TV_NEED(key->expr = tv_expr_column(arena, key->column), err);
    for (struct tv_term *term = group.results.at; term < group.results.at + group.results.count; term++)
        TV_TRY(tv_expr_rewrite(arena, term->expr, drop_keys, &level, &term->expr, err));
    struct tv_flow *input;
    TV_TRY(tv_store_replay(build.exec, rows, n_keys == 0, &input, err));
    build.inputs = &input;
    TV_TRY(tv_group_node.build(&group, &build, out, err));
    const struct tv_definition number = {
        tv_expr_leaf(arena, TV_EXPR_NUMBER, tv_arena_printf(arena, "%zu", n_keys)), 0};
    const size_t *column = NULL;
    TV_NEED(number.expr, err);
    return tv_flow_define(build.exec, out, (struct tv_columns){0}, &number, 1, &column, err);
}

/* The levels one after another, the finest first: the keys, the level, and the results. */
static tv_status stack_levels(const struct tv_node *node, const struct tv_build *build, struct tv_store *rows,
                              struct tv_flow **out, struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const size_t n_keys = node->keys.count, n_results = node->results.count, count = n_keys + 1 + n_results;
    struct tv_flow **const flows = tv_arena_array(exec->arena, n_keys + 1, sizeof(struct tv_flow *));
    size_t *const sources = tv_arena_array(exec->arena, (n_keys + 1) * count, sizeof *sources);
    struct tv_schema *const schema = tv_schema_new(exec->arena, count);
    TV_NEED(flows && sources && schema, err);
    for (size_t i = 0, level = n_keys; i <= n_keys; i++, level--) {
        TV_TRY(group_level(node, *build, rows, level, &flows[i], err));
        for (size_t c = 0; c < count; c++) {
            const size_t from = sources[i * count + c] = c < level     ? c
                                                         : c < n_keys  ? TV_NO_COLUMN
                                                         : c == n_keys ? level + n_results
                                                                       : level + c - n_keys - 1;
            if (i == 0) tv_schema_add(schema, &flows[0]->schema->fields[from]);
            schema->fields[c].nullable |= from == TV_NO_COLUMN;
            const tv_column_id id = schema->fields[c].id;
            if (i > 0 && c > n_keys && !tv_field_stack(&schema->fields[c], &flows[i]->schema->fields[from]))
                return tv_fail(err, TV_ERR_TYPE_MISMATCH,
                               "the totals of %s have another type than its groups",
                               tv_quote_text(schema->fields[c].name).text);
            schema->fields[c].id = id;
        }
    }
    for (size_t i = 0; i <= n_keys; i++)
        TV_TRY(tv_flow_pick(exec, &flows[i], (struct tv_columns){count, sources + i * count}, schema, err));
    return tv_flow_concat(exec, flows, n_keys + 1, schema, out, err);
}

/* A leaf for a column of the flow, which gets an id past those of the plan. */
static const struct tv_expr *leaf_at(const struct tv_build *build, const struct tv_flow *flow, size_t column)
{
    flow->schema->fields[column].id = build->last_id + 1 + (tv_column_id)column;
    return tv_expr_column(build->exec->arena, &flow->schema->fields[column]);
}

/* Brings the groups that share their first keys together, where the first of them was, with their total last.
 */
static tv_status nest(const struct tv_build *build, size_t n_keys, struct tv_flow **flow,
                      struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const size_t number = (*flow)->schema->n_fields;
    const size_t *const keys = tv_first_columns(exec->arena, n_keys, 0);
    size_t *const order = tv_arena_array(exec->arena, n_keys - 1, sizeof *order);
    TV_NEED(keys && order, err);
    TV_TRY(tv_flow_number(exec, flow, err));
    for (size_t k = 1; k < n_keys; k++) {
        const struct tv_expr *const args[] = {
            leaf_at(build, *flow, n_keys), leaf_at(build, *flow, number),
            tv_expr_leaf(exec->arena, TV_EXPR_NUMBER, tv_arena_printf(exec->arena, "%zu", k))};
        struct tv_definition first = {0};
        const size_t *column = NULL;
        TV_TRY(tv_expr_fill(exec->arena, "case_when(a >= c, min(b))", args, &first.expr, err));
        TV_TRY(tv_flow_define(exec, flow, (struct tv_columns){k, keys}, &first, 1, &column, err));
        order[k - 1] = *column;
    }
    return tv_flow_sort_by(exec, flow, (struct tv_columns){n_keys - 1, order}, err);
}

struct label_check {
    const char *label;
    const struct tv_field *keys;
    size_t n_keys;
    const size_t *columns; /* that show them */
};

static tv_status check_labels(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct label_check *const check = state;
    const tv_str label = tv_str_view(check->label, strlen(check->label));
    const int64_t *const levels = batch->columns[check->n_keys]->i64;
    for (size_t row = 0; row < batch->n_rows; row++) {
        for (size_t k = 0; k < (size_t)levels[row]; k++) {
            if (!tv_str_equal(&batch->columns[check->columns[k]]->str[row], &label)) continue;
            tv_fail(err, TV_ERR_BAD_INPUT, "%s has the value %s, which labels the totals",
                    tv_quote_text(check->keys[k].name).text, tv_quote_text(check->label).text);
            return tv_hint(err, "filter out such rows, or give --totals-label");
        }
    }
    return TV_OK;
}

static tv_status add_labels(const struct tv_node *node, const struct tv_build *build, struct tv_flow **flow,
                            struct tv_error *err)
{
    const struct tv_totals_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    const size_t n_keys = node->keys.count;
    struct tv_definition *const labels = tv_arena_array(exec->arena, n_keys, sizeof *labels);
    struct label_check *const check = TV_NEW(exec->arena, struct label_check);
    TV_NEED(labels && check, err);
    *check = (struct label_check){spec->label, spec->labelled, n_keys, NULL};
    for (size_t k = 0; k < n_keys; k++) {
        const struct tv_expr *const args[] = {
            leaf_at(build, *flow, n_keys), leaf_at(build, *flow, k),
            tv_expr_leaf(exec->arena, TV_EXPR_NUMBER, tv_arena_printf(exec->arena, "%zu", k)),
            tv_expr_leaf(exec->arena, TV_EXPR_TEXT, spec->label)};
        labels[k].id = spec->labelled[k].id;
        TV_TRY(tv_expr_fill(exec->arena, "case_when(a > c, str(b), d)", args, &labels[k].expr, err));
    }
    TV_TRY(tv_flow_define(exec, flow, (struct tv_columns){0}, labels, n_keys, &check->columns, err));
    for (size_t k = 0; k < n_keys; k++) {
        const struct tv_field key = tv_field_of_values(&(*flow)->schema->fields[k]);
        if (key.type.id != TV_STR && key.type.id != TV_FACTOR && key.type.id != TV_NULL)
            (*flow)->schema->fields[check->columns[k]].text =
                (struct tv_text_facts){.kind = TV_TEXT_UNORDERED,
                                       .cause = "it holds the label of totals",
                                       .hint = "sort before tv-group --totals"};
    }
    return tv_flow_visit(exec, flow, (struct tv_visit){.visit = check_labels, .state = check}, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_columns keys;
    struct tv_store *rows;
    *out = build->inputs[0];
    struct tv_node partial = *node;
    partial.spec = &(struct tv_group_spec){.phase = TV_GROUP_PARTIAL};
    TV_TRY(merges_states(node) ? tv_group_node.build(&partial, build, out, err)
                               : tv_terms_compute(exec, out, node->keys, (struct tv_columns){0}, &keys, err));
    TV_TRY(tv_flow_store(exec, *out, &rows, err));
    TV_TRY(stack_levels(node, build, rows, out, err));
    if (node->keys.count > 1) TV_TRY(nest(build, node->keys.count, out, err));
    return add_labels(node, build, out, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_group_node.describe(out, node);
    tv_bytes_add_text(out, ", with totals");
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_totals_spec *const spec = node->spec;
    tv_group_node.spell(speller, node);
    tv_spell_flag(speller, "--totals", true);
    if (strcmp(spec->label, TV_TOTALS_LABEL) != 0)
        tv_shell_option(speller->out, "--totals-label", spec->label);
    for (size_t k = 0; !speller->problem && k < TV_MIN(node->keys.count, speller->stream->n_fields); k++)
        speller->stream->fields[k].id = spec->labelled[k].id;
}

const struct tv_node_class tv_totals_node = {
    .name = "group", .bind = bind, .traits = traits, .build = build, .describe = describe, .spell = spell};
