/* Functions that are put together from others. */
#ifndef TV_EXPR_SCALAR_FORM_H
#define TV_EXPR_SCALAR_FORM_H

#include "expr/scalar.h"

/* Makes a call that is being bound into a form, as of tv_expr_fill, on its own arguments. */
TV_MUST_CHECK tv_status tv_bind_as_form(const struct tv_binder *binder, struct tv_bound *call,
                                        const char *form, struct tv_error *err);

/* Defines NAME_class for such a function, whose arguments are checked as `takes` says. */
#define TV_FORM_CLASS(name, takes, result, form)                                        \
    static tv_status bind_##name(const struct tv_binder *binder, struct tv_bound *call, \
                                 struct tv_error *err)                                  \
    {                                                                                   \
        return tv_bind_as_form(binder, call, form, err);                                \
    }                                                                                   \
    static const struct tv_scalar_class name##_class = {takes, result, .bind = bind_##name}

#endif
