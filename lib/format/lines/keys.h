/* The keys of logfmt, which are its columns in order of first appearance. */
#ifndef TV_FORMAT_LINES_KEYS_H
#define TV_FORMAT_LINES_KEYS_H

#include "base/input.h"
#include "format/lines/layout.h"

#define TV_LOGFMT_MAX_KEYS ((size_t)10000)
#define TV_NO_KEY SIZE_MAX

/* A zeroed one is empty and ready. */
struct tv_logfmt_keys {
    size_t count;
    struct tv_logfmt_key {
        struct tv_text name;
        uint64_t first_offset;
    } * at;
    uint32_t *sorted;
    size_t capacity, sorted_capacity;
    struct tv_arena names;
};

void tv_logfmt_keys_release(void *object); /* fit for tv_arena_defer */
size_t tv_logfmt_keys_search(const struct tv_logfmt_keys *keys, struct tv_text name);

/* Lines mostly repeat their keys in order, so the one at `expected` is tried first. */
static inline size_t tv_logfmt_keys_find(const struct tv_logfmt_keys *keys, struct tv_text name,
                                         size_t expected)
{
    const bool is_expected = expected < keys->count && keys->at[expected].name.size == name.size &&
                             memcmp(keys->at[expected].name.bytes, name.bytes, name.size) == 0;
    return is_expected ? expected : tv_logfmt_keys_search(keys, name);
}

/* These add the keys that are new. A malformed line is left for the layout to refuse, with its number. */
TV_MUST_CHECK tv_status tv_logfmt_keys_add(struct tv_logfmt_keys *keys, struct tv_logfmt_key key,
                                           struct tv_error *err);
TV_MUST_CHECK tv_status tv_logfmt_keys_add_line(struct tv_logfmt_keys *keys, struct tv_text line,
                                                uint64_t offset, struct tv_error *err);
/* Those of a seekable input from an offset on, found by all threads. `comment` may be NULL. */
TV_MUST_CHECK tv_status tv_logfmt_keys_add_input(struct tv_logfmt_keys *keys,
                                                 const struct tv_context *context, struct tv_input *input,
                                                 uint64_t offset, const char *comment, struct tv_error *err);

/* The keys outlive the layout. */
TV_MUST_CHECK tv_status tv_logfmt_layout(struct tv_arena *arena, const struct tv_logfmt_keys *keys,
                                         struct tv_line_layout **out, struct tv_error *err);

#endif
