/* Inside a stack: its members, and what its files share. */
#ifndef TV_DATASET_STACK_MEMBERS_H
#define TV_DATASET_STACK_MEMBERS_H

#include "dataset/stack.h"

struct tv_stack_member {
    struct tv_opened opened;
    const struct tv_schema *schema_on_opening;
    size_t *position; /* of each of its columns in the stack */
    bool *wanted;
    struct tv_share share;
    struct tv_read_hints hints;
    struct tv_source *source;
    bool was_read;         /* it has given a piece */
    atomic_size_t n_users; /* its pieces under way, and one while it has more */
};

struct tv_stack {
    struct tv_reader reader;
    struct tv_arena *arena;
    const struct tv_schema *names;
    size_t n_stored; /* columns that some file has, which come first */
    struct tv_hive_keys keys;
    size_t *key_positions;
    bool has_source_column; /* as the last */
    /* For each column, or NULL: what stands in for it in each member that lacks it, in the joint type. */
    struct tv_vector **fills;
    bool has_null_words;
    bool is_shared;
    enum tv_simd_level simd;
    const struct tv_declaration *declarations;
    struct tv_stack_member *members;
    size_t n_members;
    const struct tv_read_hints *hints;
    struct tv_stack_source {
        struct tv_source source;
        struct tv_stack *stack;
        size_t n_ended;
    } source;
};

/* schema.c */
/* The member's place for a column of the stack, or TV_NO_COLUMN. */
size_t tv_stack_own_column(const struct tv_stack_member *member, size_t position);
/* The joint schema of the members as they are now. `wanted` is as in the hints. */
TV_MUST_CHECK tv_status tv_stack_join_types(const struct tv_stack *stack, const bool *wanted,
                                            const struct tv_schema **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_stack_join_names(struct tv_stack *stack, const char *source_column,
                                            struct tv_error *err);

/* objects.c */
/* Takes out of `names` those that are only null, where they name an object of some member. */
TV_MUST_CHECK bool tv_stack_drop_null_objects(const struct tv_stack *stack, struct tv_name_index *names);

/* keys.c */
TV_MUST_CHECK tv_status tv_stack_fill_by_keys(const struct tv_stack *stack, struct tv_error *err);
/* A key that no member needs is left without values. */
TV_MUST_CHECK tv_status tv_stack_type_keys(struct tv_stack *stack, struct tv_strings paths,
                                           struct tv_strings null_words, struct tv_error *err);
TV_MUST_CHECK tv_status tv_stack_find_file_constants(struct tv_stack *stack, struct tv_error *err);

/* rows.c */
extern const struct tv_source_class tv_stack_source_class;
/* Types that were guessed hold only once all rows have been read. */
bool tv_stack_is_ruled_out(const struct tv_stack *stack, const struct tv_stack_member *member);

#endif
