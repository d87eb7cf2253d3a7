#include "cli/ends.h"

#include "value/parse.h"

#include <inttypes.h>

#define DEFAULT_ROWS 10

tv_status tv_end_parse(const struct tv_lowering *lowering, struct tv_end *out, struct tv_error *err)
{
    const struct tv_end_args *const args = lowering->invocation->args;
    const char *const text = args->n_rows;
    int64_t count = DEFAULT_ROWS;
    if (text && (!tv_parse_int(text, strlen(text), &count) || count == INT64_MIN))
        return tv_fail(err, TV_ERR_USAGE, "--rows takes a count, not %s", tv_quote_text(text).text);
    *out = (struct tv_end){.count = (uint64_t)(count < 0 ? -count : count)};
    if (text && (text[0] == '+' || text[0] == '-')) out->sign = text[0];
    TV_TRY(tv_lower_operands(lowering, 0, 0, NULL, err));
    return tv_lower_keys(lowering, args->by, &out->by, err);
}

tv_status tv_end_filter(const struct tv_lowering *lowering, const struct tv_end *end, const char *comparison,
                        const struct tv_node **out, struct tv_error *err)
{
    const char *const text = tv_arena_printf(lowering->arena, "%s %" PRIu64, comparison, end->count);
    TV_NEED(text, err);
    const struct tv_expr *condition = NULL;
    TV_TRY(tv_expr_parse(lowering->arena, text, NULL, &condition, err));
    return tv_lower_filter(lowering, condition, NULL, end->by, out, err);
}
