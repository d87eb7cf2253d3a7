/* OVER, and the WINDOW clause. */
#include "base/list.h"
#include "sql/parser.h"
#include "value/caret.h"

#include <strings.h>

static tv_status fail_at(const struct tv_sql_parser *p, const char *at)
{
    return tv_hint_point(p->err, p->text, (size_t)(at - p->text));
}

static tv_status parse_edge(struct tv_sql_parser *p, bool is_end, struct tv_sql_edge *edge)
{
    *edge = (struct tv_sql_edge){.is_unbounded = tv_sql_takes(p, "UNBOUNDED")};
    if (edge->is_unbounded) return tv_sql_expect(p, is_end ? "FOLLOWING" : "PRECEDING");
    if (tv_sql_takes(p, "CURRENT ROW")) return TV_OK;
    TV_TRY(tv_sql_parse_operand(p, &edge->distance));
    edge->precedes = tv_sql_takes(p, "PRECEDING");
    return edge->precedes || tv_sql_takes(p, "FOLLOWING") ? TV_OK
                                                          : tv_sql_fail_expected(p, "PRECEDING or FOLLOWING");
}

static tv_status parse_frame(struct tv_sql_parser *p, struct tv_sql_over *over)
{
    static const char *const exclusions[] = {"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"};
    const bool has_end = tv_sql_takes(p, "BETWEEN");
    over->has_frame = true;
    TV_TRY(parse_edge(p, false, &over->edges[0]));
    if (has_end) {
        TV_TRY(tv_sql_expect(p, "AND"));
        TV_TRY(parse_edge(p, true, &over->edges[1]));
    }
    if (!tv_sql_takes(p, "EXCLUDE")) return TV_OK;
    for (over->exclusion = TV_EXCLUDE_NONE; over->exclusion <= TV_EXCLUDE_TIES; over->exclusion++)
        if (tv_sql_takes(p, exclusions[over->exclusion])) return TV_OK;
    return tv_sql_fail_expected(p, "CURRENT ROW, GROUP, TIES or NO OTHERS");
}

static tv_status parse_definition(struct tv_sql_parser *p, struct tv_sql_window *window)
{
    static const char *const units[] = {
        [TV_FRAME_ROWS] = "ROWS", [TV_FRAME_RANGE] = "RANGE", [TV_FRAME_GROUPS] = "GROUPS"};
    struct tv_sql_over *const over = window->over;
    TV_TRY(tv_sql_expect(p, "("));
    bool has_base = tv_sql_sees_name(p) && !tv_sql_sees(p, "PARTITION BY");
    for (size_t i = 0; i < TV_COUNT(units); i++)
        has_base &= !tv_sql_sees(p, units[i]);
    window->at = p->next->start;
    if (has_base) TV_TRY(tv_sql_take_name(p, &window->base));
    if (tv_sql_takes(p, "PARTITION BY")) TV_TRY(tv_sql_parse_exprs(p, &over->partition));
    if (tv_sql_takes(p, "ORDER BY")) TV_TRY(tv_sql_parse_keys(p, &over->order));
    for (size_t i = 0; i < TV_COUNT(units) && !over->has_frame; i++) {
        if (!tv_sql_takes(p, units[i])) continue;
        over->unit = (enum tv_frame_unit)i;
        TV_TRY(parse_frame(p, over));
    }
    return tv_sql_expect(p, ")");
}

static tv_status begin_window(struct tv_sql_parser *p, struct tv_sql_window *window)
{
    *window = (struct tv_sql_window){.at = p->next->start, .over = TV_NEW(p->arena, struct tv_sql_over)};
    TV_NEED(window->over, p->err);
    *window->over = (struct tv_sql_over){.unit = TV_FRAME_RANGE, .edges[0].is_unbounded = true};
    return TV_OK;
}

static const struct tv_sql_over *find_window(const struct tv_sql_parser *p, const char *name)
{
    for (size_t i = 0; i < p->windows.named.count; i++)
        if (strcasecmp(p->windows.named.at[i].name, name) == 0) return p->windows.named.at[i].over;
    return NULL;
}

/* Completes a window from the one that it names. */
static tv_status inherit(const struct tv_sql_parser *p, const struct tv_sql_window *window)
{
    const struct tv_sql_over *const base = find_window(p, window->base);
    struct tv_sql_over *const over = window->over;
    if (!base) {
        tv_fail(p->err, TV_ERR_SYNTAX, "no window %s", tv_quote_text(window->base).text);
        tv_hint(p->err, "define it after HAVING: WINDOW name AS (...)");
        return fail_at(p, window->at);
    }
    const char *const clash = over->partition.count > 0 && base->partition.count > 0 ? "PARTITION BY"
                              : over->order.count > 0 && base->order.count > 0       ? "ORDER BY"
                              : over->has_frame && base->has_frame                   ? "frame"
                                                                                     : NULL;
    if (clash) {
        tv_fail(p->err, TV_ERR_SYNTAX, "the window %s has its %s already", tv_quote_text(window->base).text,
                clash);
        return fail_at(p, window->at);
    }
    struct tv_sql_over whole = over->has_frame ? *over : *base;
    whole.partition = over->partition.count > 0 ? over->partition : base->partition;
    whole.order = over->order.count > 0 ? over->order : base->order;
    *over = whole;
    return TV_OK;
}

tv_status tv_sql_parse_over(struct tv_sql_parser *p, const struct tv_sql_over **out)
{
    struct tv_sql_window window;
    TV_TRY(begin_window(p, &window));
    *out = window.over;
    TV_TRY(tv_sql_sees_name(p) ? tv_sql_take_name(p, &window.base) : parse_definition(p, &window));
    if (window.base) TV_NEED(TV_PUSH(p->arena, p->windows.waiting, window), p->err);
    return TV_OK;
}

tv_status tv_sql_parse_windows(struct tv_sql_parser *p)
{
    do {
        struct tv_sql_window window;
        TV_TRY(begin_window(p, &window));
        TV_TRY(tv_sql_take_name(p, &window.name));
        if (find_window(p, window.name)) {
            tv_fail(p->err, TV_ERR_SYNTAX, "the window %s is defined twice", tv_quote_text(window.name).text);
            return fail_at(p, window.at);
        }
        TV_TRY(tv_sql_expect(p, "AS"));
        TV_TRY(parse_definition(p, &window));
        if (window.base) TV_TRY(inherit(p, &window));
        TV_NEED(TV_PUSH(p->arena, p->windows.named, window), p->err);
    } while (tv_sql_takes(p, ","));
    return TV_OK;
}

tv_status tv_sql_resolve_windows(struct tv_sql_parser *p)
{
    for (size_t i = 0; i < p->windows.waiting.count; i++)
        TV_TRY(inherit(p, &p->windows.waiting.at[i]));
    p->windows = (struct tv_sql_windows){0};
    return TV_OK;
}
