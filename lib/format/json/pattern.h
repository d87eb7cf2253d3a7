/* Records that are written alike, read a key at a time. In a scan, each value waits for the end of the one
 * before. Here the keys' places are found first, so the values are independent and can be passed over. */
#ifndef TV_FORMAT_JSON_PATTERN_H
#define TV_FORMAT_JSON_PATTERN_H

#include "format/json/keys.h"

#define TV_JSON_MAX_SLOTS 256

/* One sound record: its values that are not objects, and so the text between them. */
struct tv_json_pattern {
    const char *record;
    size_t n_slots; /* may pass the limit, which makes the pattern useless */
    struct tv_json_slot {
        struct tv_json_key *key;
        const char *start, *end;
    } slots[TV_JSON_MAX_SLOTS];
};

static inline void tv_json_pattern_add(struct tv_json_pattern *pattern, struct tv_json_slot slot)
{
    if (pattern->n_slots < TV_JSON_MAX_SLOTS) pattern->slots[pattern->n_slots] = slot;
    pattern->n_slots++;
}

struct tv_json_stretch {
    char *text; /* of the piece */
    const char *end;
    size_t first_row;
    size_t max_rows;
    bool is_checked; /* max_rows records are known to follow the pattern */
    struct tv_json_key **filled;

    char *next; /* the start of the record after the pattern's, and afterwards of the first that is left */
    size_t n_rows;
    uint32_t lines_per_row;
};

/* Lists the values of records for as long as they differ from the pattern only in plain values, of kinds that
 * their keys have had. It changes no text, and always leaves a record. False without memory. */
TV_MUST_CHECK bool tv_json_pattern_follow(const struct tv_json_pattern *pattern,
                                          struct tv_json_stretch *stretch);

#endif
