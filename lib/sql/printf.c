/* printf and format of several values: each is printed by the engine's format, and the pieces are joined. */
#include "sql/binder.h"

struct printing {
    const struct tv_sql *sql;
    const struct tv_sql_expr *call;
    const struct tv_expr *const *args;
    size_t n_used; /* of the arguments, with the layout */
    struct tv_exprs pieces;
};

static tv_status fail_layout(const struct printing *job, tv_status status, const char *problem)
{
    tv_fail(job->sql->err, status, "the layout of %s %s", job->call->name, problem);
    return tv_sql_point(job->sql, job->call->args.at[0]->at);
}

static tv_status add_text(struct printing *job, const char *text, size_t n_bytes)
{
    struct tv_arena *const arena = job->sql->arena;
    const struct tv_expr *const leaf = tv_expr_leaf(arena, TV_EXPR_TEXT, tv_arena_text(arena, text, n_bytes));
    TV_NEED(leaf && TV_PUSH(arena, job->pieces, leaf), job->sql->err);
    return TV_OK;
}

/* Prints the next argument by a directive without its %, or as a cast does if that is empty or s. */
static tv_status add_value(struct printing *job, const char *directive, size_t n_bytes)
{
    const struct tv_sql *const sql = job->sql;
    if (job->n_used == job->call->args.count) return fail_layout(job, TV_ERR_SYNTAX, "asks for more values");
    const struct tv_expr *const args[] = {
        job->args[job->n_used++],
        tv_expr_leaf(sql->arena, TV_EXPR_TEXT,
                     tv_arena_printf(sql->arena, "%%%.*s", (int)n_bytes, directive))};
    const struct tv_expr *piece = NULL;
    TV_TRY(tv_sql_fill(sql, n_bytes == 0 || *directive == 's' ? "str_sql(a)" : "format(a, b)", args, &piece));
    TV_NEED(TV_PUSH(sql->arena, job->pieces, piece), sql->err);
    return TV_OK;
}

/* These move *at from the sign that opens a field to past its end. */
static tv_status add_directive(struct printing *job, const char **at)
{
    const char *const start = *at + 1;
    const size_t n_bytes = strspn(start, "-+ #,.0123456789");
    if (!start[n_bytes]) return fail_layout(job, TV_ERR_SYNTAX, "ends within a directive");
    *at = start + n_bytes + 1;
    return add_value(job, start, n_bytes + 1);
}

static tv_status add_braces(struct printing *job, const char **at)
{
    const char *const start = *at + 1;
    if (strncmp(*at, "{}", 2) == 0) {
        *at += 2;
        return add_value(job, "", 0);
    }
    const size_t n_bytes = strncmp(*at, "{:", 2) == 0 ? strspn(start + 1, "+.0123456789") + 1 : 0;
    if (n_bytes == 0 || !start[n_bytes] || !strchr("def", start[n_bytes]) || start[n_bytes + 1] != '}')
        return fail_layout(job, TV_ERR_UNSUPPORTED, "may have only fields such as {}, {:05d} and {:.2f}");
    *at = start + n_bytes + 2;
    return add_value(job, start + 1, n_bytes);
}

bool tv_sql_prints_several(const struct tv_sql_expr *call, const struct tv_expr *const *args)
{
    if (call->args.count == 0 || args[0]->kind != TV_EXPR_TEXT) return false;
    return strcmp(call->name, "printf") == 0
               ? call->args.count != 2
               : strcmp(call->name, "format") == 0 && strchr(args[0]->text, '{');
}

tv_status tv_sql_print_several(const struct tv_sql *sql, const struct tv_sql_expr *call,
                               const struct tv_expr *const *args, const struct tv_expr **out)
{
    struct printing job = {sql, call, args, .n_used = 1};
    const bool is_printf = strcmp(call->name, "printf") == 0;
    for (const char *at = args[0]->text;;) {
        const size_t n_plain = strcspn(at, is_printf ? "%" : "{}");
        const bool is_doubled = at[n_plain] && at[n_plain] == at[n_plain + 1];
        TV_TRY(add_text(&job, at, n_plain + is_doubled));
        at += n_plain + (is_doubled ? 2 : 0);
        if (!*at) break;
        if (!is_doubled) TV_TRY((is_printf ? add_directive : add_braces)(&job, &at));
    }
    if (job.n_used < call->args.count) return fail_layout(&job, TV_ERR_SYNTAX, "asks for fewer values");
    return tv_expr_call(sql->arena, "str_c", job.pieces.at, job.pieces.count, out, sql->err);
}
