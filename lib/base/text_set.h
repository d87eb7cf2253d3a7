/* Distinct texts, numbered in the order in which they came. A zeroed set is empty. */
#ifndef TV_BASE_TEXT_SET_H
#define TV_BASE_TEXT_SET_H

#include "base/arena.h"

#define TV_NO_TEXT SIZE_MAX

struct tv_text_set {
    size_t count;
    const char **at;
    size_t n_slots;
    size_t *slots; /* each a number plus one, or 0 */
};

/* The text's number, or TV_NO_TEXT. */
size_t tv_text_set_find(const struct tv_text_set *set, const char *text);
/* The same, after adding a copy if the set lacks it; TV_NO_TEXT without memory, or for NULL. */
TV_MUST_CHECK size_t tv_text_set_add(struct tv_arena *arena, struct tv_text_set *set, const char *text);

#endif
