#include "value/regex/straight.h"

TV_INLINE size_t next_byte(struct tv_span text, size_t at)
{
    return at < text.size ? (uint8_t)text.data[at] : TV_STRAIGHT_END;
}

TV_INLINE size_t find_run_end(const struct tv_straight_step *run, const char *text, size_t at, size_t limit)
{
    while (at < limit) {
        const tv_lanes bytes = tv_lanes_load(text + at);
        const unsigned doubtful =
            0xffff ^ tv_lanes_bits(((tv_signed_lanes)(bytes + run->shifts[0]) < run->limits[0]) |
                                   ((tv_signed_lanes)(bytes + run->shifts[1]) < run->limits[1]));
        if (!doubtful) {
            at += sizeof bytes;
            continue;
        }
        at += (size_t)__builtin_ctz(doubtful);
        if (at >= limit || !run->takes_more[(uint8_t)text[at]]) break;
        at++;
    }
    return TV_MIN(at, limit);
}

TV_INLINE bool take_run(const struct tv_straight_step *run, struct tv_span text, size_t *at)
{
    const size_t start = *at, least = start + run->min;
    if (least > text.size) return false;
    size_t end = start;
    for (; run->greed == TV_LAZY && end < least; end++)
        if (!run->takes[(uint8_t)text.data[end]]) return false;
    end = find_run_end(run, text.data, end, start + TV_MIN(run->max, text.size - start));
    while (TV_UNLIKELY(!run[1].may_start[next_byte(text, end)]) && run->greed == TV_GREEDY && end > least)
        end--;
    *at = end;
    return end >= least;
}

bool tv_straight_match(const struct tv_straight_step *steps, struct tv_span text, size_t *offsets)
{
    size_t at = 0;
    for (const struct tv_straight_step *step = steps;; step++) {
        if (step->kind == TV_STEP_MARK) {
            offsets[step->target] = at;
        } else if (step->kind == TV_STEP_RUN) {
            if (!take_run(step, text, &at)) return false;
        } else if (step->kind == TV_STEP_LITERAL) {
            if ((tv_load_u64(text.data + at) & tv_str_masks[step->min][0]) != step->literal) return false;
            at += step->min;
            if (at > text.size) return false;
        } else if (step->kind == TV_STEP_MATCH) {
            return true;
        } else if (step->kind == TV_STEP_AT_START || step->kind == TV_STEP_AT_END) {
            if (at != (step->kind == TV_STEP_AT_END ? text.size : 0)) return false;
        } else if (step->kind == TV_STEP_JUMP || !step[1].may_start[next_byte(text, at)]) {
            step = steps + step->target - 1;
        }
    }
}
