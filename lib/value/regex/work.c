#include "value/regex/work.h"

enum { GO_ON, FAIL_HERE };

void tv_regex_work_start(struct tv_regex_work *work, const char *pattern, size_t from)
{
    *work = (struct tv_regex_work){.left = work->left,
                                   .for_each_try = work->for_each_try,
                                   .try_start = SIZE_MAX,
                                   .pattern = pattern,
                                   .position = from};
}

static bool is_repeat_of_character(const char *part, size_t n_bytes)
{
    if (n_bytes < 2 || part[0] == ')' || (n_bytes == 2 && part[0] == '\\')) return false;
    return part[n_bytes - 1] == '*' || part[n_bytes - 1] == '+';
}

/* Once a try has failed, its repeat fails from every other place in the run that it read. PCRE2's machine
 * code knows that too, and it keeps a pattern such as \w+@ linear on a long word. */
static int follow_repeat(struct tv_regex_work *work, const pcre2_callout_block *step)
{
    const size_t part = step->pattern_position, position = step->current_position;
    if (work->repeat.is_reading) {
        work->repeat.has_read = part == work->repeat.next_part && step->start_match == work->repeat.try_start;
        work->repeat.last = position;
        work->repeat.is_reading = false;
    }
    if (work->repeat.next_part == 0 && is_repeat_of_character(work->pattern + part, step->next_item_length)) {
        work->repeat.part = part;
        work->repeat.next_part = part + step->next_item_length;
    }
    if (work->repeat.next_part == 0 || part != work->repeat.part) return GO_ON;
    if (work->repeat.has_read && step->start_match != work->repeat.try_start &&
        position >= work->repeat.first && position <= work->repeat.last)
        return FAIL_HERE;
    work->repeat.try_start = step->start_match;
    work->repeat.first = position;
    work->repeat.is_reading = true;
    return GO_ON;
}

int tv_regex_work_step(pcre2_callout_block *step, void *opaque)
{
    struct tv_regex_work *const work = opaque;
    const size_t n_read = step->current_position - TV_MIN(work->position, step->current_position);
    work->position = step->current_position;
    if (step->start_match != work->try_start) work->try_ends_at = TV_MAX(work->left - work->for_each_try, 0);
    work->try_start = step->start_match;
    work->left -= TV_REGEX_STEP_COST + (int64_t)n_read;
    if (work->left < work->try_ends_at) return PCRE2_ERROR_CALLOUT;
    return work->pattern ? follow_repeat(work, step) : GO_ON;
}
