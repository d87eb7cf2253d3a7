/* What the arithmetic of numbers and that of dates and times share. */
#ifndef TV_EXPR_SCALAR_ARITHMETIC_H
#define TV_EXPR_SCALAR_ARITHMETIC_H

#include "expr/scalar/exact.h"

enum tv_operation {
    TV_ADD,
    TV_SUBTRACT,
    TV_MULTIPLY,
    TV_DIVIDE,
    TV_FLOOR_DIVIDE,
    TV_MODULO,
    TV_QUOTIENT,
    TV_REMAINDER,
};

static inline bool tv_operation_floors(int operation)
{
    return operation == TV_FLOOR_DIVIDE || operation == TV_MODULO;
}

static inline bool tv_operation_gives_remainder(int operation)
{
    return operation == TV_MODULO || operation == TV_REMAINDER;
}

/* Binds + or - where an operand is a date or a time. */
TV_MUST_CHECK tv_status tv_bind_time_arithmetic(const struct tv_binder *binder, struct tv_bound *call,
                                                struct tv_error *err);

#endif
