/* How a scalar function is written: a class that binds a call, and a kernel that computes it. */
#ifndef TV_EXPR_SCALAR_H
#define TV_EXPR_SCALAR_H

#include "expr/function.h"
#include "expr/use.h"

#include <math.h>

/* The rows that an expression is evaluated on. Kernels and the hooks below never get an empty scope. */
struct tv_scope {
    struct tv_evaluator *evaluator; /* NULL where nothing is worth caching */
    struct tv_vector **columns;
    struct tv_vector *entries; /* if set, stands for the one column that the expression reads */
    const uint32_t *rows;      /* ascending, or NULL for the first n_rows */
    size_t n_rows;
};

/* One run of a kernel. `out` is flat, and already null wherever an argument is. The kernel sets the other
 * rows and may make more of them null. What it leaves in a null row is wiped, but must raise no error. */
struct tv_call {
    const struct tv_bound *bound;
    const struct tv_scope *scope;
    size_t n_rows;
    struct tv_vector *const *args; /* flat or constant; at least one can be read as flat */
    struct tv_vector *out;
};

typedef tv_status tv_kernel(const struct tv_call *call, struct tv_error *err);
/* For a function that sees nulls, or evaluates its arguments itself. Gives a value for each row in scope. */
typedef tv_status tv_evaluation(const struct tv_bound *bound, const struct tv_scope *scope,
                                struct tv_vector **out, struct tv_error *err);
/* Lists the rows in scope where a predicate is true. `kept` has room for all, and is not scope->rows. */
typedef tv_status tv_selection(const struct tv_bound *bound, const struct tv_scope *scope, uint32_t *kept,
                               size_t *n_kept, struct tv_error *err);

enum tv_bound_kind { TV_BOUND_COLUMN, TV_BOUND_CONSTANT, TV_BOUND_CALL };

#define TV_MANY_COLUMNS (TV_NO_COLUMN - 1)

struct tv_bound {
    enum tv_bound_kind kind;
    const struct tv_expr *expr;
    struct tv_field field;
    size_t column;   /* the only column that it reads, TV_NO_COLUMN or TV_MANY_COLUMNS */
    size_t n_nodes;  /* counting a shared argument each time */
    bool can_fail;   /* with these types, here or in an argument */
    bool reads_void; /* it reads a column of type null */
    bool orders_cut; /* it is text that was cut out, and is wanted for its order */

    /* A constant. It is null if field.nullable. */
    union tv_cell cell;
    const char *literal; /* its text, while its place may still give it another type */

    /* A call. It has `kernel` or `evaluate`. */
    uint64_t id; /* unique in the process, for caches */
    size_t n_args;
    const struct tv_bound **args;
    int variant;
    const void *data; /* the function's own, in the arena */
    tv_kernel *kernel;
    tv_evaluation *evaluate;
    bool splits_first;    /* it can take its first argument from a list that is still deferred */
    tv_selection *select; /* optional: faster than finding the values first */
    size_t n_zone_tests;
    const struct tv_zone_test *zone_tests;
};

struct tv_binder {
    struct tv_context *context;
    struct tv_arena *arena;
};

/* What tv_function.implementation points to for a TV_SCALAR. */
struct tv_scalar_class {
    /* A letter for each argument, the last one repeating. The binder checks and converts:
     *   b bool    i int    n any number    f any number, as a float    t date or time
     *   s text, or a factor as text    p any value, as its printed text    a anything, as it is
     *   w any value, as tv_print_within_text gives it    k anything, and as typed if it is held so
     * A capital also asks for a constant, which `bind` finds in args[i]->cell. */
    const char *takes;
    enum tv_type_id result; /* TV_NULL if `bind` decides */
    bool makes_nulls;       /* it may give null for arguments that are not */
    /* Optional. `call` comes filled in from this class and the table; this may change any of it. Unless the
     * class has `evaluate`, a constant null or an argument of type null makes the call null without it. */
    tv_status (*bind)(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err);
    tv_kernel *kernel;
    tv_evaluation *evaluate;
};

/* Binding. Each function that takes **arg replaces it. */

static inline const struct tv_type *tv_arg_type(const struct tv_bound *call, size_t arg)
{
    return &call->args[arg]->field.type;
}

static inline bool tv_bound_is_null(const struct tv_bound *bound)
{
    return bound->field.type.id == TV_NULL || (bound->kind == TV_BOUND_CONSTANT && bound->field.nullable);
}

/* A NULL cell makes it null. Long text is borrowed. Returns NULL without memory. */
TV_MUST_CHECK struct tv_bound *tv_bound_new_constant(struct tv_arena *arena, const struct tv_expr *expr,
                                                     const struct tv_type *type, const union tv_cell *cell);
/* Gives a literal or an @argument the type that it has beside a value of type `other`. */
TV_MUST_CHECK tv_status tv_bound_beside(struct tv_arena *arena, const struct tv_bound **arg,
                                        const struct tv_type *other, struct tv_error *err);
/* Converts to a type that tv_type_unify gave. A value that would change fails, but for a decimal literal. */
TV_MUST_CHECK tv_status tv_bound_widen(struct tv_arena *arena, const struct tv_bound **arg,
                                       const struct tv_type *to, struct tv_error *err);
/* Converts a number to the nearest float, for arithmetic or a comparison. */
TV_MUST_CHECK tv_status tv_bound_to_float(struct tv_arena *arena, const struct tv_bound **arg,
                                          struct tv_error *err);
/* Gives a call whose value is a dec the spelling of a float-like argument, if it has one. */
void tv_bound_inherit_spelling(struct tv_bound *call);
/* Passes it through a kernel that gives `type`, and that cannot fail or make nulls. */
TV_MUST_CHECK tv_status tv_bound_convert(struct tv_arena *arena, const struct tv_bound **arg,
                                         const struct tv_type *type, tv_kernel *kernel, const void *data,
                                         struct tv_error *err);
/* Converts any value to text, as a file would show it. */
TV_MUST_CHECK tv_status tv_bound_print(struct tv_arena *arena, const struct tv_bound **arg,
                                       struct tv_error *err);
/* Checks and converts an argument of `call` as one letter of tv_scalar_class.takes asks. */
TV_MUST_CHECK tv_status tv_bound_expect(struct tv_arena *arena, const struct tv_expr *call,
                                        const struct tv_bound **arg, char letter, struct tv_error *err);
/* Settles the literals among arguments of `call` by the others, and finds the type in which all meet. */
TV_MUST_CHECK tv_status tv_bound_meet(struct tv_arena *arena, const struct tv_expr *call,
                                      const struct tv_bound **args, size_t n_args, struct tv_type *type,
                                      struct tv_error *err);
/* Binds the named function to bound arguments, as a part of `call`, which its errors will show. */
TV_MUST_CHECK tv_status tv_bind_function(const struct tv_binder *binder, const struct tv_expr *call,
                                         const char *name, const struct tv_bound *const *args, size_t n_args,
                                         const struct tv_bound **out, struct tv_error *err);

/* Makes a call that is being bound into a call of another function. */
TV_MUST_CHECK tv_status tv_bind_as(const struct tv_binder *binder, struct tv_bound *call, const char *name,
                                   const struct tv_bound *const *args, size_t n_args, struct tv_error *err);

/* A call with a copy of these arguments, and nothing else set. Returns NULL without memory. */
TV_MUST_CHECK struct tv_bound *tv_bound_new_call(struct tv_arena *arena, const struct tv_expr *expr,
                                                 const struct tv_bound *const *args, size_t n_args);
/* Completes a new call from its arguments. If those are constant, and it does not fail, it becomes its
 * value. */
TV_MUST_CHECK tv_status tv_bound_finish(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err);

/* A type-mismatch: `arg` of `call` is not what is `wanted` there, such as "a number". */
tv_status tv_fail_type(const struct tv_expr *call, const struct tv_bound *arg, const char *wanted,
                       struct tv_error *err);
/* A usage error: the value of a constant argument is not what is `wanted`, such as "one character". */
tv_status tv_fail_constant(const struct tv_bound *call, size_t arg, const char *wanted, struct tv_error *err);

/* Kernels. */

/* The factor for a row number: 0 for a constant. */
static inline size_t tv_step(const struct tv_vector *vector)
{
    return vector->form == TV_FLAT;
}

static inline bool tv_is_constant_null(const struct tv_vector *vector)
{
    return vector->storage == TV_STORE_NONE ||
           (vector->form == TV_CONSTANT && vector->valid && !vector->valid[0]);
}

/* An argument's value in a row, as a member of the vector's union: TV_ARG(call, 0, i64, row). */
#define TV_ARG(call, arg, member, row) ((call)->args[arg]->member[tv_step((call)->args[arg]) * (row)])

/* The value of an int, dec, date or time, whichever way it is stored. */
static inline tv_i128 tv_arg_units(const struct tv_call *call, size_t arg, size_t row)
{
    if (call->args[arg]->storage == TV_STORE_I128) return TV_ARG(call, arg, i128, row);
    return TV_ARG(call, arg, i64, row);
}

/* The first row from `row` on that is not null, or n_rows. */
static inline size_t tv_call_next_row(const struct tv_call *call, size_t row)
{
    const uint8_t *const valid = call->out->valid;
    while (valid && row < call->n_rows && !valid[row])
        row++;
    return row;
}

/* Loops over the rows in which no argument is null. */
#define TV_EACH_ROW(call, row)                                           \
    for (size_t row = tv_call_next_row(call, 0); (row) < (call)->n_rows; \
         (row) = tv_call_next_row(call, (row) + 1))

/* Fails for a row, with the call, the row's first n_shown arguments, and a `problem` such as "is not a
 * date". */
tv_status tv_call_fail(const struct tv_call *call, size_t row, size_t n_shown, tv_status status,
                       const char *problem, struct tv_error *err);

/* CPUs differ in the bits of the NaN that they make. */
static inline double tv_canonical(double value)
{
    return value == value ? value : (double)NAN;
}

/* Evaluation. Here err->row is a row of the batch, as in scope->rows. */

static inline uint32_t tv_scope_row(const struct tv_scope *scope, size_t i)
{
    return scope->rows ? scope->rows[i] : (uint32_t)i;
}

/* Each gives a value for each row in scope: in any form but packed, or else flat or constant. */
TV_MUST_CHECK tv_evaluation tv_scope_evaluate, tv_scope_evaluate_plain;
TV_MUST_CHECK tv_selection tv_scope_select;
/* Evaluates to a flat or constant vector on some of the rows in scope, given by their places in it. */
TV_MUST_CHECK tv_status tv_scope_evaluate_at(const struct tv_bound *bound, const struct tv_scope *scope,
                                             const uint32_t *places, size_t n_places, struct tv_vector **out,
                                             struct tv_error *err);
/* Selects by finding the values first. */
TV_MUST_CHECK tv_selection tv_select_by_value;
/* For a call whose value is its first argument's. */
TV_MUST_CHECK tv_evaluation tv_evaluate_first_arg;

#endif
