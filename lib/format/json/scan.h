/* Reads the records of a piece, and lists each value under its key. */
#ifndef TV_FORMAT_JSON_SCAN_H
#define TV_FORMAT_JSON_SCAN_H

#include "format/json/keys.h"
#include "format/json/pieces.h"
#include "format/reader.h"

/* What the scanners of one pass share. */
struct tv_json_pass {
    bool in_array;
    struct tv_strings nulls;
    /* Prepares a key that a scanner has not met before. */
    void (*admit)(const struct tv_json_pass *pass, struct tv_json_key *key);
    bool surveys_items; /* of arrays */
    enum tv_simd_level simd;
};

/* One for each thread. A zeroed one is ready. */
struct tv_json_scanner {
    /* What the last scan found. After a failure, values may follow of a row that is not counted. */
    size_t n_rows;
    size_t n_rows_alike; /* the first so many follow one pattern */
    uint32_t *row_lines; /* where each starts */
    struct tv_json_lexer lexer;
    struct tv_json_key *filled; /* the keys that have values, linked by next_filled */

    struct tv_json_keys keys;
    struct tv_json_key root;
    uint64_t n_records;
    size_t row_capacity;
};

void tv_json_scanner_release(struct tv_json_scanner *scanner);

/* Changes the text. An error does not name its place: that is the lexer's line. */
TV_MUST_CHECK tv_status tv_json_scan(struct tv_json_scanner *scanner, const struct tv_json_pass *pass,
                                     const struct tv_json_piece *piece, char *text, struct tv_error *err);

/* Puts the place before a fault in the text, and returns the status. */
tv_status tv_json_locate(const struct tv_input *input, uint64_t line, struct tv_error *err);

#endif
