/* strftime and strptime. DuckDB's layouts are the engine's, but for fractions of a second, offsets, and the
 * year that is taken when none is given. */
#include "sql/binder.h"

/* Milliseconds, microseconds and nanoseconds: digits alone, where the engine's %f starts with a point. */
static const struct fraction {
    char letter;
    const char *form;
} fractions[] = {
    {'g', "format(int(second(a) % 1 * 1000), '%03d')"},
    {'f', "format(int(second(a) % 1 * 1000000), '%06d')"},
    {'n', "format(int(second(a) % 1 * 1000000000), '%09d')"},
};

static const struct fraction *fraction_at(const char *at)
{
    for (size_t i = 0; at[0] == '%' && i < TV_COUNT(fractions); i++)
        if (at[1] == fractions[i].letter) return &fractions[i];
    return NULL;
}

static size_t piece_size(const char *at)
{
    return at[0] == '%' && at[1] ? 2 : 1;
}

/* Applies the form to the value and the layout so far, and empties that. */
static tv_status use_layout(const struct tv_sql *sql, const char *form, const struct tv_expr *value,
                            struct tv_bytes *layout, const struct tv_expr **out)
{
    const struct tv_expr *const args[] = {
        value, tv_expr_leaf(sql->arena, TV_EXPR_TEXT, tv_bytes_keep(layout, sql->arena))};
    layout->size = 0;
    return tv_sql_fill(sql, form, args, out);
}

static tv_status print_by(const struct tv_sql *sql, const struct tv_expr *value, const char *text,
                          const struct tv_expr **out)
{
    TV_AUTO_BYTES struct tv_bytes layout = {0};
    struct tv_exprs parts = {0};
    for (const char *at = text;; at += piece_size(at)) {
        const struct fraction *const fraction = fraction_at(at);
        if (fraction || !*at) {
            TV_TRY(use_layout(sql, "format_time(a, b)", value, &layout, out));
            TV_NEED(TV_PUSH(sql->arena, parts, *out), sql->err);
        }
        if (!*at) break;
        if (fraction) {
            TV_TRY(tv_sql_fill(sql, fraction->form, &value, out));
            TV_NEED(TV_PUSH(sql->arena, parts, *out), sql->err);
        } else if (strncmp(at, "%z", 2) == 0) {
            tv_bytes_add_text(&layout, "%:::z");
        } else if (strncmp(at, "%Z", 2) == 0) {
            tv_fail(sql->err, TV_ERR_UNSUPPORTED, "the name of a zone, %%Z, is not supported");
            return tv_hint(sql->err, "%%z shows the offset");
        } else {
            tv_bytes_add(&layout, at, piece_size(at));
        }
    }
    return parts.count == 1 ? TV_OK : tv_expr_call(sql->arena, "str_c", parts.at, parts.count, out, sql->err);
}

static tv_status parse_by(const struct tv_sql *sql, const struct tv_expr *value, const char *text, bool tries,
                          const struct tv_expr **out)
{
    TV_AUTO_BYTES struct tv_bytes layout = {0};
    bool has_year = false;
    for (const char *at = text; *at; at += piece_size(at)) {
        const bool starts_fraction = at[0] == '.' && fraction_at(at + 1);
        at += starts_fraction;
        has_year |= at[0] == '%' && at[1] && strchr("YyFG", at[1]);
        tv_bytes_add(&layout, starts_fraction ? "%f" : at, piece_size(at));
    }
    const char *const form = tv_arena_printf(sql->arena, "%sparse_time(%s)", tries ? "try_" : "",
                                             has_year ? "a, b" : "str_c('1900 ', str(a)), str_c('%Y ', b)");
    TV_NEED(form, sql->err);
    return use_layout(sql, form, value, &layout, out);
}

tv_status tv_sql_apply_layout(const struct tv_sql *sql, const struct tv_sql_expr *call,
                              const struct tv_expr *const *args, const struct tv_expr **out)
{
    /* strftime takes its arguments in either order. */
    if (strcmp(call->name, "strftime") == 0 && args[0]->kind == TV_EXPR_TEXT && !tv_expr_is_literal(args[1]))
        return print_by(sql, args[1], args[0]->text, out);
    const char *const text = args[1]->kind == TV_EXPR_TEXT ? args[1]->text : args[1]->value;
    if (args[1]->kind == TV_EXPR_NULL) {
        *out = args[1];
        return TV_OK;
    }
    if (text && strcmp(call->name, "strftime") == 0) return print_by(sql, args[0], text, out);
    if (text) return parse_by(sql, args[0], text, strcmp(call->name, "try_strptime") == 0, out);
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "the layout of %s must be text in quotes or an @argument",
            call->name);
    return tv_sql_point(sql, call->args.at[1]->at);
}
