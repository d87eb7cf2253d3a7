/* The files of one template, replaced as a whole. */
#ifndef TV_DATASET_PART_SET_H
#define TV_DATASET_PART_SET_H

#include "base/bytes.h"
#include "base/output.h"

/* Set the context, and zero the rest. */
struct tv_part_set {
    struct tv_context *context;
    struct tv_arena arena;
    struct tv_part *parts;
    size_t n_parts;
    size_t capacity;
    struct tv_bytes changed_folders; /* of const char * */
};

/* Opens a new part, and makes its folders. The caller writes and finishes the output, and the set closes
 * it. */
TV_MUST_CHECK tv_status tv_part_set_add(struct tv_part_set *set, const char *path, struct tv_output **out,
                                        struct tv_error *err);

/* Where the parts of any run with the same template lie. */
struct tv_part_place {
    const char *template;
    const char *folder;  /* empty, or ending in a slash */
    const char *pattern; /* a glob, within the folder */
    /* Judges a file that matches, and that no record vouches for, by its content. `was_part` says that one of
     * that name was written, and has been changed since. */
    tv_status (*looks_like_part)(void *state, const char *path, bool was_part, bool *out,
                                 struct tv_error *err);
    void *state;
};

/* Moves the new parts into place, and removes the unchanged ones of earlier runs. It fails, having changed no
 * part, if one is an input, or if a file that may not be removed would be read as a part. */
TV_MUST_CHECK tv_status tv_part_set_commit(struct tv_part_set *set, const struct tv_part_place *place,
                                           struct tv_error *err);

/* Takes back what is not committed, with the folders made for it. The set can then be used again. */
void tv_part_set_release(struct tv_part_set *set);

#endif
