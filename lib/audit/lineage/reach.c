#include "audit/lineage/reach.h"

#include "column/batch.h"
#include "expr/factor.h"

#include <inttypes.h>
#include <stdlib.h>

/* No table is this long, so an offset that gets here stands for the end of the group. */
#define FAR ((int64_t)1 << TV_ORIGIN_ROW_BITS)

static struct tv_span move(struct tv_span span, int64_t first_by, int64_t last_by)
{
    return (struct tv_span){span.first <= -FAR ? -FAR : span.first + first_by,
                            span.last >= FAR ? FAR : span.last + last_by};
}

static void add_span(struct tv_reach *reach, struct tv_span span)
{
    if (span.first == 0 && span.last == 0) return;
    for (struct tv_span *known = reach->spans; known < reach->spans + reach->n_spans; known++) {
        const bool touches = known->first <= span.last + 1 && span.first <= known->last + 1;
        if (!touches && known < &reach->spans[TV_MAX_SPANS - 1]) continue;
        *known = (struct tv_span){TV_MIN(known->first, span.first), TV_MAX(known->last, span.last)};
        return;
    }
    reach->spans[reach->n_spans++] = span;
}

/* A window's second argument, or -1 unless it is a plain count. */
static int64_t count_of(const struct tv_expr *call)
{
    if (call->n_args < 2) return 1;
    const struct tv_expr *const count = call->args[1];
    if (count->kind != TV_EXPR_NUMBER && count->kind != TV_EXPR_ARGUMENT) return -1;
    char *end = NULL;
    const long long value = strtoll(count->kind == TV_EXPR_NUMBER ? count->text : count->value, &end, 10);
    return *end == '\0' && value < FAR ? value : -1;
}

static bool starts_with(const struct tv_expr *call, const char *prefix)
{
    return strncmp(call->function->name, prefix, strlen(prefix)) == 0;
}

/* Where a call's first argument is read, if the call is evaluated within the span. */
static struct tv_span span_of_call(const struct tv_expr *call, struct tv_span span)
{
    const int64_t count = count_of(call);
    if (call->function->kind == TV_SCALAR || tv_function_finds_levels(call->function) ||
        tv_expr_is_call(call, "desc"))
        return span;
    if (count >= 0 && tv_expr_is_call(call, "lag")) return move(span, -count, -count);
    if (count >= 0 && tv_expr_is_call(call, "lead")) return move(span, count, count);
    if (count >= 1 && starts_with(call, "roll_")) return move(span, 1 - count, 0);
    if (starts_with(call, "cum") || tv_expr_is_call(call, "fill_down") ||
        (tv_expr_is_call(call, "row_number") && call->n_args == 0))
        return (struct tv_span){-FAR, span.last};
    return (struct tv_span){tv_expr_is_call(call, "fill_up") ? span.first : -FAR, FAR};
}

static void add_column(struct tv_reach *reach, const char *name, struct tv_span span,
                       struct tv_made_columns made)
{
    add_span(reach, span);
    const size_t column = tv_schema_match(made.names, name);
    for (size_t i = 0; column != TV_NO_COLUMN && i < made.reaches[column].n_spans; i++) {
        const struct tv_span own = made.reaches[column].spans[i], moved = move(span, own.first, own.last);
        add_span(reach, (struct tv_span){own.first <= -FAR ? -FAR : moved.first,
                                         own.last >= FAR ? FAR : moved.last});
    }
}

static void add_expr(struct tv_reach *reach, const struct tv_expr *expr, struct tv_span span,
                     struct tv_made_columns made)
{
    if (expr->kind == TV_EXPR_COLUMN) add_column(reach, expr->text, span, made);
    if (expr->kind != TV_EXPR_CALL) return;
    const struct tv_span inner = span_of_call(expr, span);
    if (expr->function->kind != TV_SCALAR) add_span(reach, inner);
    for (size_t i = 0; i < expr->n_args; i++)
        add_expr(reach, expr->args[i], i == 0 ? inner : span, made);
}

void tv_reach_add(struct tv_reach *reach, const struct tv_expr *expr, struct tv_made_columns made)
{
    add_expr(reach, expr, (struct tv_span){0, 0}, made);
}

/* The number of ones in the group up to this offset. */
static void print_count(struct tv_bytes *out, int64_t offset)
{
    if (offset <= -FAR || offset >= FAR)
        tv_bytes_add_text(out, offset < 0 ? "0" : "sum(m)");
    else if (offset == 0)
        tv_bytes_add_text(out, "cumsum(m)");
    else if (offset < 0)
        tv_bytes_printf(out, "coalesce(lag(cumsum(m), %" PRId64 "), 0)", -offset);
    else
        tv_bytes_printf(out, "coalesce(lead(cumsum(m), %" PRId64 "), sum(m))", offset);
}

void tv_reach_print(struct tv_bytes *out, const struct tv_reach *reach, bool backward)
{
    tv_bytes_add_text(out, "m == 1");
    for (const struct tv_span *span = reach->spans; span < reach->spans + reach->n_spans; span++) {
        tv_bytes_add_text(out, " || ");
        print_count(out, backward ? -span->first : span->last);
        tv_bytes_add_text(out, " > ");
        print_count(out, (backward ? -span->last : span->first) - 1);
    }
}
