/* Finding the columns that terms and conditions name. */
#include "base/list.h"
#include "column/cols.h"
#include "column/selectors.h"
#include "expr/function.h"
#include "expr/resolve.h"
#include "plan/bind.h"

/* The names in sight, and the terms so far. */
struct scope {
    struct tv_plan *plan;
    const struct tv_schema *input;
    struct tv_name_index names; /* of the input */
    struct tv_name_index made;  /* the new names so far */
    unsigned options;
    bool *is_listed; /* by column of the input: a list gives each once */
    struct tv_terms bound;
};

static void release_scope(struct scope *scope)
{
    tv_name_index_release(&scope->names);
    tv_name_index_release(&scope->made);
    tv_free(scope->is_listed);
}
#define AUTO_SCOPE __attribute__((cleanup(release_scope)))

static tv_status bind_leaf(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                           struct tv_error *err)
{
    const struct scope *const scope = state;
    struct tv_arena *const arena = scope->plan->arena;
    if (node->function && node->function->kind == TV_AGGREGATE && scope->options & TV_BIND_OUTSIDE_AGGREGATES)
        *replacement = node;
    if (node->kind != TV_EXPR_COLUMN || node->column) return TV_OK;
    struct tv_expr leaf = *node;
    size_t place = tv_name_index_match(&scope->names, node->text);
    if (place != TV_NO_COLUMN) {
        leaf.column = &scope->input->fields[place];
    } else if ((place = tv_name_index_match(&scope->made, node->text)) != TV_NO_COLUMN) {
        leaf.column = tv_arena_copy(arena, &scope->made.schema.fields[place], 1, sizeof *leaf.column);
    } else {
        const tv_status status = tv_schema_find(scope->input, node->text, &place, err);
        if (strcmp(node->text, "NA") != 0) return status;
        return tv_hint(err, "a missing value is written null, and is_null(x) tests for it");
    }
    TV_NEED(leaf.column && (*replacement = tv_arena_copy(arena, &leaf, 1, sizeof leaf)), err);
    return TV_OK;
}

/* The COLS of a call of cols(), or NULL for any other tree. */
static const char *listed_columns(const struct tv_expr *expr)
{
    if (!expr->function || !(expr->function->traits & TV_LISTS_COLUMNS)) return NULL;
    return expr->args[0]->kind == TV_EXPR_TEXT ? expr->args[0]->text : expr->args[0]->value;
}

static tv_status expand_lists(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                              struct tv_error *err)
{
    const struct scope *const scope = state;
    struct tv_arena *const arena = scope->plan->arena;
    bool has_list = false;
    for (size_t i = 0; i < node->n_args; i++)
        has_list |= listed_columns(node->args[i]) != NULL;
    if (!has_list) return TV_OK;
    struct tv_exprs args = {0};
    for (size_t i = 0; i < node->n_args; i++) {
        const struct tv_expr *arg = node->args[i];
        struct tv_columns columns = {0};
        if (listed_columns(arg)) {
            TV_TRY(tv_cols_resolve(arena, listed_columns(arg), scope->input, &columns, err));
        } else {
            TV_TRY(tv_expr_rewrite(arena, arg, expand_lists, state, &arg, err));
            TV_NEED(TV_PUSH(arena, args, arg), err);
        }
        for (size_t c = 0; c < columns.count; c++)
            TV_NEED(TV_PUSH(arena, args, tv_expr_column(arena, &scope->input->fields[columns.at[c]])), err);
    }
    return tv_expr_call(arena, node->function->name, args.at, args.count, replacement, err);
}

static tv_status bind_expr(struct scope *scope, enum tv_expr_role role, const struct tv_expr **expr,
                           struct tv_error *err)
{
    struct tv_arena *const arena = scope->plan->arena;
    TV_TRY(tv_expr_rewrite(arena, *expr, expand_lists, scope, expr, err));
    TV_TRY(
        tv_expr_resolve(arena, *expr, role, (struct tv_expr_names){&scope->names, &scope->made}, expr, err));
    return tv_expr_rewrite(arena, *expr, bind_leaf, scope, expr, err);
}

static tv_status add_value(struct scope *scope, const struct tv_term *written, const char *name,
                           const struct tv_expr *value, struct tv_error *err)
{
    TV_TRY((scope->options & TV_BIND_AS_RESULTS ? tv_terms_add_result : tv_terms_add_key)(
        scope->plan, &scope->bound, name, value, err));
    scope->bound.at[scope->bound.count - 1].descending = written->descending;
    return TV_OK;
}

static tv_status add_column(struct scope *scope, const struct tv_term *written, size_t place,
                            struct tv_error *err)
{
    const struct tv_field *const field = &scope->input->fields[place];
    return add_value(scope, written, field->name, tv_expr_column(scope->plan->arena, field), err);
}

static tv_status add_expr(struct scope *scope, const struct tv_term *written, const char *name,
                          const struct tv_expr *expr, struct tv_error *err)
{
    TV_TRY(bind_expr(scope, written->is_key ? TV_AS_KEY : TV_AS_RESULT, &expr, err));
    TV_TRY(add_value(scope, written, name, expr, err));
    struct tv_term *const term = &scope->bound.at[scope->bound.count - 1];
    term->text = written->text;
    TV_NEED(written->kind == TV_TERM_KEY || tv_name_index_add(&scope->made, term->column), err);
    return TV_OK;
}

static tv_status add_cols(struct scope *scope, const struct tv_term *written, struct tv_error *err)
{
    struct tv_columns columns;
    TV_TRY(tv_cols_resolve_in(scope->plan->arena, written->text, &scope->names, &columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        if (scope->is_listed[columns.at[i]] && written->kind == TV_TERM_COLS) continue;
        scope->is_listed[columns.at[i]] = true;
        TV_TRY(add_column(scope, written, columns.at[i], err));
    }
    return TV_OK;
}

static tv_status add_key(struct scope *scope, const struct tv_term *key, struct tv_error *err)
{
    const size_t place = tv_name_index_exact(&scope->names, key->text);
    if (place != TV_NO_COLUMN) return add_column(scope, key, place, err);
    /* `a*b` is a product, though it could be a glob. */
    if (key->expr && key->expr->kind != TV_EXPR_COLUMN &&
        tv_name_index_match(&scope->names, key->text) == TV_NO_COLUMN)
        return add_expr(scope, key, key->text, key->expr, err);
    const tv_status status = add_cols(scope, key, err);
    if (status == TV_OK || status == TV_ERR_MEMORY || key->expr || tv_is_selector(key->text) ||
        !strpbrk(key->text, "(+/<>=@"))
        return status;
    /* It was meant as an expression, so the parser's error is the one that helps. */
    const struct tv_expr *unused = NULL;
    return tv_expr_parse(scope->plan->arena, key->text, key->arguments, &unused, err);
}

/* In an expression the name goes in backticks, so that it stays a name. */
static char *fill_placeholders(struct tv_arena *arena, const char *text, const char *name, bool in_expression)
{
    TV_AUTO_BYTES struct tv_bytes filled = {0};
    char quote = 0;
    while (*text) {
        if (strncmp(text, TV_ACROSS_PLACEHOLDER, strlen(TV_ACROSS_PLACEHOLDER)) != 0) {
            if (in_expression && (quote ? *text == quote : strchr("`'\"", *text) != NULL))
                quote = (char)(quote ? 0 : *text);
            tv_bytes_add_char(&filled, *text++);
            continue;
        }
        const bool wraps = in_expression && !quote;
        if (wraps) tv_bytes_add_char(&filled, '`');
        for (const char *c = name; *c; c++) {
            if (*c == (wraps ? '`' : quote)) tv_bytes_add_char(&filled, *c);
            tv_bytes_add_char(&filled, *c);
        }
        if (wraps) tv_bytes_add_char(&filled, '`');
        text += strlen(TV_ACROSS_PLACEHOLDER);
    }
    return tv_bytes_keep(&filled, arena);
}

static tv_status add_across(struct scope *scope, const struct tv_term *written, struct tv_error *err)
{
    struct tv_arena *const arena = scope->plan->arena;
    struct tv_columns columns;
    TV_TRY(tv_cols_resolve_in(arena, written->across, &scope->names, &columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        const char *const column = scope->input->fields[columns.at[i]].name;
        const char *const text = fill_placeholders(arena, written->text, column, true);
        TV_NEED(text, err);
        const struct tv_expr *expr = NULL;
        TV_TRY(tv_expr_parse(arena, text, written->arguments, &expr, err));
        TV_TRY(add_expr(scope, written, fill_placeholders(arena, written->name, column, false), expr, err));
    }
    return TV_OK;
}

static tv_status add_term(struct scope *scope, const struct tv_term *term, struct tv_error *err)
{
    if (term->kind == TV_TERM_COLS) return add_cols(scope, term, err);
    if (term->kind == TV_TERM_KEY) return add_key(scope, term, err);
    if (term->kind == TV_TERM_ACROSS) return add_across(scope, term, err);
    if (!term->column) return add_expr(scope, term, term->name, term->expr, err);
    TV_NEED(TV_PUSH(scope->plan->arena, scope->bound, *term), err);
    return TV_OK;
}

tv_status tv_bind_terms(struct tv_plan *plan, struct tv_terms *terms, const struct tv_schema *input,
                        struct tv_terms earlier, unsigned options, struct tv_error *err)
{
    if (terms->count == 0) return TV_OK;
    AUTO_SCOPE struct scope scope = {plan, input, .options = options,
                                     .is_listed = tv_alloc_zeroed(input->n_fields, sizeof(bool))};
    TV_NEED(scope.is_listed && tv_name_index_init(&scope.names, input), err);
    for (size_t i = 0; i < earlier.count; i++)
        TV_NEED(!earlier.at[i].text || tv_name_index_add(&scope.made, earlier.at[i].column), err);
    for (size_t i = 0; i < terms->count; i++)
        TV_TRY(add_term(&scope, &terms->at[i], err));
    *terms = scope.bound;
    return TV_OK;
}

tv_status tv_bind_keys(struct tv_plan *plan, struct tv_terms *keys, const struct tv_schema *input,
                       struct tv_error *err)
{
    return tv_bind_terms(plan, keys, input, (struct tv_terms){0}, 0, err);
}

tv_status tv_bind_condition(struct tv_plan *plan, const struct tv_expr **condition, const char *complete,
                            const struct tv_schema *input, struct tv_error *err)
{
    struct tv_field type;
    if (*condition) {
        AUTO_SCOPE struct scope scope = {.plan = plan, .input = input};
        TV_NEED(tv_name_index_init(&scope.names, input), err);
        TV_TRY(bind_expr(&scope, TV_AS_KEY, condition, err));
        TV_TRY(tv_plan_type(plan, *condition, &type, err));
    }
    if (!complete) return TV_OK;
    struct tv_columns columns;
    struct tv_exprs parts = {0};
    TV_TRY(tv_cols_resolve(plan->arena, complete, input, &columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        const struct tv_expr *part = tv_expr_column(plan->arena, &input->fields[columns.at[i]]);
        TV_TRY(tv_expr_fill(plan->arena, "!is_null(a)", &part, &part, err));
        TV_NEED(TV_PUSH(plan->arena, parts, part), err);
    }
    if (*condition) TV_NEED(TV_PUSH(plan->arena, parts, *condition), err);
    return tv_expr_all_of(plan->arena, parts, condition, err);
}
