/* The types of several text inputs that make one table. */
#ifndef TV_DATASET_TOGETHER_H
#define TV_DATASET_TOGETHER_H

#include "format/text/member.h"

/* Types the delimited members as one input, and the JSON members as another, since the two spell numbers and
 * dates differently. A column whose two types do not meet becomes text. Other members are left alone. */
TV_MUST_CHECK tv_status tv_type_together(struct tv_arena *arena, const struct tv_text_member *members,
                                         size_t n_members, size_t n_positions, struct tv_error *err);

#endif
