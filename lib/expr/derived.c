/* Aggregates and windows that stand for forms. A call becomes its form as it is parsed. */
#include "expr/function.h"

#define MOMENT(power) "mean((a - mean(a)) ^ " #power ")"

static const struct tv_function functions[] = {
    {"skewness", "x", "the sample skewness, adjusted for bias as in spreadsheets; null if x does not vary",
     TV_AGGREGATE, 1, 1, TV_IS_FORM,
     "case_when(count(a) > 2 && " MOMENT(2) " != 0, sqrt(count(a) * (count(a) - 1e0)) / (count(a) - 2) "
                                            "* " MOMENT(3) " / " MOMENT(2) " ^ 1.5)",
     0},
    {"kurtosis", "x", "the sample excess kurtosis, adjusted likewise", TV_AGGREGATE, 1, 1, TV_IS_FORM,
     "case_when(count(a) > 3 && " MOMENT(2) " != 0, (count(a) - 1) / ((count(a) - 2e0) * (count(a) - 3)) * "
                                            "((count(a) + 1) * " MOMENT(4) " / " MOMENT(
                                                2) " ^ 2 - 3 * (count(a) - 1)))",
     0},
    {"cume_dist", "x", "the share of the values that are at most this one", TV_WINDOW, 1, 1, TV_IS_FORM,
     "(count(min_rank(a)) - min_rank(desc(min_rank(a))) + 1) / count(min_rank(a))", 0},
    {"consecutive_id", "x", "the number of this run of equal values, where null equals null", TV_WINDOW, 1, 1,
     TV_IS_FORM, "cumsum(row_number() == 1 || coalesce(a != lag(a), is_null(a) != is_null(lag(a))))", 0},
    {"cumall", "x", "whether all values so far are true; null while a null leaves that open", TV_WINDOW, 1, 1,
     TV_IS_FORM, "case_when(cummax(coalesce(!a, false)), false, !cummax(is_null(a)), true)", 0},
    {"cumany", "x", "whether any value so far is true; null likewise", TV_WINDOW, 1, 1, TV_IS_FORM,
     "case_when(cummax(coalesce(a && true, false)), true, !cummax(is_null(a)), false)", 0},
};

const struct tv_family tv_derived_family = {"Derived from aggregates and windows", TV_COUNT(functions),
                                            functions};
