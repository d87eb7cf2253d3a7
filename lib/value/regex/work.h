/* Counts all the work of searching one text. PCRE2's own limit starts again at each place where a match is
 * tried, and leaves out what a repeat reads, so a search can take hours within it. */
#ifndef TV_VALUE_REGEX_WORK_H
#define TV_VALUE_REGEX_WORK_H

#include "base/compiler.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* A step is one part of the pattern tried at one place. Reading a byte costs 1. */
#define TV_REGEX_STEP_COST 2

struct tv_regex_work {
    int64_t left;         /* for all searches in the text */
    int64_t for_each_try; /* at one place */
    int64_t try_ends_at;  /* the value of `left` at which this try has had its share */
    size_t try_start;
    const char *pattern; /* as compiled; NULL if it backtracks by context */
    size_t position;     /* in the text, at the last step */
    /* The first repeat of one character that was met, and what it read in the latest try. */
    struct {
        size_t part, next_part; /* offsets in the pattern; next_part is 0 before there is one */
        size_t try_start, first, last;
        bool is_reading, has_read;
    } repeat;
};

/* Gives a new text its allowance, which is ample for a pattern whose work is in proportion to the text. */
static inline void tv_regex_work_allow(struct tv_regex_work *work, size_t n_pattern_bytes,
                                       size_t n_text_bytes)
{
    enum { STEPS = 50000000, STEPS_PER_BYTE = 64, TRY_STEPS = 10000000, TRY_STEPS_PER_BYTE = 8 };
    work->left = TV_REGEX_STEP_COST * (int64_t)(STEPS + (STEPS_PER_BYTE + n_pattern_bytes) * n_text_bytes);
    work->for_each_try =
        TV_REGEX_STEP_COST * (int64_t)(TRY_STEPS + (TRY_STEPS_PER_BYTE + n_pattern_bytes) * n_text_bytes);
}

/* Starts a search from a position, with the allowance that is left. */
void tv_regex_work_start(struct tv_regex_work *work, const char *pattern, size_t from);
/* The callout for a pattern compiled with PCRE2_AUTO_CALLOUT, whose data is the work. It ends a search with
 * PCRE2_ERROR_CALLOUT. */
int tv_regex_work_step(pcre2_callout_block *step, void *opaque);

#endif
