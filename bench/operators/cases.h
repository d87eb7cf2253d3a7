/* The operator suite. */
#ifndef TV_BENCH_CASES_H
#define TV_BENCH_CASES_H

#include "table.h"

struct operator_case {
    const char *name;
    const char *pipeline;
    size_t n_expected;        /* rows in the result, worked out from the shape */
    struct shape shape;       /* zeros stand for 100,000 rows, 100 categories and 4 columns */
    size_t n_right;           /* rows, each its own category, in the table that any file operand stands for */
    bool selection_is_enough; /* the result need not be gathered into new columns */
};

extern const struct operator_case cases[];
extern const size_t n_cases;

#endif
