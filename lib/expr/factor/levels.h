/* What the factor functions share: lists of levels, and the recoding of values to them. */
#ifndef TV_EXPR_FACTOR_LEVELS_H
#define TV_EXPR_FACTOR_LEVELS_H

#include "expr/factor.h"
#include "expr/scalar.h"
#include "expr/window.h"
#include "keys/key_table.h"

#define TV_OTHER_LEVEL "Other"

enum tv_level_rule {
    TV_LEVELS_FIRST_SEEN,
    TV_LEVELS_SORTED,
    TV_LEVELS_BY_COUNT,
    TV_LEVELS_REVERSED,
    TV_LEVELS_MOVED,
    TV_LEVELS_BY_MEDIAN,
    TV_LEVELS_LUMPED,
    TV_LEVELS_COLLAPSED,
    TV_LEVELS_KEPT,

    /* Stated levels, by what becomes of another value. */
    TV_LEVELS_OR_FAIL,
    TV_LEVELS_OR_NULL,
};

extern const struct tv_scalar_class tv_stated_levels_class, tv_kept_levels_class;

/* A key table that goes with the arena, holding these values. `ids` receives the id of each. */
TV_MUST_CHECK tv_status tv_levels_index(struct tv_arena *arena, struct tv_vector *values, size_t n_values,
                                        uint32_t *ids, const struct tv_key_table **out, struct tv_error *err);
/* The call's arguments from `first` on, which are constants, as a vector of text. */
TV_MUST_CHECK tv_status tv_levels_stated(const struct tv_group_call *call, size_t first,
                                         struct tv_vector **out, struct tv_error *err);
/* The factor type whose levels are these texts in this order, without repeats. */
TV_MUST_CHECK tv_status tv_levels_type(struct tv_arena *arena, struct tv_vector *texts, uint32_t *codes,
                                       struct tv_type *type, const struct tv_key_table **index,
                                       struct tv_error *err);

#endif
