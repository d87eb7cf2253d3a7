/* Types the columns of several stacked files as if they were one, unless the files settle a column's decimal
 * mark or the order of its dates differently. Then each is read its own way. */
#ifndef TV_FORMAT_TEXT_JOINT_H
#define TV_FORMAT_TEXT_JOINT_H

#include "format/text/reading.h"

/* A zeroed one is empty. */
struct tv_joint_columns {
    struct tv_joint_part *parts;
    size_t count;
    size_t capacity;
};

/* Adds one file's column, in the order of the files. Its profile must last until the decision, which sets
 * *reading. Both say false without memory. */
TV_MUST_CHECK bool tv_joint_add(struct tv_joint_columns *joint, size_t position,
                                const struct tv_evidence *evidence, struct tv_reading *reading);
TV_MUST_CHECK bool tv_joint_decide(struct tv_joint_columns *joint, struct tv_arena *arena,
                                   size_t n_positions);

void tv_joint_release(struct tv_joint_columns *joint);
#define TV_AUTO_JOINT __attribute__((cleanup(tv_joint_release)))

#endif
