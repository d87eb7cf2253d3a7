#include "format/json/pieces.h"

#include "format/json/records.h"

#include <inttypes.h>

/* A piece and the list of its values fit a second-level cache. */
#define PIECE_BYTES ((size_t)384 << 10)
#define FIRST_PROBE_BYTES ((size_t)1 << 10)
#define PROBE_GROWTH 16
#define SPOOL_MEMORY_BYTES ((size_t)8 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Follows strings and brackets through the pending text, checking nothing else. */
struct walk {
    size_t at;
    int depth; /* 0 between records */
    bool in_string;
    bool is_lost; /* the text cannot be JSON, and whoever reads the piece will say why */
    uint64_t n_records;
    size_t records_end;
};

static void walk_string(struct walk *walk, const char *text, size_t size)
{
    for (;;) {
        walk->at += tv_json_plain_run(text + walk->at);
        if (walk->at + (text[walk->at] == '\\') >= size) return;
        if (text[walk->at] != '\\') break;
        walk->at += 2;
    }
    walk->in_string = false;
    walk->is_lost = text[walk->at++] != '"';
}

static void walk_on(struct walk *state, const struct tv_bytes *pending, uint64_t max_records)
{
    struct walk walk = *state;
    const char *const text = pending->data;
    const size_t size = pending->size;
    if (walk.in_string) walk_string(&walk, text, size);
    while (walk.at < size && !walk.in_string && !walk.is_lost && walk.n_records < max_records) {
        const char c = text[walk.at++];
        if (c == '"') {
            walk.in_string = true;
            walk_string(&walk, text, size);
        } else if (c == '{' || (c == '[' && walk.depth > 0)) {
            walk.is_lost = ++walk.depth > TV_JSON_MAX_DEPTH;
        } else if ((c == '}' || c == ']') && walk.depth > 0 && --walk.depth == 0) {
            walk.n_records++;
            walk.records_end = walk.at;
        }
    }
    *state = walk;
}

/* Adds what has come, if only one byte, to the pending text. */
static tv_status read_more(struct tv_json_cutter *cutter, size_t *n_read, struct tv_error *err)
{
    char *const space = tv_bytes_reserve(&cutter->pending, PIECE_BYTES);
    TV_NEED(space, err);
    if (cutter->spool) {
        TV_TRY(tv_input_read(cutter->input, space, 1, PIECE_BYTES, n_read, err));
    } else {
        const uint64_t offset = cutter->offset + cutter->pending.size;
        *n_read = TV_MIN(PIECE_BYTES, tv_input_size(cutter->input) - offset);
        TV_TRY(tv_input_read_at(cutter->input, offset, space, *n_read, err));
    }
    if (cutter->finder && tv_json_find_records(cutter->finder, space, *n_read, err) != TV_OK)
        return tv_error_prefix(err, "%s, line %" PRIu64 ": ", tv_input_name(cutter->input),
                               cutter->finder->n_line_feeds + 1);
    cutter->pending.size += *n_read;
    memset(space + *n_read, 0, TV_JSON_END_BYTES);
    return TV_OK;
}

static struct tv_json_piece piece_of(const struct tv_json_cutter *cutter, size_t n_bytes)
{
    return (struct tv_json_piece){
        .offset = cutter->offset, .n_bytes = n_bytes, .is_first = cutter->offset == cutter->first_offset};
}

/* Finds a piece at the start of the pending text, and lessens *max_records by those in it. */
static tv_status walk_piece(struct tv_json_cutter *cutter, uint64_t *max_records, struct tv_json_piece *piece,
                            struct tv_error *err)
{
    struct walk walk = {0};
    for (size_t n_read = 1;;) {
        walk_on(&walk, &cutter->pending, *max_records);
        if (walk.n_records > 0) break;
        const bool is_endless = cutter->pending.size > TV_JSON_MAX_RECORD_BYTES;
        if (walk.is_lost || is_endless || n_read == 0) {
            *piece = piece_of(cutter, is_endless ? 0 : cutter->pending.size);
            piece->is_last = true;
            piece->is_endless = is_endless;
            return TV_OK;
        }
        TV_TRY(read_more(cutter, &n_read, err));
    }
    *max_records -= walk.n_records;
    *piece = piece_of(cutter, walk.records_end);
    return TV_OK;
}

static void move_past(struct tv_json_cutter *cutter, const struct tv_json_piece *piece)
{
    struct tv_bytes *const pending = &cutter->pending;
    const size_t n_dropped = TV_MIN(piece->n_bytes, pending->size);
    pending->size -= n_dropped;
    if (n_dropped > 0) memmove(pending->data, pending->data + n_dropped, pending->size + TV_JSON_END_BYTES);
    cutter->offset += piece->n_bytes;
    cutter->ended = piece->is_last;
}

/* The end of the first record that a line feed parts from the next, or 0. No string holds a line feed, and
 * within a record a comma would stand between two objects, so this needs no knowledge of the text before. */
static size_t find_seam(const char *text, size_t size)
{
    const char *const end = text + size;
    for (const char *at = text; (at = memchr(at, '\n', (size_t)(end - at)));) {
        const char *before = at;
        while (before > text && tv_json_is_space(before[-1]))
            before--;
        while (at < end && tv_json_is_space(*at))
            at++;
        if (before > text && before[-1] == '}' && at < end && *at == '{') return (size_t)(before - text);
    }
    return 0;
}

/* Tries to find a piece by looking only near its end. Leaves *piece alone if it cannot. */
static tv_status probe_piece(const struct tv_json_cutter *cutter, struct tv_json_piece *piece,
                             struct tv_error *err)
{
    const uint64_t n_left = tv_input_size(cutter->input) - cutter->offset;
    if (n_left <= PIECE_BYTES + PIECE_BYTES / 2) {
        *piece = piece_of(cutter, n_left);
        piece->is_last = true;
        return TV_OK;
    }
    for (size_t size = FIRST_PROBE_BYTES; !cutter->in_array && size <= PIECE_BYTES / 2;
         size *= PROBE_GROWTH) {
        TV_AUTO_FREE char *window = tv_alloc(size, 1);
        TV_NEED(window, err);
        TV_TRY(tv_input_read_at(cutter->input, cutter->offset + PIECE_BYTES, window, size, err));
        const size_t seam = find_seam(window, size);
        if (seam == 0) continue;
        *piece = piece_of(cutter, PIECE_BYTES + seam);
        break;
    }
    return TV_OK;
}

static tv_status list_pieces(struct tv_json_cutter *cutter, uint64_t max_records, struct tv_error *err)
{
    const bool takes_all = max_records == UINT64_MAX && !cutter->finder;
    while (!cutter->ended && max_records > 0) {
        struct tv_json_piece piece = {0};
        if (takes_all) TV_TRY(probe_piece(cutter, &piece, err));
        if (piece.n_bytes == 0 && !piece.is_last) TV_TRY(walk_piece(cutter, &max_records, &piece, err));
        if (cutter->spool)
            TV_TRY(tv_spool_append(cutter->spool, cutter->pending.data, piece.n_bytes, NULL, err));
        TV_NEED(tv_reserve(&cutter->pieces, &cutter->capacity, cutter->n_pieces + 1, sizeof piece), err);
        cutter->pieces[cutter->n_pieces++] = piece;
        move_past(cutter, &piece);
    }
    return TV_OK;
}

/* Steps over a byte order mark, and sees from the first other character whether there is an array. */
static tv_status read_opening(struct tv_json_cutter *cutter, struct tv_error *err)
{
    const struct tv_bytes *const pending = &cutter->pending;
    const size_t mark_bytes = strlen(BYTE_ORDER_MARK);
    size_t n_read = 1;
    while (pending->size < mark_bytes && n_read > 0)
        TV_TRY(read_more(cutter, &n_read, err));
    if (memcmp(pending->data, BYTE_ORDER_MARK, mark_bytes) == 0)
        move_past(cutter, &(struct tv_json_piece){.n_bytes = mark_bytes});
    cutter->first_offset = cutter->offset;

    size_t at = 0;
    while (tv_json_is_space(pending->data[at]) ||
           (at == pending->size && n_read > 0 && at <= TV_JSON_MAX_RECORD_BYTES)) {
        if (at < pending->size)
            at++;
        else
            TV_TRY(read_more(cutter, &n_read, err));
    }
    cutter->in_array = pending->data[at] == '[';
    return TV_OK;
}

tv_status tv_json_cutter_open(struct tv_json_cutter *cutter, struct tv_context *context,
                              struct tv_input *input, const char *path, uint64_t max_records,
                              struct tv_error *err)
{
    *cutter = (struct tv_json_cutter){.input = input};
    if (path) {
        TV_NEED(cutter->finder = tv_alloc_zeroed(1, sizeof *cutter->finder), err);
        cutter->finder->path = path + (*path == '.'); /* as jq writes it */
    } else if (max_records == UINT64_MAX) {
        TV_TRY(tv_input_hold(input, err));
    }
    if (path || !tv_input_is_seekable(input)) {
        cutter->spool = tv_spool_new(context, SPOOL_MEMORY_BYTES);
        TV_NEED(cutter->spool, err);
    }
    TV_TRY(read_opening(cutter, err));
    TV_TRY(list_pieces(cutter, max_records, err));
    if (cutter->ended || !cutter->spool) tv_bytes_release(&cutter->pending);
    return TV_OK;
}

void tv_json_cutter_release(struct tv_json_cutter *cutter)
{
    tv_free(cutter->pieces);
    tv_free(cutter->finder);
    tv_spool_free(cutter->spool);
    tv_bytes_release(&cutter->pending);
}

tv_status tv_json_cutter_load(const struct tv_json_cutter *cutter, const struct tv_json_piece *piece,
                              struct tv_buffer **text, struct tv_error *err)
{
    *text = tv_buffer_new(piece->n_bytes);
    TV_NEED(*text, err);
    if (cutter->spool)
        return tv_spool_read_at(cutter->spool, piece->offset - cutter->first_offset, (*text)->bytes,
                                piece->n_bytes, err);
    return tv_input_read_at(cutter->input, piece->offset, (*text)->bytes, piece->n_bytes, err);
}

tv_status tv_json_cutter_next(struct tv_json_cutter *cutter, struct tv_json_piece *piece,
                              struct tv_buffer **text, struct tv_error *err)
{
    uint64_t max_records = UINT64_MAX;
    TV_TRY(walk_piece(cutter, &max_records, piece, err));
    *text = tv_buffer_new(piece->n_bytes);
    TV_NEED(*text, err);
    memcpy((*text)->bytes, cutter->pending.data, piece->n_bytes);
    piece->n_rows = UINT64_MAX - max_records;
    for (size_t i = 0; i < piece->n_bytes; i++)
        piece->n_line_feeds += cutter->pending.data[i] == '\n';
    move_past(cutter, piece);
    return TV_OK;
}
