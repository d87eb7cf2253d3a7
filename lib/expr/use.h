/* Text that stands for values is taken as its use decides: see column/text_facts.h. */
#ifndef TV_EXPR_USE_H
#define TV_EXPR_USE_H

#include "expr/bind.h"

/* Each takes as values all that the one before does. */
enum tv_use { TV_USE_VALUE, TV_USE_NUMBER, TV_USE_ORDER };

/* Whether the use reads the column as its values. */
bool tv_use_reads(enum tv_use use, const struct tv_field *field);
/* Replaces such text by its values. To order text whose bytes would mislead is an error. */
TV_MUST_CHECK tv_status tv_bound_use(struct tv_arena *arena, const struct tv_bound **arg, enum tv_use use,
                                     struct tv_error *err);
/* The same for values that are ordered among each other, where plain text is read as the others are. */
TV_MUST_CHECK tv_status tv_bound_use_in_order(struct tv_arena *arena, const struct tv_bound **args,
                                              size_t n_args, struct tv_error *err);
/* Replaces a list by bytes that order it item by item. */
TV_MUST_CHECK tv_status tv_bound_list_key(struct tv_arena *arena, const struct tv_bound **arg,
                                          struct tv_error *err);
/* Replaces a 32-bit float by the decimal that it prints as. */
TV_MUST_CHECK tv_status tv_bound_as_printed(struct tv_arena *arena, const struct tv_bound **arg,
                                            struct tv_error *err);
/* Spares a comparison that work: moves a constant to where it lies among the 32-bit floats. */
TV_MUST_CHECK tv_status tv_bound_meet_single(struct tv_arena *arena, const struct tv_bound **side,
                                             const struct tv_bound **constant, struct tv_error *err);
/* What text is known for that is chosen from these, or trimmed. */
struct tv_field tv_bound_common_text(const struct tv_bound *const *args, size_t n_args);
/* Whether a use took it for its order, which exec/cut_order.h has yet to check. */
bool tv_bound_orders_cut(const struct tv_bound *bound);

#endif
