/* The patterns of logs mostly match in one straight pass: literals, and runs that end where the next part
 * begins. This makes that pass from the start of ASCII text, 16 bytes at a time. It takes the choices in
 * PCRE2's order, and passes over one only where the next byte rules it out, so a match is the one that PCRE2
 * finds. */
#ifndef TV_VALUE_REGEX_STRAIGHT_H
#define TV_VALUE_REGEX_STRAIGHT_H

#include "base/arena.h"
#include "base/error.h"
#include "base/lanes.h"
#include "value/span.h"

#define TV_STRAIGHT_END 128 /* stands for the end of the text, after the bytes of ASCII */

typedef int8_t tv_signed_lanes __attribute__((vector_size(sizeof(tv_lanes))));

struct tv_straight_step {
    enum tv_straight_kind {
        TV_STEP_LITERAL,
        TV_STEP_RUN,
        TV_STEP_MARK,   /* notes the place in offsets[target] */
        TV_STEP_BRANCH, /* goes to `target` if the next step cannot start here */
        TV_STEP_JUMP,
        TV_STEP_AT_START,
        TV_STEP_AT_END,
        TV_STEP_MATCH,
    } kind;
    size_t target;
    size_t min, max; /* the bytes of a run; a literal has `min`, up to 8 */
    uint64_t literal;
    enum tv_straight_greed { TV_GREEDY, TV_LAZY, TV_POSSESSIVE } greed;
    /* Two ranges of the bytes that a run takes past its `min`; `takes_more` has the others too. A byte lies
     * in a range if it is below the limit once the shift is added. */
    tv_lanes shifts[2];
    tv_signed_lanes limits[2];
    bool takes[TV_STRAIGHT_END];
    bool takes_more[TV_STRAIGHT_END];
    bool may_start[TV_STRAIGHT_END + 1]; /* false only where the rest of the pattern must fail */
};

/* For a valid pattern. Gives steps in the arena, or NULL for a pattern that needs more than they can do. */
TV_MUST_CHECK tv_status tv_straight_compile(struct tv_arena *arena, const char *pattern,
                                            const struct tv_straight_step **out, struct tv_error *err);
/* Sets the offsets of the groups that take part, as struct tv_matcher has them. False says nothing: ask
 * PCRE2. */
bool tv_straight_match(const struct tv_straight_step *steps, struct tv_span text, size_t *offsets);

#endif
