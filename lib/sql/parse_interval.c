/* An INTERVAL is no value, so what works on one is rewritten as the parser meets it. */
#include "sql/parser.h"

#include <strings.h>

/* The first four have no fixed length. */
enum { N_CALENDAR_UNITS = 4 };
static const char *const units[] = {"decade", "year",   "quarter", "month",       "week",       "day",
                                    "hour",   "minute", "second",  "millisecond", "microsecond"};

/* TV_COUNT(units) for any other word. */
static size_t find_unit(const char *word)
{
    size_t i = 0;
    while (i < TV_COUNT(units) && strncasecmp(word, units[i], strlen(units[i])) != 0)
        i++;
    return i;
}

/* `second` may be NULL. */
static tv_status apply(struct tv_sql_parser *p, const char *function, const struct tv_sql_expr *first,
                       const struct tv_sql_expr *second, const struct tv_sql_expr **out)
{
    struct tv_sql_expr node = {.kind = TV_SQL_OPERATOR, .at = first->at, .name = function};
    TV_NEED(TV_PUSH(p->arena, node.args, first) && (!second || TV_PUSH(p->arena, node.args, second)), p->err);
    return tv_sql_keep(p, node, out);
}

static tv_status multiply(struct tv_sql_parser *p, struct tv_sql_expr *node, size_t side)
{
    const struct tv_sql_expr *const interval = node->args.at[side];
    node->kind = TV_SQL_INTERVAL;
    node->name = interval->name;
    node->args.count = 1;
    return apply(p, "*", interval->args.at[0], node->args.at[!side], &node->args.at[0]);
}

/* x - y > interval is x > y + interval. */
static tv_status compare(struct tv_sql_parser *p, struct tv_sql_expr *node, size_t side)
{
    const struct tv_sql_expr *const interval = node->args.at[side], *const other = node->args.at[!side];
    const struct tv_sql_expr *start = NULL;
    if (other->kind != TV_SQL_OPERATOR || strcmp(other->name, "-") != 0 ||
        find_unit(interval->name) < N_CALENDAR_UNITS)
        return TV_OK;
    TV_TRY(apply(p, "time", other->args.at[0], NULL, &node->args.at[!side]));
    TV_TRY(apply(p, "time", other->args.at[1], NULL, &start));
    return apply(p, "+", start, interval, &node->args.at[side]);
}

tv_status tv_sql_fold_interval(struct tv_sql_parser *p, struct tv_sql_expr *node)
{
    const size_t side = node->args.at[1]->kind == TV_SQL_INTERVAL;
    if (node->args.at[side]->kind != TV_SQL_INTERVAL) return TV_OK;
    if (strcmp(node->name, "*") == 0) return multiply(p, node, side);
    return strchr("=!<>", node->name[0]) ? compare(p, node, side) : TV_OK;
}

tv_status tv_sql_fold_interval_call(struct tv_sql_parser *p, struct tv_sql_expr *call)
{
    const struct tv_sql_expr **const args = call->args.at;
    const bool is_plain = !call->over && !call->filter && !call->distinct && call->order.count == 0;
    if (is_plain && call->args.count == 2 && strcmp(call->name, "date_add") == 0) {
        call->kind = TV_SQL_OPERATOR;
        call->name = "+";
    }
    if (is_plain && call->args.count == 1 && strncmp(call->name, "to_", strlen("to_")) == 0 &&
        find_unit(call->name + strlen("to_")) < TV_COUNT(units)) {
        call->kind = TV_SQL_INTERVAL;
        call->name += strlen("to_");
    }
    if (strcmp(call->name, "time_bucket") != 0 || call->args.count == 0 || args[0]->kind != TV_SQL_INTERVAL)
        return TV_OK;
    const struct tv_sql_expr *unit = NULL;
    TV_TRY(tv_sql_literal(p, TV_EXPR_TEXT, tv_arena_printf(p->arena, " %s", args[0]->name), &unit));
    return apply(p, "str_c", args[0]->args.at[0], unit, &args[0]);
}
