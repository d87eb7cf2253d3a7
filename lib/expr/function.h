/* The one table of functions, by family. It drives the binder, "did you mean", completion and tv-expr(7). */
#ifndef TV_EXPR_FUNCTION_H
#define TV_EXPR_FUNCTION_H

#include "base/error.h"

#define TV_ANY_NUMBER SIZE_MAX

enum tv_function_kind { TV_SCALAR, TV_AGGREGATE, TV_WINDOW };

/* What a function says of itself. One that says nothing of order or frame may read all the rows of its group,
 * in order. */
enum tv_function_trait {
    TV_CAN_FAIL = 1 << 0,  /* on some value of a type that it takes */
    TV_ANY_ORDER = 1 << 1, /* an aggregate that gives the same for any order of its rows */

    /* A window's frame: the rows at which it reads its first argument. A count is its second argument, or
     * 1. */
    TV_FRAME_ROW = 1 << 2,
    TV_FRAME_UP_TO_ROW = 1 << 3,
    TV_FRAME_FROM_ROW = 1 << 4,
    TV_FRAME_COUNT_BEFORE = 1 << 5,
    TV_FRAME_COUNT_AFTER = 1 << 6,
    TV_FRAME_LAST_COUNT = 1 << 7,

    /* What its arguments are for, which tells a slip: see expr/slips.h. */
    TV_COMPARES = 1 << 8,
    TV_ARITHMETIC = 1 << 9,
    TV_OF_AMOUNT = 1 << 10,
    TV_TESTS_NULL = 1 << 11,
    TV_PRINTS = 1 << 12,
    TV_JOINS_TEXT = 1 << 13,
    TV_OF_PAIRS = 1 << 14,
    TV_IGNORES_REPEATS = 1 << 15, /* an aggregate for which DISTINCT changes nothing */
    TV_NUMBERS_ROWS = 1 << 16,    /* a window that gives each row of a group a count of its own */
    TV_TAKES_ORDER = 1 << 17,     /* an aggregate whose last argument, if given, is such a window */
    TV_NO_SHARDS = 1 << 18,       /* an aggregate whose states cannot go to another process */
    TV_LISTS_COLUMNS = 1 << 19,   /* it stands for the columns that its argument names */

    TV_IS_FORM = 1 << 22,       /* its implementation is a form, which takes the place of a call */
    TV_TESTS_PATTERN = 1 << 23, /* it cannot fail where its second argument is plain text */
    TV_COUNTS = 1 << 24,        /* an aggregate that gives 0 for no rows, where any other gives null */
};

struct tv_function {
    const char *name;
    const char *parameters; /* for the manual, as "x, n"; for an operator its whole form, as "x + y" */
    const char *summary;
    enum tv_function_kind kind;
    size_t min_args;
    size_t max_args;
    unsigned traits; /* of enum tv_function_trait */
    /* The struct tv_scalar_class, tv_aggregate_kind or tv_window_kind that goes with `kind`. */
    const void *implementation;
    int variant; /* for an implementation that serves several functions */
};

struct tv_family {
    const char *title;
    size_t n_functions;
    const struct tv_function *functions;
};

extern const struct tv_family tv_arithmetic_family, tv_comparison_family, tv_logic_family, tv_choice_family,
    tv_cast_family, tv_number_family, tv_text_family, tv_word_family, tv_digest_family, tv_row_family,
    tv_calendar_family, tv_pattern_family, tv_date_family, tv_aggregate_family, tv_window_family,
    tv_frame_family, tv_derived_family, tv_list_family, tv_factor_family, tv_sql_family;
extern const struct tv_family *const tv_families[];
extern const size_t tv_n_families;

/* The function of this name that takes so many arguments, else any of this name, else NULL. */
const struct tv_function *tv_function_named(const char *name, size_t n_args);
/* As tv_function_named, but a wrong name or number of arguments is a syntax error, with advice. */
TV_MUST_CHECK tv_status tv_function_find(const char *name, size_t n_args, const struct tv_function **out,
                                         struct tv_error *err);
/* Whether it is written as an operator, and not as name(parameters). */
bool tv_function_is_operator(const struct tv_function *function);

#endif
