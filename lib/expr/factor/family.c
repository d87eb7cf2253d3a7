#include "expr/factor/levels.h"

static const struct tv_window_kind learnt = {0};
static const struct tv_window_kind learnt_in_order = {.ordering_arg = 2};

static const struct tv_function functions[] = {
    {"factor", "x", "a factor with its levels in order of first occurrence", TV_WINDOW, 1, 1, TV_FRAME_ROW,
     &learnt, TV_LEVELS_FIRST_SEEN},
    {"factor", "x, level...", "a factor with these levels; another value is an error", TV_SCALAR, 2,
     TV_ANY_NUMBER, TV_CAN_FAIL, &tv_stated_levels_class, TV_LEVELS_OR_FAIL},
    {"try_factor", "x, level...", "a factor with these levels; another value gives null", TV_SCALAR, 2,
     TV_ANY_NUMBER, 0, &tv_stated_levels_class, TV_LEVELS_OR_NULL},
    {"fct_other", "f, keep...", "keeps these levels, and makes the rest \"Other\"", TV_SCALAR, 2,
     TV_ANY_NUMBER, 0, &tv_kept_levels_class, TV_LEVELS_KEPT},
    {"fct_sort", "f", "sorts the levels", TV_WINDOW, 1, 1, TV_FRAME_ROW, &learnt, TV_LEVELS_SORTED},
    {"fct_infreq", "f", "puts the commonest levels first", TV_WINDOW, 1, 1, TV_FRAME_ROW, &learnt,
     TV_LEVELS_BY_COUNT},
    {"fct_rev", "f", "reverses the levels", TV_WINDOW, 1, 1, TV_FRAME_ROW, &learnt, TV_LEVELS_REVERSED},
    {"fct_relevel", "f, level...", "moves these levels to the front", TV_WINDOW, 2, TV_ANY_NUMBER,
     TV_FRAME_ROW, &learnt, TV_LEVELS_MOVED},
    {"fct_reorder", "f, x", "orders the levels by their median of x", TV_WINDOW, 2, 2, TV_FRAME_ROW,
     &learnt_in_order, TV_LEVELS_BY_MEDIAN},
    {"fct_lump", "f, n", "keeps the n commonest levels and their ties, and makes the rest \"Other\"",
     TV_WINDOW, 2, 2, TV_FRAME_ROW, &learnt, TV_LEVELS_LUMPED},
    {"fct_collapse", "f, new, old...", "merges the old levels into one", TV_WINDOW, 3, TV_ANY_NUMBER,
     TV_FRAME_ROW, &learnt, TV_LEVELS_COLLAPSED},
};

const struct tv_family tv_factor_family = {"Factor", TV_COUNT(functions), functions};

bool tv_function_finds_levels(const struct tv_function *function)
{
    return function->implementation == &learnt || function->implementation == &learnt_in_order;
}
