/* Calls, with the keywords that SQL puts among their arguments, and casts. */
#include "sql/parser.h"

#include <inttypes.h>

static const struct {
    const char *spelling;
    const char *cast;
} types[] = {
    {"BIGINT", "int"},
    {"INTEGER", "int"},
    {"INT", "int"},
    {"SMALLINT", "int"},
    {"TINYINT", "int"},
    {"HUGEINT", "int"},
    {"UBIGINT", "int"},
    {"UINTEGER", "int"},
    {"USMALLINT", "int"},
    {"UTINYINT", "int"},
    {"INT8", "int"},
    {"INT4", "int"},
    {"INT2", "int"},
    {"INT64", "int"},
    {"INT32", "int"},
    {"FLOAT8", "float"},
    {"FLOAT4", "float"},
    {"DOUBLE PRECISION", "float"},
    {"DOUBLE", "float"},
    {"FLOAT", "float"},
    {"REAL", "float"},
    {"DECIMAL", "dec"},
    {"NUMERIC", "dec"},
    {"DEC", "dec"},
    {"VARCHAR", "str"},
    {"TEXT", "str"},
    {"STRING", "str"},
    {"STR", "str"},
    {"CHARACTER VARYING", "str"},
    {"CHAR", "str"},
    {"BOOLEAN", "bool"},
    {"BOOL", "bool"},
    {"DATE", "date"},
    {"TIMESTAMP WITHOUT TIME ZONE", "time"},
    {"TIMESTAMP", "time"},
    {"DATETIME", "time"},
};

enum { DEFAULT_SCALE = 3 };

static tv_status push_arg(struct tv_sql_parser *p, struct tv_sql_expr *call, const struct tv_sql_expr *arg)
{
    TV_NEED(TV_PUSH(p->arena, call->args, arg), p->err);
    return TV_OK;
}

static tv_status parse_arg(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    const struct tv_sql_expr *arg = NULL;
    TV_TRY(tv_sql_parse_operand(p, &arg));
    return push_arg(p, call, arg);
}

static tv_status push_literal(struct tv_sql_parser *p, struct tv_sql_expr *call, enum tv_expr_kind kind,
                              const char *text)
{
    const struct tv_sql_expr *arg = NULL;
    TV_TRY(tv_sql_literal(p, kind, text, &arg));
    return push_arg(p, call, arg);
}

tv_status tv_sql_parse_type(struct tv_sql_parser *p, bool tries, const struct tv_sql_expr **value)
{
    const char *cast = NULL;
    for (size_t i = 0; !cast && i < TV_COUNT(types); i++)
        if (tv_sql_takes(p, types[i].spelling)) cast = types[i].cast;
    if (!cast && p->next->kind != TV_TOKEN_WORD) return tv_sql_fail_expected(p, "a type");
    if (!cast)
        return tv_sql_fail_unsupported(
            p, tv_quote(p->next->start, p->next->n_bytes).text,
            "the types are BIGINT, DECIMAL(p, s), DOUBLE, VARCHAR, BOOLEAN, DATE and TIMESTAMP");
    const bool is_dec = strcmp(cast, "dec") == 0;
    uint64_t size = 0, scale = DEFAULT_SCALE;
    if ((is_dec || strcmp(cast, "str") == 0) && tv_sql_takes(p, "(")) {
        scale = 0;
        TV_TRY(tv_sql_take_count(p, &size));
        if (is_dec && tv_sql_takes(p, ",")) TV_TRY(tv_sql_take_count(p, &scale));
        TV_TRY(tv_sql_expect(p, ")"));
    }
    const bool is_sqls_own = strcmp(cast, "bool") != 0 && strcmp(cast, "time") != 0;
    struct tv_sql_expr call = {
        .kind = is_sqls_own ? TV_SQL_CALL : TV_SQL_OPERATOR,
        .at = (*value)->at,
        .name = tv_arena_printf(p->arena, "%s%s%s", is_sqls_own ? "as " : "", tries ? "try_" : "", cast)};
    TV_NEED(call.name, p->err);
    TV_TRY(push_arg(p, &call, *value));
    if (is_dec) TV_TRY(push_literal(p, &call, TV_EXPR_NUMBER, tv_arena_printf(p->arena, "%" PRIu64, scale)));
    return tv_sql_keep(p, call, value);
}

/* TRIM([LEADING | TRAILING | BOTH] [characters] FROM text), or plain arguments. */
static tv_status parse_trim(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    if (tv_sql_takes(p, "LEADING"))
        call->name = "ltrim";
    else if (tv_sql_takes(p, "TRAILING"))
        call->name = "rtrim";
    else
        tv_sql_takes(p, "BOTH");
    if (!tv_sql_sees(p, "FROM")) TV_TRY(tv_sql_parse_exprs(p, &call->args));
    if (call->args.count > 1 || !tv_sql_takes(p, "FROM")) return TV_OK;
    const struct tv_sql_expr *const characters = call->args.count ? call->args.at[0] : NULL;
    call->args = (struct tv_sql_exprs){0};
    TV_TRY(parse_arg(p, call));
    return characters ? push_arg(p, call, characters) : TV_OK;
}

static tv_status parse_args(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    if (tv_sql_sees(p, ")")) return TV_OK;
    if (strcmp(call->name, "trim") == 0) return parse_trim(p, call);
    if (strcmp(call->name, "count") == 0 && tv_sql_takes(p, "*")) return TV_OK;
    if (strcmp(call->name, "position") == 0) {
        TV_TRY(parse_arg(p, call));
        TV_TRY(tv_sql_expect(p, "IN"));
        return parse_arg(p, call);
    }
    if (strcmp(call->name, "extract") == 0) {
        const char *field = NULL;
        call->name = "date_part";
        if (p->next->kind == TV_TOKEN_TEXT)
            field = tv_token_content(p->arena, p->next++);
        else
            TV_TRY(tv_sql_take_name(p, &field));
        TV_TRY(push_literal(p, call, TV_EXPR_TEXT, field));
        TV_TRY(tv_sql_expect(p, "FROM"));
        return parse_arg(p, call);
    }
    call->distinct = !tv_sql_takes(p, "ALL") && tv_sql_takes(p, "DISTINCT");
    if (call->distinct && strcmp(call->name, "count") == 0) call->name = "n_distinct";
    TV_TRY(tv_sql_parse_exprs(p, &call->args));
    if (strcmp(call->name, "substring") == 0 && call->args.count == 1 && tv_sql_takes(p, "FROM")) {
        TV_TRY(parse_arg(p, call));
        if (tv_sql_takes(p, "FOR")) TV_TRY(parse_arg(p, call));
    }
    return tv_sql_takes(p, "ORDER BY") ? tv_sql_parse_keys(p, &call->order) : TV_OK;
}

static void parse_null_treatment(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    if (!tv_sql_takes(p, "RESPECT NULLS") && tv_sql_takes(p, "IGNORE NULLS")) call->ignores_nulls = true;
}

/* For the percentiles and mode, the key is also what they work on. */
static tv_status parse_within_group(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    const bool is_percentile = strncmp(call->name, "percentile_", strlen("percentile_")) == 0;
    if (call->order.count > 0) return tv_sql_fail_unsupported(p, "a second ORDER BY", NULL);
    TV_TRY(tv_sql_expect(p, "( ORDER BY"));
    TV_TRY(tv_sql_parse_keys(p, &call->order));
    if (is_percentile || (strcmp(call->name, "mode") == 0 && call->args.count == 0)) {
        const struct tv_sql_exprs given = call->args;
        call->args = (struct tv_sql_exprs){0};
        for (size_t i = 0; i < call->order.count + given.count; i++)
            TV_TRY(push_arg(
                p, call, i < call->order.count ? call->order.at[i].expr : given.at[i - call->order.count]));
    }
    if (is_percentile)
        TV_NEED(call->name = tv_arena_printf(p->arena, "%s %s", call->name,
                                             call->order.at[0].descending ? "desc" : "asc"),
                p->err);
    return tv_sql_expect(p, ")");
}

/* What may follow the arguments. */
static tv_status parse_clauses(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    if (tv_sql_takes(p, "WITHIN GROUP")) TV_TRY(parse_within_group(p, call));
    if (tv_sql_takes(p, "FILTER (")) {
        tv_sql_takes(p, "WHERE");
        TV_TRY(tv_sql_parse_expr(p, &call->filter));
        TV_TRY(tv_sql_expect(p, ")"));
    }
    parse_null_treatment(p, call);
    return tv_sql_takes(p, "OVER") ? tv_sql_parse_over(p, &call->over) : TV_OK;
}

static tv_status parse_cast(struct tv_sql_parser *p, bool tries, const struct tv_sql_expr **out)
{
    TV_TRY(tv_sql_parse_expr(p, out));
    TV_TRY(tv_sql_expect(p, "AS"));
    TV_TRY(tv_sql_parse_type(p, tries, out));
    return tv_sql_expect(p, ")");
}

tv_status tv_sql_parse_call(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    const bool tries = tv_sql_takes(p, "TRY_CAST (");
    if (tries || tv_sql_takes(p, "CAST (")) return parse_cast(p, tries, out);

    char *const name = tv_token_content(p->arena, p->next);
    TV_NEED(name, p->err);
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z') *letter += 'a' - 'A';
    struct tv_sql_expr call = {.kind = TV_SQL_CALL, .at = p->next->start, .name = name};
    const size_t deepest_outside = p->deepest;
    p->deepest = 0;
    p->next += 2;
    TV_TRY(parse_args(p, &call));
    parse_null_treatment(p, &call);
    TV_TRY(tv_sql_expect(p, ")"));
    TV_TRY(parse_clauses(p, &call));
    TV_TRY(tv_sql_fold_interval_call(p, &call));
    TV_TRY(tv_sql_keep(p, call, out));
    p->deepest = TV_MAX(p->deepest, deepest_outside);
    return TV_OK;
}
