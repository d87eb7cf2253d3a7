/* Patterns, by PCRE2 in its Unicode mode. One that is plain text is searched for directly. */
#ifndef TV_VALUE_REGEX_REGEX_H
#define TV_VALUE_REGEX_REGEX_H

#include "base/error.h"
#include "value/regex/syntax.h"
#include "value/regex/work.h"

enum tv_anchors { TV_ANYWHERE, TV_AT_START, TV_AT_END, TV_AT_BOTH };

struct tv_regex_code {
    struct tv_span pattern;
    pcre2_code *code; /* NULL for plain text */
    bool has_machine_code;
};

/* Lives in the arena, never changes, and serves all threads. */
struct tv_regex {
    struct tv_regex_code written;
    /* A slower form, for a text in which the differences from ICU can show. */
    struct tv_regex_code as_icu;
    unsigned differences; /* of enum tv_regex_difference */
    enum tv_anchors anchors;
    pcre2_general_context *memory;
    enum tv_backtracking backtracking;
    bool is_tried_once; /* only at the start of a search */
    uint32_t n_groups;
};

/* Machine code is worth its cost for a pattern that `will_repeat`. A syntax error points into the pattern. */
TV_MUST_CHECK tv_status tv_regex_compile(struct tv_arena *arena, struct tv_span pattern,
                                         enum tv_anchors anchors, bool will_repeat,
                                         const struct tv_regex **out, struct tv_error *err);

/* One thread's room for matching a pattern. */
struct tv_matcher {
    const struct tv_regex *regex;
    pcre2_match_data *data;
    pcre2_match_context *limits;
    size_t *offsets; /* the start and end of the last match, then of each group, or PCRE2_UNSET */
    struct tv_span text;
    bool needs_icu;
    bool has_allowance; /* `work` is that of this text */
    struct tv_regex_work work;
    /* Compiled on first use, and indexed by needs_icu. */
    struct tv_regex_code for_long_text[2], for_counting[2];
};

/* The matcher lives as long as the arena. */
TV_MUST_CHECK tv_status tv_matcher_new(struct tv_arena *arena, const struct tv_regex *regex,
                                       struct tv_matcher **out, struct tv_error *err);

/* Sets the text to search, and allows work in proportion to its length for all the searches in it. */
void tv_matcher_start(struct tv_matcher *matcher, struct tv_span text);
/* Looks for a match at or after an offset. Returns 1 or 0, or a negative error code of PCRE2. */
int tv_matcher_find(struct tv_matcher *matcher, size_t from);

#endif
