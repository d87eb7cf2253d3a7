#include "expr/aggregate/moments.h"
#include "expr/window/kinds.h"

static const struct tv_function functions[] = {
    {"row_number", "x", "the place in the order of x, ties in row order; without x, the row's number",
     TV_WINDOW, 0, 1, TV_FRAME_UP_TO_ROW, &tv_rank_kind, TV_ROW_NUMBER},
    {"rank", "x", "the rank, with ties at the mean of their places", TV_WINDOW, 1, 1, 0, &tv_rank_kind,
     TV_MEAN_RANK},
    {"min_rank", "x", "the rank, with ties at their first place", TV_WINDOW, 1, 1, 0, &tv_rank_kind,
     TV_MIN_RANK},
    {"dense_rank", "x", "the rank without gaps after ties", TV_WINDOW, 1, 1, 0, &tv_rank_kind, TV_DENSE_RANK},
    {"percent_rank", "x", "min_rank, scaled to run from 0 to 1", TV_WINDOW, 1, 1, 0, &tv_rank_kind,
     TV_PERCENT_RANK},
    {"ntile", "x, n", "the number of one of n even buckets, the larger ones first", TV_WINDOW, 2, 2, 0,
     &tv_rank_kind, TV_NTILE},
    {"desc", "x", "reverses the order for a rank or fct_reorder; elsewhere, dense_rank(desc(x))", TV_WINDOW,
     1, 1, TV_FRAME_ROW, &tv_rank_kind, TV_DESC},
    {"lag", "x, n, default", "the value n rows before (1 if left out), else the default or null", TV_WINDOW,
     1, 3, TV_CAN_FAIL | TV_FRAME_COUNT_BEFORE, &tv_carry_kind, TV_LAG},
    {"lead", "x, n, default", "the value n rows after (1 if left out), else the default or null", TV_WINDOW,
     1, 3, TV_CAN_FAIL | TV_FRAME_COUNT_AFTER, &tv_carry_kind, TV_LEAD},
    {"fill_down", "x", "the value, or for a null the last value before it", TV_WINDOW, 1, 1,
     TV_FRAME_UP_TO_ROW, &tv_carry_kind, TV_FILL_DOWN},
    {"fill_up", "x", "the value, or for a null the first value after it", TV_WINDOW, 1, 1, TV_FRAME_FROM_ROW,
     &tv_carry_kind, TV_FILL_UP},
    {"cumsum", "x", "the exact sum so far", TV_WINDOW, 1, 1, TV_CAN_FAIL | TV_FRAME_UP_TO_ROW,
     &tv_running_sum_kind, TV_SUM},
    {"cumprod", "x", "the product so far, as a float", TV_WINDOW, 1, 1, TV_FRAME_UP_TO_ROW,
     &tv_running_product_kind, 0},
    {"cummin", "x", "the least value so far", TV_WINDOW, 1, 1, TV_FRAME_UP_TO_ROW, &tv_carry_kind,
     TV_RUNNING_MIN},
    {"cummax", "x", "the greatest value so far", TV_WINDOW, 1, 1, TV_FRAME_UP_TO_ROW, &tv_carry_kind,
     TV_RUNNING_MAX},
    {"cummean", "x", "the mean so far", TV_WINDOW, 1, 1, TV_FRAME_UP_TO_ROW, &tv_running_sum_kind, TV_MEAN},
    {"roll_sum", "x, width", "the exact sum of the last width rows, or as many as there are", TV_WINDOW, 2, 2,
     TV_CAN_FAIL | TV_FRAME_LAST_COUNT, &tv_running_sum_kind, TV_SUM},
    {"roll_mean", "x, width", "the mean of the last width rows", TV_WINDOW, 2, 2, TV_FRAME_LAST_COUNT,
     &tv_running_sum_kind, TV_MEAN},
    {"roll_min", "x, width", "the least value of the last width rows", TV_WINDOW, 2, 2, TV_FRAME_LAST_COUNT,
     &tv_carry_kind, TV_RUNNING_MIN},
    {"roll_max", "x, width", "the greatest value of the last width rows", TV_WINDOW, 2, 2,
     TV_FRAME_LAST_COUNT, &tv_carry_kind, TV_RUNNING_MAX},
    {"roll_var", "x, width", "the sample variance of the last width rows", TV_WINDOW, 2, 2,
     TV_FRAME_LAST_COUNT, &tv_running_sum_kind, TV_VAR},
    {"roll_sd", "x, width", "the sample standard deviation of the last width rows", TV_WINDOW, 2, 2,
     TV_FRAME_LAST_COUNT, &tv_running_sum_kind, TV_SD},
};

const struct tv_family tv_window_family = {"Window", TV_COUNT(functions), functions};

tv_status tv_window_bind(const struct tv_group_call *call, const struct tv_window **out, struct tv_error *err)
{
    const struct tv_window_kind *const kind = call->expr->function->implementation;
    struct tv_window *const window = tv_arena_array(call->arena, 1, kind->size);
    TV_NEED(window, err);
    const struct tv_bound *const given = call->expr->n_args > 0 ? call->args[0] : NULL;
    if (given) window->inputs[window->n_inputs++] = given;
    *out = window;
    TV_TRY(kind->bind(call, window, err));
    if (given && window->inputs[0] == given) window->inputs[0] = call->args[0];
    return TV_OK;
}
