#include "plan/pieces.h"

#include "base/list.h"
#include "column/cols.h"
#include "column/print.h"
#include "expr/bind.h"

tv_status tv_names_parse(struct tv_arena *arena, const char *list, struct tv_strings *out,
                         struct tv_error *err)
{
    *out = (struct tv_strings){0};
    for (const char *rest = list; rest;) {
        const size_t length = tv_cols_span(rest, ",");
        const char *const name = tv_cols_unquote(arena, rest, length);
        TV_NEED(name && TV_PUSH(arena, *out, name), err);
        if (tv_utf8_valid_prefix(name, strlen(name)) != strlen(name))
            return tv_fail(err, TV_ERR_USAGE, "a name is not UTF-8");
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return TV_OK;
}

tv_status tv_piece_expr(struct tv_arena *arena, const struct tv_splitting *how, const struct tv_expr *text,
                        size_t piece, size_t count, const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_expr *const args[] = {
        text,
        tv_expr_leaf(arena, TV_EXPR_TEXT, how->pattern ? how->pattern : how->separator),
        tv_expr_leaf(arena, TV_EXPR_NUMBER, tv_arena_printf(arena, "%zu", piece + 1)),
        tv_expr_leaf(arena, TV_EXPR_NUMBER, tv_arena_printf(arena, "%zu", count)),
        tv_expr_leaf(arena, TV_EXPR_TEXT, how->too_few ? how->too_few : "error"),
        tv_expr_leaf(arena, TV_EXPR_TEXT, how->too_many ? how->too_many : "error")};
    if (how->pattern) return tv_expr_fill(arena, "str_match(str(a), b, c)", args, out, err);
    return tv_expr_call(arena, "str_piece", args, how->too_few || how->too_many ? TV_COUNT(args) : 4, out,
                        err);
}

static tv_status keep_text(struct tv_arena *arena, const struct tv_field *field, const union tv_cell *cell,
                           const char **out, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_print_cell(&text, field, cell);
    TV_NEED(*out = tv_bytes_keep(&text, arena), err);
    if (strlen(*out) == text.size) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s cannot name a column", tv_quote(text.data, text.size).text);
}

tv_status tv_names_compute(struct tv_plan *plan, const struct tv_expr *expr, const struct tv_schema *columns,
                           const char ***out, struct tv_error *err)
{
    struct tv_field field = {.name = "name", .type.id = TV_STR};
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_bind(plan->context, plan->arena, expr, &(struct tv_schema){1, &field, 1}, &bound, err));
    TV_AUTO_BATCH struct tv_batch names = {0};
    TV_NEED((*out = tv_arena_array(plan->arena, columns->n_fields, sizeof **out)) &&
                tv_batch_init(&names, 1, columns->n_fields) &&
                (names.columns[0] = tv_vector_new(TV_STORE_STR, columns->n_fields)),
            err);
    if (columns->n_fields == 0) return TV_OK;
    for (size_t i = 0; i < columns->n_fields; i++)
        TV_NEED(
            tv_vector_set_text(names.columns[0], i, columns->fields[i].name, strlen(columns->fields[i].name)),
            err);
    __attribute__((cleanup(tv_evaluator_release))) struct tv_evaluator evaluator = {0};
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    const tv_status status = tv_evaluate(bound, &evaluator, &names, &values, err);
    if (status != TV_OK) err->row = TV_NO_ROW;
    TV_TRY(status);
    for (size_t i = 0; i < columns->n_fields; i++) {
        union tv_cell cell;
        if (tv_vector_get(values, i, &cell))
            TV_TRY(keep_text(plan->arena, tv_bound_field(bound), &cell, &(*out)[i], err));
    }
    return TV_OK;
}
