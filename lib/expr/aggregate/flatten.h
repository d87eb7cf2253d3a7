/* What list and str_flatten of a group, and str_flatten of a frame, share. */
#ifndef TV_EXPR_AGGREGATE_FLATTEN_H
#define TV_EXPR_AGGREGATE_FLATTEN_H

#include "expr/aggregate/holistic.h"

struct tv_flatten {
    struct tv_holistic holistic;
    struct tv_field input;
    tv_str separator;
    bool is_list; /* the values are written as JSON, in brackets */
};

tv_status tv_flatten_too_long(const struct tv_flatten *flatten, size_t row, struct tv_error *err);

#endif
