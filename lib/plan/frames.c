#include "plan/frames.h"

#include "base/list.h"
#include "expr/frame.h"
#include "expr/function.h"

#include <stdlib.h>

/* The terms so far, and what each of them reads. */
struct earlier {
    struct tv_terms terms;
    const struct tv_frames *frames;
};

static struct tv_frame_bounds widen(struct tv_frame_bounds frame, struct tv_frame_bounds by)
{
    return (struct tv_frame_bounds){
        TV_MIN(frame.first, by.first) <= -TV_UNBOUNDED ? -TV_UNBOUNDED : frame.first + by.first,
        TV_MAX(frame.last, by.last) >= TV_UNBOUNDED ? TV_UNBOUNDED : frame.last + by.last};
}

static void add_frame(struct tv_frames *frames, struct tv_frame_bounds frame)
{
    if (frame.first == 0 && frame.last == 0) return;
    for (struct tv_frame_bounds *known = frames->at; known < frames->at + frames->count; known++) {
        const bool touches = known->first <= frame.last + 1 && frame.first <= known->last + 1;
        if (!touches && known < &frames->at[TV_MAX_FRAMES - 1]) continue;
        *known = (struct tv_frame_bounds){TV_MIN(known->first, frame.first), TV_MAX(known->last, frame.last)};
        return;
    }
    frames->at[frames->count++] = frame;
}

/* A window's second argument, or -1 unless it is a plain count. */
static int64_t count_of(const struct tv_expr *call)
{
    if (call->n_args < 2) return 1;
    const struct tv_expr *const count = call->args[1];
    if (count->kind != TV_EXPR_NUMBER && count->kind != TV_EXPR_ARGUMENT) return -1;
    char *end = NULL;
    const long long value = strtoll(count->kind == TV_EXPR_NUMBER ? count->text : count->value, &end, 10);
    return *end == '\0' && value < TV_UNBOUNDED ? value : -1;
}

static struct tv_frame_bounds frame_of_call(const struct tv_expr *call)
{
    const unsigned traits = call->function->traits;
    const int64_t count = count_of(call);
    /* A window that is given an order of its own, as row_number(x), sees its whole group. */
    const bool has_order = call->n_args > call->function->min_args;
    if (call->function->kind == TV_SCALAR || traits & TV_FRAME_ROW) return (struct tv_frame_bounds){0, 0};
    if (traits & TV_FRAME_COUNT_BEFORE && count >= 0) return (struct tv_frame_bounds){-count, -count};
    if (traits & TV_FRAME_COUNT_AFTER && count >= 0) return (struct tv_frame_bounds){count, count};
    if (traits & TV_FRAME_LAST_COUNT && count >= 1) return (struct tv_frame_bounds){1 - count, 0};
    if (traits & TV_FRAME_UP_TO_ROW && !has_order) return (struct tv_frame_bounds){-TV_UNBOUNDED, 0};
    return (struct tv_frame_bounds){traits & TV_FRAME_FROM_ROW ? 0 : -TV_UNBOUNDED, TV_UNBOUNDED};
}

static const struct tv_frame_bounds whole_group = {-TV_UNBOUNDED, TV_UNBOUNDED};

static void add_call(struct tv_frames *frames, const struct tv_expr *call, struct tv_frame_bounds frame)
{
    for (size_t i = 0; i < frames->n_calls; i++) {
        const struct tv_expr *const known = frames->calls[i];
        bool is_same = known->function == call->function && known->n_args == call->n_args;
        for (size_t arg = TV_OVER_FROM; is_same && arg < call->n_args; arg++)
            is_same = tv_expr_equal(known->args[arg], call->args[arg]);
        if (is_same && frame.first == 0 && frame.last == 0) return;
    }
    if (frame.first == 0 && frame.last == 0 && frames->n_calls < TV_MAX_FRAMES)
        frames->calls[frames->n_calls++] = call;
    else
        add_frame(frames, whole_group);
}

/* Whether a call over frames reads those alone, and its keys can be computed from the input. */
static bool stands_alone(const struct tv_expr *call, struct earlier earlier)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_exprs operands = {0};
    struct tv_error ignored;
    bool is_alone = tv_framed_operands(&arena, call, &operands, &ignored) == TV_OK;
    for (size_t i = 0; is_alone && i < operands.count; i++)
        is_alone = tv_expr_is_row_local(operands.at[i]);
    for (size_t t = 0; is_alone && t < earlier.terms.count; t++)
        is_alone = !tv_expr_reads(call, earlier.terms.at[t].column->id);
    return is_alone;
}

static void add_frames(struct tv_frames *frames, const struct tv_frames *inner, struct tv_frame_bounds frame)
{
    for (size_t i = 0; i < inner->count; i++)
        add_frame(frames, widen(frame, inner->at[i]));
    for (size_t i = 0; i < inner->n_calls; i++)
        add_call(frames, inner->calls[i], frame);
}

static void add_expr(struct tv_frames *frames, const struct tv_expr *expr, struct tv_frame_bounds frame,
                     struct earlier earlier)
{
    for (size_t t = 0; expr->column && t < earlier.terms.count; t++)
        if (earlier.terms.at[t].column->id == expr->column->id) add_frames(frames, &earlier.frames[t], frame);
    if (!expr->function) return;
    if (tv_function_takes_aggregate(expr->function) && stands_alone(expr, earlier)) {
        add_call(frames, expr, frame);
        return;
    }
    const struct tv_frame_bounds inner = widen(frame, frame_of_call(expr));
    add_frame(frames, inner);
    for (size_t i = 0; i < expr->n_args; i++)
        add_expr(frames, expr->args[i], i == 0 ? inner : frame, earlier);
}

const struct tv_frames *tv_frames_of(struct tv_arena *arena, struct tv_terms terms)
{
    TV_AUTO_FREE struct tv_frames *each = tv_alloc_zeroed(terms.count, sizeof *each);
    struct tv_frames *const all = each ? TV_NEW(arena, struct tv_frames) : NULL;
    for (size_t t = 0; all && t < terms.count; t++) {
        add_expr(&each[t], terms.at[t].expr, (struct tv_frame_bounds){0, 0},
                 (struct earlier){{t, terms.at}, each});
        add_frames(all, &each[t], (struct tv_frame_bounds){0, 0});
    }
    return all;
}

bool tv_frames_keys(struct tv_arena *arena, const struct tv_frames *frames, struct tv_exprs *out)
{
    for (size_t c = 0; c < frames->n_calls; c++) {
        size_t first = 0;
        const size_t n_keys = tv_framed_keys(frames->calls[c], &first);
        for (size_t k = 0; k < n_keys; k++)
            if (!TV_PUSH(arena, *out, tv_framed_bare_key(frames->calls[c], first + k))) return false;
    }
    return true;
}
