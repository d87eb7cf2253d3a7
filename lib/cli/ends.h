/* What tv-head and tv-tail share: a count that may have a sign, as in head -n -2 and tail -n +2. */
#ifndef TV_CLI_ENDS_H
#define TV_CLI_ENDS_H

#include "cli/verb.h"

struct tv_end_args {
    const char *n_rows;
    const char *by;
};

struct tv_end {
    char sign; /* '+', '-' or NUL */
    uint64_t count;
    struct tv_terms by;
};

/* Reads the invocation, whose args are a struct tv_end_args. */
TV_MUST_CHECK tv_status tv_end_parse(const struct tv_lowering *lowering, struct tv_end *out,
                                     struct tv_error *err);
/* Keeps the rows of each group for which `comparison`, followed by the count, holds. */
TV_MUST_CHECK tv_status tv_end_filter(const struct tv_lowering *lowering, const struct tv_end *end,
                                      const char *comparison, const struct tv_node **out,
                                      struct tv_error *err);

#endif
