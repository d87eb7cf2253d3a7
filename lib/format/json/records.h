/* --records: turns all of a document but the arrays at one path into spaces, as it is read. What is left is
 * arrays of records, each byte on the line and at the offset where it was. */
#ifndef TV_FORMAT_JSON_RECORDS_H
#define TV_FORMAT_JSON_RECORDS_H

#include "format/json/keys.h"

/* Set `path`, which is keys with dots between them, and leave the rest zero. */
struct tv_json_finder {
    const char *path;
    bool was_found;
    uint64_t n_line_feeds;

    size_t depth;
    size_t records_depth; /* within the array that is being passed on; 0 outside one */
    struct tv_json_frame {
        char closer;
        const char *rest; /* of the path, for what it holds; NULL if it lies off the path */
    } frames[TV_JSON_MAX_DEPTH];
    const char *value_rest; /* likewise, for the value of the last key */
    bool in_string, in_escape, expects_key;
    size_t n_key_bytes;
    char key[TV_JSON_MAX_NAME_BYTES + TV_JSON_END_BYTES];
};

/* Changes the next bytes; none mean the end. An error lies on the line after n_line_feeds. */
TV_MUST_CHECK tv_status tv_json_find_records(struct tv_json_finder *finder, char *text, size_t n_bytes,
                                             struct tv_error *err);

#endif
