#include "plan/explain.h"

#include "column/cols.h"

static void describe_term(struct tv_bytes *out, const struct tv_term *term, bool with_name)
{
    const bool has_name = term->kind == TV_TERM_EXPR || term->kind == TV_TERM_ACROSS;
    if (term->kind == TV_TERM_EXPR && term->expr->kind == TV_EXPR_COLUMN &&
        strcmp(term->name, term->expr->text) == 0)
        with_name = false;
    if (with_name && has_name) {
        tv_cols_quote(out, term->name);
        tv_bytes_add_char(out, '=');
    }
    if (term->kind == TV_TERM_EXPR)
        tv_expr_print(out, term->expr);
    else
        tv_bytes_add_text(out, term->text);
    if (term->descending) tv_bytes_add_text(out, ":desc");
}

static void describe_list(struct tv_bytes *out, const char *opening, struct tv_terms terms, bool with_names)
{
    for (size_t i = 0; i < terms.count; i++) {
        tv_bytes_add_text(out, i == 0 ? opening : ", ");
        describe_term(out, &terms.at[i], with_names);
    }
}

void tv_describe_terms(struct tv_bytes *out, const char *opening, struct tv_terms terms)
{
    describe_list(out, opening, terms, true);
}

void tv_describe_keys(struct tv_bytes *out, const char *opening, struct tv_terms keys)
{
    describe_list(out, opening, keys, false);
}

void tv_describe_condition(struct tv_bytes *out, const char *opening, const struct tv_expr *condition)
{
    if (!condition) return;
    tv_bytes_add_text(out, opening);
    tv_expr_print(out, condition);
}

void tv_node_describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_bytes_add_text(out, node->class->name);
    if (node->class->describe) {
        node->class->describe(out, node);
        return;
    }
    tv_describe_terms(out, " ", node->results);
    tv_describe_condition(out, " ", node->condition);
    tv_describe_terms(out, " by ", node->keys);
}

/* In the order in which rows flow, with any input but the first set in. */
static void list_nodes(struct tv_bytes *out, const struct tv_node *node, int depth)
{
    for (size_t i = 0; i < node->n_inputs; i++)
        list_nodes(out, node->inputs[i], depth + (i > 0));
    tv_bytes_printf(out, "%*s", 2 + 4 * depth, "");
    tv_node_describe(out, node);
    tv_bytes_add_char(out, '\n');
}

void tv_plan_explain(struct tv_bytes *out, const struct tv_node *before, const struct tv_node *after,
                     const struct tv_rule_log *log)
{
    tv_bytes_add_text(out, "before:\n");
    list_nodes(out, before, 0);
    tv_bytes_add_text(out, "after:\n");
    list_nodes(out, after, 0);
    tv_bytes_add_text(out, log->count > 0 ? "rules:\n" : "rules: none applies\n");
    for (size_t i = 0; i < log->count; i++)
        tv_bytes_printf(out, "  %s %s: %s\n", log->at[i].fired ? "fired  " : "blocked", log->at[i].rule,
                        log->at[i].text);
}
