/* Divides a file's rows into pieces that fit a core's cache, and loads them. */
#ifndef TV_FORMAT_CSV_PIECES_H
#define TV_FORMAT_CSV_PIECES_H

#include "base/spool.h"
#include "format/csv/head.h"
#include "format/csv/sheet.h"

struct tv_csv_extent {
    uint64_t offset;
    uint64_t first_line;
    uint64_t first_row; /* from 0 */
    size_t n_bytes;
    size_t n_lines;
    size_t n_rows;
};

#define TV_CSV_NO_END UINT64_MAX /* is known yet */

struct tv_csv_file {
    struct tv_context *context;
    struct tv_input *input;
    const struct tv_read_options *options;
    const struct tv_csv_sheet *sheet; /* or NULL */
    struct tv_csv_head head;
    size_t piece_bytes;
    const struct tv_csv_scanner *scanner;

    /* The rows lie from the head's data_offset to `end`. For a share, that is a part of the table. */
    uint64_t end;
    uint64_t table_start;
    uint64_t table_end;
    bool is_narrowed;
    uint64_t n_rows_before;

    /* For an input that can be read only once. */
    struct tv_spool *kept; /* its first rows, while they are needed again */
    bool has_passed_head;

    /* The pieces of all the rows, once a survey has found them. */
    bool is_listed;
    struct tv_csv_extent *extents;
    size_t n_extents;
    size_t extents_capacity;
};

enum tv_csv_route {
    /* A piece is a range of bytes, moved on to line feeds. If every piece holds whole rows, then each began
     * where a row does; if one does not, it fails, and no later one means anything. Lines and rows are
     * numbered from the piece. */
    TV_CSV_BLIND,
    /* Each piece is split before the next is found. That is right for any text, and needs no seeking. */
    TV_CSV_WALK,
    TV_CSV_LISTED,
};

/* Set the first members, and leave the rest zero. */
struct tv_csv_cursor {
    struct tv_csv_file *file;
    enum tv_csv_route route;
    const bool *wanted; /* only these columns are needed, and must be UTF-8; NULL for all, unchecked */
    uint64_t max_rows;  /* of a walk */
    bool keeps_text;    /* a walk that another will follow */

    size_t n_pieces;
    uint64_t n_bytes;
    uint64_t n_lines;
    uint64_t n_rows;
    struct tv_bytes rest; /* read, and not yet part of a piece */
    bool rest_has_rows;
    bool input_ended;
};

/* A zeroed one is ready, and can be filled again and again. */
struct tv_csv_piece {
    size_t index;
    struct tv_csv_extent extent;
    struct tv_recycled_buffer buffer;
    struct tv_csv_rows rows;
};

size_t tv_csv_piece_bytes(const struct tv_settings *settings, size_t n_columns);
size_t tv_csv_count_blind_pieces(const struct tv_csv_file *file);

/* From now on, the file has only the rows that start within the share. */
TV_MUST_CHECK tv_status tv_csv_narrow(struct tv_csv_file *file, const struct tv_share *share,
                                      struct tv_error *err);

/* One thread at a time. */
TV_MUST_CHECK tv_status tv_csv_next_piece(struct tv_csv_cursor *cursor, struct tv_csv_piece *piece,
                                          bool *found, struct tv_error *err);
/* In parallel: gives the piece of this index its extent and rows. */
TV_MUST_CHECK tv_status tv_csv_load_piece(const struct tv_csv_cursor *cursor, struct tv_csv_piece *piece,
                                          struct tv_error *err);

/* Shows the table's first max_rows rows before `end` on this thread, until `visit` says false. */
TV_MUST_CHECK tv_status tv_csv_visit_rows(const struct tv_csv_file *file, uint64_t end, uint64_t max_rows,
                                          bool (*visit)(void *state, const struct tv_csv_rows *rows),
                                          void *state, struct tv_error *err);

void tv_csv_piece_release(struct tv_csv_piece *piece);

#endif
