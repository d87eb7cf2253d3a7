/* A call of a function that looks at many rows, and the checks that its arguments share. */
#ifndef TV_EXPR_GROUP_CALL_H
#define TV_EXPR_GROUP_CALL_H

#include "base/meter.h"
#include "expr/function.h"
#include "expr/use.h"

struct tv_group_call {
    struct tv_context *context;
    struct tv_arena *arena;
    struct tv_meter *meter;
    const struct tv_expr *expr;
    const struct tv_bound **args; /* binding may replace one */
    bool descending;  /* the argument that orders the rows stood in desc(), and `args` has it bare */
    bool published;   /* its states go to another process */
    const char *name; /* of the result */
};

const struct tv_field *tv_group_call_field(const struct tv_group_call *call, size_t arg);
/* A nullable field for a computed result. */
struct tv_field tv_group_call_result(const struct tv_group_call *call, struct tv_type type);
/* The same for a result that is one of the first argument's values, and so keeps its spelling. */
struct tv_field tv_group_call_same(const struct tv_group_call *call);

/* The type-mismatch for an argument that is not `wanted`, such as "a number". */
tv_status tv_group_call_mismatch(const struct tv_group_call *call, size_t arg, const char *wanted,
                                 struct tv_error *err);
/* Takes an argument as the use decides; this comes before any look at its field. */
TV_MUST_CHECK tv_status tv_group_call_use(const struct tv_group_call *call, size_t arg, enum tv_use use,
                                          struct tv_error *err);
/* The same for an argument that must be numbers, bools or nulls. */
TV_MUST_CHECK tv_status tv_group_call_number(const struct tv_group_call *call, size_t arg,
                                             struct tv_error *err);

/* The same, but dates and times will do too. */
TV_MUST_CHECK tv_status tv_group_call_measure(const struct tv_group_call *call, size_t arg,
                                              struct tv_error *err);

/* These take an argument that must be the same in every row. */
TV_MUST_CHECK tv_status tv_group_call_int(const struct tv_group_call *call, size_t arg, int64_t *value,
                                          struct tv_error *err);
TV_MUST_CHECK tv_status tv_group_call_count(const struct tv_group_call *call, size_t arg, int64_t at_least,
                                            uint64_t *count, struct tv_error *err);
TV_MUST_CHECK tv_status tv_group_call_fraction(const struct tv_group_call *call, size_t arg, double *fraction,
                                               struct tv_error *err);
/* A constant of another type gives its printed form. The text lives in the arena. */
TV_MUST_CHECK tv_status tv_group_call_text(const struct tv_group_call *call, size_t arg, tv_str *text,
                                           struct tv_error *err);

#endif
