/* Operators and values, by precedence climbing. */
#include "sql/parser.h"

enum level { OR, AND, NOT, COMPARE, MEMBER, CONCATENATE, SUM, PRODUCT, POWER, SIGN };

static const struct infix {
    const char *spelling;
    const char *function;
    enum level level;
} infixes[] = {
    {"OR", "||", OR},
    {"AND", "&&", AND},
    {"=", "==", COMPARE},
    {"==", "==", COMPARE},
    {"<>", "!=", COMPARE},
    {"!=", "!=", COMPARE},
    {"<", "<", COMPARE},
    {"<=", "<=", COMPARE},
    {">", ">", COMPARE},
    {">=", ">=", COMPARE},
    {"||", "str_c", CONCATENATE},
    {"+", "+", SUM},
    {"-", "-", SUM},
    {"*", "*", PRODUCT},
    {"/", "/", PRODUCT},
    {"//", "quotient_sql", PRODUCT},
    {"%", "remainder", PRODUCT},
    {"^", "^", POWER},
    {"**", "^", POWER},
};

static tv_status parse_level(struct tv_sql_parser *p, enum level level, const struct tv_sql_expr **out);

tv_status tv_sql_keep(struct tv_sql_parser *p, struct tv_sql_expr node, const struct tv_sql_expr **out)
{
    if (node.query || node.over || node.filter || node.order.count > 0) node.depth = p->deepest;
    for (size_t i = 0; i < node.args.count; i++)
        node.depth = TV_MAX(node.depth, node.args.at[i]->depth);
    if (++node.depth > TV_EXPR_MAX_DEPTH) return tv_expr_fail_depth(p->err);
    p->deepest = TV_MAX(p->deepest, node.depth);
    TV_NEED(*out = tv_arena_copy(p->arena, &node, 1, sizeof node), p->err);
    return TV_OK;
}

tv_status tv_sql_literal(struct tv_sql_parser *p, enum tv_expr_kind kind, const char *text,
                         const struct tv_sql_expr **out)
{
    const struct tv_sql_expr node = {
        .kind = TV_SQL_VALUE, .at = p->next[-1].start, .value = tv_expr_leaf(p->arena, kind, text)};
    TV_NEED(node.value, p->err);
    return tv_sql_keep(p, node, out);
}

/* Starts a node whose first argument is `first`. */
static tv_status begin(struct tv_sql_parser *p, enum tv_sql_expr_kind kind, const char *name,
                       const struct tv_sql_expr *first, struct tv_sql_expr *node)
{
    *node = (struct tv_sql_expr){.kind = kind, .at = first->at, .name = name};
    TV_NEED(TV_PUSH(p->arena, node->args, first), p->err);
    return TV_OK;
}

static tv_status wrap(struct tv_sql_parser *p, enum tv_sql_expr_kind kind, const char *name,
                      const struct tv_sql_expr **expr)
{
    struct tv_sql_expr node;
    TV_TRY(begin(p, kind, name, *expr, &node));
    return tv_sql_keep(p, node, expr);
}

static tv_status add_arg(struct tv_sql_parser *p, enum level level, struct tv_sql_exprs *args)
{
    const struct tv_sql_expr *arg = NULL;
    TV_TRY(parse_level(p, level, &arg));
    TV_NEED(TV_PUSH(p->arena, *args, arg), p->err);
    return TV_OK;
}

static tv_status parse_case(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    struct tv_sql_expr node = {.kind = TV_SQL_OPERATOR, .at = p->next[-1].start, .name = "case_when"};
    const struct tv_sql_expr *subject = NULL;
    if (!tv_sql_sees(p, "WHEN")) TV_TRY(tv_sql_parse_expr(p, &subject));
    do {
        TV_TRY(tv_sql_expect(p, "WHEN"));
        if (subject) {
            struct tv_sql_expr test;
            const struct tv_sql_expr *kept = NULL;
            TV_TRY(begin(p, TV_SQL_OPERATOR, "==", subject, &test));
            TV_TRY(add_arg(p, OR, &test.args));
            TV_TRY(tv_sql_keep(p, test, &kept));
            TV_NEED(TV_PUSH(p->arena, node.args, kept), p->err);
        } else {
            TV_TRY(add_arg(p, OR, &node.args));
        }
        TV_TRY(tv_sql_expect(p, "THEN"));
        TV_TRY(add_arg(p, OR, &node.args));
    } while (tv_sql_sees(p, "WHEN"));
    if (tv_sql_takes(p, "ELSE")) TV_TRY(add_arg(p, OR, &node.args));
    TV_TRY(tv_sql_expect(p, "END"));
    return tv_sql_keep(p, node, out);
}

/* INTERVAL 3 DAY, INTERVAL '3' DAY, INTERVAL (n) DAY or INTERVAL '3 days'. */
static tv_status parse_interval(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    const char *unit = "";
    if (p->next->kind == TV_TOKEN_TEXT) {
        const char *const text = tv_token_content(p->arena, p->next);
        TV_NEED(text, p->err);
        const size_t n_sign = *text == '-', n_bytes = n_sign + strspn(text + n_sign, "0123456789");
        if (n_bytes == n_sign) return tv_sql_fail_expected(p, "an interval such as '3 days'");
        p->next++;
        unit = text + n_bytes + strspn(text + n_bytes, " ");
        TV_TRY(tv_sql_literal(p, TV_EXPR_NUMBER, tv_arena_text(p->arena, text, n_bytes), out));
    } else {
        TV_TRY(parse_level(p, SIGN, out));
    }
    if (!*unit) TV_TRY(tv_sql_take_name(p, &unit));
    return wrap(p, TV_SQL_INTERVAL, unit, out);
}

static tv_status parse_argument(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    struct tv_sql_expr node = {.kind = TV_SQL_VALUE, .at = p->next->start};
    const char *const name = tv_token_content(p->arena, p->next++);
    TV_NEED(name, p->err);
    TV_TRY(tv_expr_argument(p->arena, p->arguments, name, p->text, node.at, &node.value, p->err));
    return tv_sql_keep(p, node, out);
}

/* The members of objects are columns with names such as user.address.city. */
static tv_status take_dotted_name(struct tv_sql_parser *p, const char **out)
{
    TV_AUTO_BYTES struct tv_bytes name = {0};
    for (bool has_more = true; has_more;) {
        TV_TRY(tv_sql_take_name(p, out));
        has_more = tv_sql_takes(p, ".");
        tv_bytes_printf(&name, "%s%s", *out, has_more ? "." : "");
    }
    TV_NEED(*out = tv_bytes_keep(&name, p->arena), p->err);
    return TV_OK;
}

tv_status tv_sql_parse_column(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    struct tv_sql_expr node = {.kind = TV_SQL_COLUMN, .at = p->next->start};
    const bool is_today = tv_sql_takes(p, "CURRENT_DATE");
    if (is_today || tv_sql_takes(p, "CURRENT_TIMESTAMP"))
        return tv_sql_keep(p, (struct tv_sql_expr){TV_SQL_CALL, node.at, .name = is_today ? "today" : "now"},
                           out);
    TV_TRY(tv_sql_take_name(p, &node.name));
    if (tv_sql_takes(p, ".")) {
        node.table = node.name;
        if (tv_sql_takes(p, "*"))
            node.kind = TV_SQL_STAR;
        else
            TV_TRY(take_dotted_name(p, &node.name));
    }
    return tv_sql_keep(p, node, out);
}

/* Completes a node with the query in parentheses that comes next. */
static tv_status parse_nested(struct tv_sql_parser *p, struct tv_sql_expr node,
                              const struct tv_sql_expr **out)
{
    const size_t deepest_outside = p->deepest;
    p->deepest = 0;
    TV_TRY(tv_sql_parse_subquery(p, &node.query));
    TV_TRY(tv_sql_keep(p, node, out));
    p->deepest = TV_MAX(p->deepest, deepest_outside);
    return TV_OK;
}

static tv_status parse_parenthesised(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    if (tv_sql_sees_query(p))
        return parse_nested(p, (struct tv_sql_expr){.kind = TV_SQL_SCALAR, .at = p->next->start}, out);
    struct tv_sql_expr row = {.kind = TV_SQL_ROW, .at = p->next++->start};
    TV_TRY(tv_sql_parse_exprs(p, &row.args));
    *out = row.args.at[0];
    if (row.args.count > 1) TV_TRY(tv_sql_keep(p, row, out));
    return tv_sql_expect(p, ")");
}

static tv_status parse_word(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    if (tv_sql_takes(p, "NULL")) return tv_sql_literal(p, TV_EXPR_NULL, "null", out);
    if (tv_sql_takes(p, "TRUE")) return tv_sql_literal(p, TV_EXPR_BOOL, "true", out);
    if (tv_sql_takes(p, "FALSE")) return tv_sql_literal(p, TV_EXPR_BOOL, "false", out);
    if (tv_sql_takes(p, "CASE")) return parse_case(p, out);
    const struct tv_token *const after = p->next + 1;
    const bool opens = tv_token_is(after, "(");
    if (opens && tv_sql_takes(p, "EXISTS"))
        return parse_nested(p, (struct tv_sql_expr){.kind = TV_SQL_EXISTS, .at = after[-1].start}, out);
    if (after->kind == TV_TOKEN_TEXT && (tv_sql_sees(p, "DATE") || tv_sql_sees(p, "TIMESTAMP"))) {
        const char *const cast = tv_sql_sees(p, "DATE") ? "date" : "time";
        p->next += 2;
        TV_TRY(tv_sql_literal(p, TV_EXPR_TEXT, tv_token_content(p->arena, after), out));
        return wrap(p, TV_SQL_OPERATOR, cast, out);
    }
    const bool starts_value = opens || after->kind == TV_TOKEN_TEXT || after->kind == TV_TOKEN_NUMBER ||
                              after->kind == TV_TOKEN_ARGUMENT;
    if (starts_value && tv_sql_takes(p, "INTERVAL")) return parse_interval(p, out);
    if (opens && (tv_sql_sees_name(p) || tv_sql_sees(p, "LEFT") || tv_sql_sees(p, "RIGHT")))
        return tv_sql_parse_call(p, out);
    return tv_sql_sees_name(p) ? tv_sql_parse_column(p, out) : tv_sql_fail_expected(p, "a value");
}

static tv_status parse_list(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    struct tv_sql_expr list = {.kind = TV_SQL_CALL, .at = p->next++->start, .name = "list_of"};
    if (!tv_sql_sees(p, "]")) TV_TRY(tv_sql_parse_exprs(p, &list.args));
    TV_TRY(tv_sql_expect(p, "]"));
    return tv_sql_keep(p, list, out);
}

/* An index, or `absent` if the mark `end` comes first. */
static tv_status add_index(struct tv_sql_parser *p, const char *end, const char *absent,
                           struct tv_sql_exprs *args)
{
    if (!tv_sql_sees(p, end)) return add_arg(p, OR, args);
    const struct tv_sql_expr *index = NULL;
    TV_TRY(tv_sql_literal(p, TV_EXPR_NUMBER, absent, &index));
    TV_NEED(TV_PUSH(p->arena, *args, index), p->err);
    return TV_OK;
}

/* What follows the bracket in list[i] or list[from:to]. */
static tv_status parse_subscript(struct tv_sql_parser *p, const struct tv_sql_expr **expr)
{
    struct tv_sql_expr item;
    TV_TRY(begin(p, TV_SQL_CALL, "list_get", *expr, &item));
    TV_TRY(add_index(p, ":", "1", &item.args));
    if (tv_sql_takes(p, ":")) {
        item.name = "list_slice";
        TV_TRY(add_index(p, "]", "-1", &item.args));
    }
    TV_TRY(tv_sql_expect(p, "]"));
    return tv_sql_keep(p, item, expr);
}

static tv_status parse_atom(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    const struct tv_token *const token = p->next;
    switch (token->kind) {
    case TV_TOKEN_NUMBER:
    case TV_TOKEN_TEXT:
        p->next++;
        return tv_sql_literal(p, token->kind == TV_TOKEN_TEXT ? TV_EXPR_TEXT : TV_EXPR_NUMBER,
                              tv_token_content(p->arena, token), out);
    case TV_TOKEN_ARGUMENT:
        return parse_argument(p, out);
    case TV_TOKEN_QUOTED_NAME:
        return tv_sql_parse_column(p, out);
    case TV_TOKEN_WORD:
        return parse_word(p, out);
    default:
        if (tv_sql_takes(p, "*"))
            return tv_sql_keep(p, (struct tv_sql_expr){.kind = TV_SQL_STAR, .at = token->start}, out);
        if (tv_sql_sees(p, "[")) return parse_list(p, out);
        return tv_sql_sees(p, "(") ? parse_parenthesised(p, out) : tv_sql_fail_expected(p, "a value");
    }
}

static tv_status parse_prefixed(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    if (tv_sql_takes(p, "+")) return parse_level(p, SIGN, out);
    const bool is_not = tv_sql_takes(p, "NOT");
    if (is_not || tv_sql_takes(p, "-")) {
        TV_TRY(parse_level(p, is_not ? NOT : SIGN, out));
        return wrap(p, TV_SQL_OPERATOR, is_not ? "!" : "neg", out);
    }
    TV_TRY(parse_atom(p, out));
    while (tv_sql_takes(p, "["))
        TV_TRY(parse_subscript(p, out));
    while (tv_sql_takes(p, "::"))
        TV_TRY(tv_sql_parse_type(p, false, out));
    return TV_OK;
}

static tv_status parse_is(struct tv_sql_parser *p, const struct tv_sql_expr **expr)
{
    bool negated = tv_sql_takes(p, "NOT");
    if (tv_sql_takes(p, "NULL") || tv_sql_takes(p, "UNKNOWN")) {
        TV_TRY(wrap(p, TV_SQL_OPERATOR, "is_null", expr));
    } else {
        if (tv_sql_takes(p, "DISTINCT FROM"))
            negated = !negated;
        else if (!tv_sql_sees(p, "TRUE") && !tv_sql_sees(p, "FALSE"))
            return tv_sql_fail_expected(p, "NULL, TRUE, FALSE or DISTINCT FROM");
        struct tv_sql_expr node;
        TV_TRY(begin(p, TV_SQL_CALL, "is same", *expr, &node));
        TV_TRY(add_arg(p, MEMBER, &node.args));
        TV_TRY(tv_sql_keep(p, node, expr));
    }
    return negated ? wrap(p, TV_SQL_OPERATOR, "!", expr) : TV_OK;
}

static bool sees_membership(const struct tv_sql_parser *p)
{
    return tv_sql_sees(p, "NOT") || tv_sql_sees(p, "IN") || tv_sql_sees(p, "BETWEEN") ||
           tv_sql_sees(p, "LIKE") || tv_sql_sees(p, "ILIKE") || tv_sql_sees(p, "SIMILAR TO") ||
           tv_sql_sees(p, "~") || tv_sql_sees(p, "! ~");
}

/* A comparison with ANY row of the query that comes next. */
static tv_status parse_any(struct tv_sql_parser *p, const char *comparison, const struct tv_sql_expr **expr)
{
    struct tv_sql_expr node;
    const bool is_in = strcmp(comparison, "==") == 0;
    TV_TRY(begin(p, is_in ? TV_SQL_IN_QUERY : TV_SQL_ANY, comparison, *expr, &node));
    if (is_in && (*expr)->kind == TV_SQL_ROW) node.args = (*expr)->args;
    return parse_nested(p, node, expr);
}

/* A test against the list that comes next. */
static tv_status parse_list_test(struct tv_sql_parser *p, const char *test, const struct tv_sql_expr **expr)
{
    if (!tv_sql_sees(p, "(") && !tv_sql_sees(p, "[") && !tv_sql_sees_name(p)) return tv_sql_expect(p, "(");
    struct tv_sql_expr node;
    TV_TRY(begin(p, TV_SQL_CALL, test, *expr, &node));
    TV_TRY(add_arg(p, CONCATENATE, &node.args));
    return tv_sql_keep(p, node, expr);
}

/* IN, BETWEEN or a test of a pattern, after any NOT. */
static tv_status parse_membership(struct tv_sql_parser *p, const struct tv_sql_expr **expr)
{
    struct tv_sql_expr node;
    TV_TRY(begin(p, TV_SQL_OPERATOR, "in", *expr, &node));
    if (tv_sql_takes(p, "IN")) {
        if (tv_sql_sees_query(p)) return parse_any(p, "==", expr);
        if (!tv_sql_takes(p, "(")) return parse_list_test(p, "is in list", expr);
        TV_TRY(tv_sql_parse_exprs(p, &node.args));
        TV_TRY(tv_sql_expect(p, ")"));
    } else if (tv_sql_takes(p, "BETWEEN")) {
        if (tv_sql_sees(p, "SYMMETRIC")) return tv_sql_fail_unsupported(p, "BETWEEN SYMMETRIC", NULL);
        node.name = "between";
        TV_TRY(add_arg(p, CONCATENATE, &node.args));
        TV_TRY(tv_sql_expect(p, "AND"));
        TV_TRY(add_arg(p, CONCATENATE, &node.args));
    } else if (tv_sql_takes(p, "SIMILAR TO") || tv_sql_takes(p, "~")) {
        node.kind = TV_SQL_CALL;
        node.name = "regexp_full_match";
        TV_TRY(add_arg(p, CONCATENATE, &node.args));
    } else {
        node.kind = TV_SQL_CALL;
        node.name = tv_sql_takes(p, "ILIKE") ? "is ilike" : tv_sql_takes(p, "LIKE") ? "is like" : NULL;
        if (!node.name) return tv_sql_fail_expected(p, "IN, BETWEEN or LIKE");
        TV_TRY(add_arg(p, CONCATENATE, &node.args));
        if (tv_sql_takes(p, "ESCAPE")) TV_TRY(add_arg(p, CONCATENATE, &node.args));
    }
    return tv_sql_keep(p, node, expr);
}

static const struct infix *infix_seen(const struct tv_sql_parser *p)
{
    for (size_t i = 0; i < TV_COUNT(infixes); i++)
        if (tv_sql_sees(p, infixes[i].spelling)) return &infixes[i];
    return NULL;
}

static bool takes_quantifier(struct tv_sql_parser *p, const char *word)
{
    const struct tv_token *const start = p->next;
    if (tv_sql_takes(p, word) && tv_sql_sees(p, "(") && tv_sql_sees_query(p)) return true;
    p->next = start;
    return false;
}

/* x < ALL (...) is NOT x >= ANY (...). */
static tv_status parse_all(struct tv_sql_parser *p, const char *comparison, const struct tv_sql_expr **expr)
{
    static const char *const opposites[] = {"==", "!=", "<", ">=", ">", "<="};
    size_t i = 0;
    while (strcmp(opposites[i], comparison) != 0)
        i++;
    TV_TRY(parse_any(p, opposites[i ^ 1], expr));
    return wrap(p, TV_SQL_OPERATOR, "!", expr);
}

static tv_status parse_quantified_list(struct tv_sql_parser *p, const char *comparison,
                                       const struct tv_sql_expr **expr)
{
    const bool is_all = tv_sql_sees(p, "ALL");
    if (strcmp(comparison, is_all ? "!=" : "==") != 0)
        return tv_sql_fail_unsupported(p, "this comparison with the items of a list",
                                       "write = ANY or <> ALL, or compare with list_min or list_max");
    p->next++;
    TV_TRY(parse_list_test(p, "is any item", expr));
    return is_all ? wrap(p, TV_SQL_OPERATOR, "!", expr) : TV_OK;
}

/* A run of AND, OR or || is one node, so it may have any length. */
static tv_status parse_infix(struct tv_sql_parser *p, const struct infix *infix,
                             const struct tv_sql_expr **expr)
{
    struct tv_sql_expr node;
    TV_TRY(begin(p, TV_SQL_OPERATOR, infix->function, *expr, &node));
    do {
        p->next++;
        if (infix->level == COMPARE && (takes_quantifier(p, "ANY") || takes_quantifier(p, "SOME")))
            return parse_any(p, infix->function, expr);
        if (infix->level == COMPARE && takes_quantifier(p, "ALL")) return parse_all(p, infix->function, expr);
        if (infix->level == COMPARE &&
            (tv_sql_sees(p, "ANY (") || tv_sql_sees(p, "SOME (") || tv_sql_sees(p, "ALL (")))
            return parse_quantified_list(p, infix->function, expr);
        TV_TRY(add_arg(p, infix->level + 1, &node.args));
    } while ((infix->level <= AND || infix->level == CONCATENATE) && infix_seen(p) == infix);
    TV_TRY(tv_sql_fold_interval(p, &node));
    return tv_sql_keep(p, node, expr);
}

static tv_status parse_level(struct tv_sql_parser *p, enum level level, const struct tv_sql_expr **out)
{
    TV_TRY(tv_sql_descend(p));
    TV_TRY(parse_prefixed(p, out));
    for (;;) {
        const struct infix *const infix = infix_seen(p);
        if (infix && infix->level >= level) {
            TV_TRY(parse_infix(p, infix, out));
        } else if (level <= COMPARE && tv_sql_takes(p, "IS")) {
            TV_TRY(parse_is(p, out));
        } else if (level <= COMPARE && tv_sql_takes(p, "ISNULL")) {
            TV_TRY(wrap(p, TV_SQL_OPERATOR, "is_null", out));
        } else if (level <= COMPARE && (tv_sql_takes(p, "NOTNULL") || tv_sql_takes(p, "NOT NULL"))) {
            TV_TRY(wrap(p, TV_SQL_OPERATOR, "is_null", out));
            TV_TRY(wrap(p, TV_SQL_OPERATOR, "!", out));
        } else if (level <= MEMBER && sees_membership(p)) {
            const bool negated = tv_sql_takes(p, "NOT") || tv_sql_takes(p, "!");
            TV_TRY(parse_membership(p, out));
            if (negated) TV_TRY(wrap(p, TV_SQL_OPERATOR, "!", out));
        } else {
            p->depth--;
            return TV_OK;
        }
    }
}

tv_status tv_sql_parse_expr(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    return parse_level(p, OR, out);
}

tv_status tv_sql_parse_operand(struct tv_sql_parser *p, const struct tv_sql_expr **out)
{
    return parse_level(p, CONCATENATE, out);
}

tv_status tv_sql_parse_exprs(struct tv_sql_parser *p, struct tv_sql_exprs *out)
{
    do
        TV_TRY(add_arg(p, OR, out));
    while (tv_sql_takes(p, ","));
    return TV_OK;
}

struct tv_sql_key tv_sql_parse_direction(struct tv_sql_parser *p)
{
    struct tv_sql_key key = {.descending = !tv_sql_takes(p, "ASC") && tv_sql_takes(p, "DESC")};
    key.nulls_first = !tv_sql_takes(p, "NULLS LAST") && tv_sql_takes(p, "NULLS FIRST");
    return key;
}

tv_status tv_sql_parse_keys(struct tv_sql_parser *p, struct tv_sql_keys *out)
{
    do {
        const struct tv_sql_expr *expr = NULL;
        TV_TRY(tv_sql_parse_expr(p, &expr));
        struct tv_sql_key key = tv_sql_parse_direction(p);
        key.expr = expr;
        TV_NEED(TV_PUSH(p->arena, *out, key), p->err);
    } while (tv_sql_takes(p, ","));
    return TV_OK;
}
