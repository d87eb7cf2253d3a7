#include "optimize/rule.h"

#include "base/list.h"
#include "plan/explain.h"

static tv_status log_event(const struct tv_optimizer *optimizer, bool fired, const struct tv_node *subject,
                           const char *text)
{
    TV_NEED(text, optimizer->err);
    struct tv_rule_log *const log = optimizer->plan->log;
    if (!log) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes line = {0};
    tv_node_describe(&line, subject);
    tv_bytes_printf(&line, ": %s", text);
    const struct tv_rule_event event = {optimizer->rule, fired, tv_bytes_keep(&line, optimizer->arena)};
    TV_NEED(event.text && TV_PUSH(optimizer->arena, *log, event), optimizer->err);
    return TV_OK;
}

tv_status tv_rule_fired(struct tv_optimizer *optimizer, const struct tv_node *subject, const char *text)
{
    optimizer->n_fired++;
    return log_event(optimizer, true, subject, text);
}

tv_status tv_rule_blocked(struct tv_optimizer *optimizer, const struct tv_node *subject, const char *text)
{
    return optimizer->is_settled ? log_event(optimizer, false, subject, text) : TV_OK;
}

tv_status tv_rule_filter(struct tv_optimizer *optimizer, struct tv_exprs parts, size_t stage,
                         const struct tv_node **node)
{
    struct tv_node filter = {
        &tv_filter_node,          NULL, stage, 1, node, .is_bound = (*node)->schema != NULL,
        .schema = (*node)->schema};
    TV_TRY(tv_expr_all_of(optimizer->arena, parts, &filter.condition, optimizer->err));
    return filter.condition ? tv_node_new(optimizer->arena, filter, 0, node, optimizer->err) : TV_OK;
}

tv_status tv_rule_change_scan(struct tv_optimizer *optimizer, const struct tv_node **root,
                              const struct tv_node *scan, const struct tv_scan_spec *spec)
{
    struct tv_node changed = *scan;
    const struct tv_node *with = NULL;
    changed.spec = spec;
    TV_TRY(tv_node_new(optimizer->arena, changed, sizeof *spec, &with, optimizer->err));
    return tv_node_replace(optimizer->arena, root, scan, with, optimizer->err);
}

const struct tv_node *tv_below_filters(const struct tv_node *node)
{
    while (tv_plain_condition(node))
        node = node->inputs[0];
    return node;
}

struct translation {
    struct tv_arena *arena;
    const struct tv_node *node;
    const struct tv_schema *input;
    bool is_stuck;
};

static tv_status find_source(void *state, const struct tv_expr *leaf, const struct tv_expr **replacement,
                             struct tv_error *err)
{
    struct translation *const translation = state;
    if (leaf->kind != TV_EXPR_COLUMN) return TV_OK;
    tv_column_id id = tv_expr_id(leaf);
    /* A result may be a mere copy, also of an earlier one. */
    const struct tv_terms results = translation->node->results;
    for (size_t i = results.count; i-- > 0;)
        if (results.at[i].column->id == id && results.at[i].expr->column) id = tv_expr_id(results.at[i].expr);
    const size_t place = tv_schema_place(translation->input, id);
    translation->is_stuck |= place == TV_NO_COLUMN;
    if (place != TV_NO_COLUMN)
        TV_NEED(*replacement = tv_expr_column(translation->arena, &translation->input->fields[place]), err);
    return TV_OK;
}

tv_status tv_expr_below(struct tv_optimizer *optimizer, const struct tv_expr *expr,
                        const struct tv_node *node, size_t input, const struct tv_expr **out)
{
    struct translation translation = {optimizer->arena, node, node->inputs[input]->schema, false};
    TV_TRY(tv_expr_rewrite(optimizer->arena, expr, find_source, &translation, out, optimizer->err));
    if (translation.is_stuck) *out = NULL;
    return TV_OK;
}
