#include "format/json/scan.h"

#include "column/objects.h"
#include "format/json/pattern.h"

#include <inttypes.h>

#define SHOWN_BYTES 24
#define MAX_KEYS_KEEPING_ROOM 256
#define MAX_ESCAPE_BYTES 6
/* A pattern that serves fewer records has cost more than it saved, and the next try waits twice as long. */
#define MIN_USEFUL_ROWS 16

/* One scan. Its functions return NULL on a failure, which is in `err` if `status` is set and else in the
 * lexer. */
struct scan {
    struct tv_json_scanner *scanner;
    struct tv_json_lexer *lexer;
    const struct tv_json_pass *pass;
    const struct tv_json_piece *piece;
    char *text;
    const char *end; /* of what is UTF-8 */
    struct tv_json_key *last_key;
    struct tv_json_pattern *pattern;
    size_t pattern_row; /* from which the next is taken */
    size_t n_rows_to_wait;
    tv_status status;
    struct tv_error *err;
};

static char *failed(struct scan *scan, tv_status status)
{
    scan->status = status;
    return NULL;
}

static tv_status find_key(struct scan *scan, const struct tv_json_key *parent, struct tv_text text,
                          const char *place, struct tv_json_key **out)
{
    struct tv_json_keys *const keys = &scan->scanner->keys;
    const size_t prefix_bytes = parent->name ? parent->name_bytes + 1 : 0;
    const size_t n_bytes = prefix_bytes + text.size;
    if (n_bytes > TV_JSON_MAX_NAME_BYTES)
        return tv_fail(scan->err, TV_ERR_CAPACITY, "the key %s makes a name of more than %zu bytes",
                       tv_quote(text.bytes, text.size).text, TV_JSON_MAX_NAME_BYTES);
    char name[TV_JSON_MAX_NAME_BYTES];
    if (parent->name) *(char *)mempcpy(name, parent->name, parent->name_bytes) = '.';
    memcpy(name + prefix_bytes, text.bytes, text.size);
    *out = tv_json_keys_find(keys, name, n_bytes);
    if (*out) return TV_OK;

    if (memchr(text.bytes, '\0', text.size))
        return tv_fail(scan->err, TV_ERR_BAD_INPUT, "the key %s holds a NUL",
                       tv_quote(text.bytes, text.size).text);
    if (keys->count == TV_JSON_MAX_KEYS) return tv_json_fail_keys(scan->err);
    *out = tv_json_keys_add(keys, name, n_bytes);
    TV_NEED(*out, scan->err);
    (*out)->facts.first_offset = scan->piece->offset + (uint64_t)(place - scan->text);
    if (parent->name)
        TV_NEED((*out)->facts.path = tv_path_below(&keys->arena, parent->name, parent->facts.path, false),
                scan->err);
    scan->pass->admit(scan->pass, *out);
    return TV_OK;
}

/* Resolves escapes in a copy, because a pattern needs the keys as they were written. */
static tv_status find_written_key(struct scan *scan, const struct tv_json_key *parent, const char *quote,
                                  const char *end, struct tv_json_key **out)
{
    char copy[MAX_ESCAPE_BYTES * TV_JSON_MAX_NAME_BYTES + TV_JSON_END_BYTES];
    struct tv_text text = {quote + 1, (size_t)(end - quote) - 2};
    if (text.size <= MAX_ESCAPE_BYTES * TV_JSON_MAX_NAME_BYTES && memchr(text.bytes, '\\', text.size)) {
        char *content_end = copy + 1;
        memcpy(copy, quote, text.size + 2 + sizeof(tv_lanes));
        tv_json_string(scan->lexer, copy, &content_end);
        text = (struct tv_text){copy + 1, (size_t)(content_end - copy) - 1};
    }
    return find_key(scan, parent, text, quote, out);
}

/* Sets the scan's last_key. Inlined, its buffers would weigh on every level of nesting. */
__attribute__((noinline)) static char *take_unforeseen_key(struct scan *scan, char *start,
                                                           struct tv_json_key *parent)
{
    const uint32_t line = scan->lexer->line;
    char *const quote = tv_json_space(scan->lexer, start);
    if (*quote != '"') return tv_json_expected(scan->lexer, quote, "a key in double quotes");
    char *const end = tv_json_string(scan->lexer, quote, NULL);
    if (!end) return NULL;
    char *at = tv_json_space(scan->lexer, end);
    if (*at++ != ':') return tv_json_expected(scan->lexer, at - 1, "a colon");
    at += *at == ' ';
    struct tv_json_key *key = NULL;
    const tv_status status = find_written_key(scan, parent, quote, end, &key);
    if (status != TV_OK) return failed(scan, status);

    scan->last_key->next = key;
    scan->last_key = key;
    parent->facts.has_members = true;
    key->lead_bytes = (size_t)(at - start);
    key->lead_lines = scan->lexer->line - line;
    key->lead_bits = UINT32_MAX >> (sizeof key->lead - TV_MIN(key->lead_bytes, sizeof key->lead));
    key->parent = key->lead_bytes <= sizeof key->lead ? parent : NULL;
    memcpy(key->lead, start, sizeof key->lead);
    return at;
}

TV_INLINE bool is_next_key(const struct tv_json_key *guess, const struct tv_json_key *parent, const char *at)
{
    if (!guess || guess->parent != parent) return false;
    const size_t half = sizeof(tv_lanes);
    uint32_t equal = tv_lanes_bits(tv_lanes_load(at) == tv_lanes_load(guess->lead));
    if (TV_LIKELY(!(guess->lead_bits & ~equal))) return true;
    equal |= tv_lanes_bits(tv_lanes_load(at + half) == tv_lanes_load(guess->lead + half)) << half;
    return !(guess->lead_bits & ~equal);
}

static bool is_null_text(const struct tv_strings *nulls, struct tv_text text)
{
    for (size_t i = 0; i < nulls->count; i++)
        if (tv_text_is(text, nulls->at[i])) return true;
    return false;
}

/* The first value of a key in a piece, the first of a kind, one that needs more room, and with --null every
 * one pass here. */
static tv_status prepare_for_value(struct scan *scan, struct tv_json_key *key, enum tv_json_kind kind,
                                   struct tv_text text)
{
    if (!(key->allowed_kinds & kind)) {
        tv_fail(scan->err, TV_ERR_BAD_INPUT, "the key %s has the value %s, and %s",
                tv_quote(key->name, key->name_bytes).text, tv_quote(text.bytes, text.size).text,
                key->allowed_kinds ? "none of that kind in the first rows" : "is not one of the columns");
        return tv_hint(
            scan->err,
            key->allowed_kinds
                ? "types came from the first rows: raise --infer, or give --type"
                : "raise --infer, list all keys with --names A,B,C, or drop the others with --ragged");
    }
    TV_NEED(tv_reserve(&key->values, &key->capacity, key->n_values + 1, sizeof *key->values), scan->err);
    if (key->n_values == 0) {
        key->next_filled = scan->scanner->filled;
        scan->scanner->filled = key;
    }
    key->facts.kinds |= kind;
    key->n_prepared = scan->pass->nulls.count > 0 ? 0 : key->capacity;
    return TV_OK;
}

TV_INLINE bool list_value(struct scan *scan, struct tv_json_key *key, enum tv_json_kind kind,
                          const char *start, const char *end)
{
    const struct tv_text text = {start, (size_t)(end - start)};
    if (TV_UNLIKELY(key->n_values >= key->n_prepared || !(key->facts.kinds & kind))) {
        if (is_null_text(&scan->pass->nulls, text)) return true;
        scan->status = prepare_for_value(scan, key, kind, text);
        if (scan->status != TV_OK) return false;
    }
    key->values[key->n_values++] = (struct tv_json_value){
        .span = {(uint32_t)(start - scan->text), (uint32_t)(end - scan->text)},
        .row = (uint32_t)scan->scanner->n_rows,
    };
    return true;
}

static char *take_object(struct scan *scan, char *at, struct tv_json_key *parent, unsigned depth);

static char *survey_array(struct scan *scan, char *at, struct tv_json_key *key, unsigned depth)
{
    struct tv_json_items *const items = &scan->scanner->keys.items;
    char *const end = tv_json_items_add(items, &key->facts.arrays, at, depth);
    if (items->lacks_memory) return failed(scan, tv_fail_memory(scan->err));
    return items->n_nodes > TV_JSON_MAX_KEYS ? failed(scan, tv_json_fail_keys(scan->err)) : end;
}

static char *take_array(struct scan *scan, char *at, struct tv_json_key *key, unsigned depth)
{
    const struct tv_json_pass *const pass = scan->pass;
    scan->lexer->has_space = false;
    char *const end = pass->surveys_items       ? survey_array(scan, at, key, depth)
                      : scan->piece->is_checked ? tv_json_skip_checked(scan->lexer, at, depth)
                                                : tv_json_skip(scan->lexer, at, depth);
    if (!end || !key->wanted) return end;
    /* A survey needs the text only to hold it against --null. */
    const bool compacts = pass->surveys_items ? pass->nulls.count > 0 : scan->lexer->has_space;
    if (compacts) tv_json_items_flush(&scan->scanner->keys.items);
    return list_value(scan, key, TV_JSON_ARRAY, at, compacts ? tv_json_compact(at, end) : end) ? end : NULL;
}

static char *take_other_value(struct scan *scan, char *at, struct tv_json_key *key, unsigned depth)
{
    if (*at == '{') return take_object(scan, at, key, depth);
    if (*at == '[') return take_array(scan, at, key, depth);
    char *const end = tv_json_skip(scan->lexer, at, depth);
    key->facts.has_null |= *at == 'n';
    return end && (!key->wanted || *at == 'n' || list_value(scan, key, TV_JSON_BOOL, at, end)) ? end : NULL;
}

TV_INLINE char *take_value(struct scan *scan, char *at, struct tv_json_key *key, unsigned depth)
{
    if (*at == '"') {
        if (!key->wanted) return tv_json_string(scan->lexer, at, NULL);
        char *content_end = NULL;
        char *const end = tv_json_string(scan->lexer, at, &content_end);
        return end && list_value(scan, key, TV_JSON_STRING, at + 1, content_end) ? end : NULL;
    }
    if (*at >= '[') return take_other_value(scan, at, key, depth);
    char *const end = tv_json_number(scan->lexer, at);
    return end && (!key->wanted || list_value(scan, key, TV_JSON_NUMBER, at, end)) ? end : NULL;
}

static char *fail_repeated(struct scan *scan, const struct tv_json_key *key)
{
    return failed(scan, tv_fail(scan->err, TV_ERR_BAD_INPUT, "the key %s comes twice in one record",
                                tv_quote(key->name, key->name_bytes).text));
}

static char *take_object(struct scan *scan, char *at, struct tv_json_key *parent, unsigned depth)
{
    struct tv_json_lexer *const lexer = scan->lexer;
    const uint64_t record = scan->scanner->n_records;
    const bool sets_pattern = scan->scanner->n_rows == scan->pattern_row;
    if (depth == TV_JSON_MAX_DEPTH) return tv_json_expected(lexer, at, NULL);
    if (TV_UNLIKELY(at[1] != '"' && at[1 + strspn(at + 1, " \t\r\n")] == '}'))
        return tv_json_space(lexer, at + 1) + 1;
    for (;;) {
        struct tv_json_key *key = scan->last_key->next;
        if (TV_LIKELY(is_next_key(key, parent, ++at))) {
            at += key->lead_bytes;
            if (TV_UNLIKELY(key->lead_lines)) lexer->line += key->lead_lines;
        } else {
            at = take_unforeseen_key(scan, at, parent);
            if (!at) return NULL;
            key = scan->last_key;
        }
        if (TV_UNLIKELY(key->last_record == record)) return fail_repeated(scan, key);
        key->last_record = record;
        scan->last_key = key;
        if (TV_UNLIKELY((uint8_t)*at <= ' ')) at = tv_json_space(lexer, at);
        const char *const value = at;
        at = take_value(scan, at, key, depth + 1);
        if (!at) return NULL;
        if (TV_UNLIKELY(sets_pattern) && *value != '{')
            tv_json_pattern_add(scan->pattern, (struct tv_json_slot){key, value, at});
        if (TV_LIKELY(*at == ',')) continue;
        at = tv_json_space(lexer, at);
        if (*at == '}') return at + 1;
        if (*at != ',') return tv_json_expected(lexer, at, "a comma or }");
    }
}

/* Takes the records that are like the one before `at`, and returns the start of the next. */
static char *follow_pattern(struct scan *scan, char *at)
{
    struct tv_json_scanner *const scanner = scan->scanner;
    const struct tv_json_piece *const piece = scan->piece;
    const bool is_checked = piece->is_uniform && scanner->n_rows < piece->n_rows;
    struct tv_json_stretch stretch = {.text = scan->text,
                                      .end = scan->end,
                                      .first_row = scanner->n_rows,
                                      .max_rows = is_checked ? piece->n_rows - scanner->n_rows - 1 : SIZE_MAX,
                                      .is_checked = is_checked,
                                      .filled = &scanner->filled};
    stretch.next = at;
    if (!tv_json_pattern_follow(scan->pattern, &stretch) ||
        !tv_reserve(&scanner->row_lines, &scanner->row_capacity, scanner->n_rows + stretch.n_rows,
                    sizeof *scanner->row_lines))
        return failed(scan, tv_fail_memory(scan->err));
    for (uint32_t i = 0; i < stretch.n_rows; i++)
        scanner->row_lines[stretch.first_row + i] = scan->lexer->line + i * stretch.lines_per_row;
    scan->lexer->line += (uint32_t)stretch.n_rows * stretch.lines_per_row;
    scanner->n_rows += stretch.n_rows;
    if (stretch.first_row == 1) scanner->n_rows_alike = scanner->n_rows;

    scan->n_rows_to_wait = stretch.n_rows < MIN_USEFUL_ROWS ? 2 * scan->n_rows_to_wait + 1 : 1;
    scan->pattern_row = scanner->n_rows + scan->n_rows_to_wait;
    scan->pattern->n_slots = 0;
    return stretch.next;
}

static char *take_record(struct scan *scan, char *at)
{
    if (*at != '{') return tv_json_expected(scan->lexer, at, "an object");
    struct tv_json_scanner *const scanner = scan->scanner;
    if (scanner->n_rows > scan->pattern_row) at = follow_pattern(scan, at);
    if (!at) return NULL;
    scan->pattern->record = at;
    if (scanner->n_rows == scanner->row_capacity &&
        !tv_reserve(&scanner->row_lines, &scanner->row_capacity, scanner->n_rows + 1,
                    sizeof *scanner->row_lines))
        return failed(scan, tv_fail_memory(scan->err));
    scanner->row_lines[scanner->n_rows] = scan->lexer->line;
    scanner->n_records++;
    scan->last_key = &scanner->root;
    at = take_object(scan, at, scan->last_key, 0);
    if (!at) return NULL;
    scanner->n_rows++;
    return tv_json_space(scan->lexer, at);
}

static char *take_sequence(struct scan *scan, char *at)
{
    while (at && at < scan->end)
        at = take_record(scan, at);
    return at;
}

/* Several arrays may follow each other, as the pages of an answer do. */
static char *take_arrays(struct scan *scan, char *at)
{
    struct tv_json_lexer *const lexer = scan->lexer;
    bool is_open = !scan->piece->is_first;
    while (at && (at < scan->end || (is_open && scan->piece->is_last))) {
        const char mark = *at;
        if (is_open ? mark != ',' && mark != ']' : mark != '[')
            return tv_json_expected(lexer, at, is_open ? "a comma or ]" : "the end, or another array");
        at = tv_json_space(lexer, at + 1);
        is_open = mark != ']';
        if (mark == ',' || (mark == '[' && *at != ']')) at = take_record(scan, at);
    }
    return at;
}

static tv_status explain_fault(const struct scan *scan)
{
    const char *const at = scan->lexer->fault_at;
    const char *const expected = scan->lexer->expected;
    if (!expected)
        return tv_fail(scan->err, TV_ERR_CAPACITY, "values nest more than %d deep", TV_JSON_MAX_DEPTH);
    if (at == scan->end)
        return scan->piece->is_last
                   ? tv_fail(scan->err, TV_ERR_TRUNCATED, "the input ends where %s should be", expected)
                   : tv_fail(scan->err, TV_ERR_BAD_INPUT, "the record ends where %s should be", expected);
    const size_t n_left = (size_t)(scan->end - at);
    const size_t n_shown =
        tv_utf8_valid_prefix(at, TV_MIN(1 + strcspn(at + 1, "\r\n"), TV_MIN(n_left, SHOWN_BYTES)));
    tv_fail(scan->err, TV_ERR_BAD_INPUT, "expected %s at %s (byte %" PRIu64 ")", expected,
            tv_quote(at, n_shown).text, scan->piece->offset + (uint64_t)(at - scan->text) + 1);
    if (strcmp(expected, "an object") != 0) return TV_ERR_BAD_INPUT;
    return tv_hint(scan->err,
                   "each record is an object; in a log with other lines, grep '^{' FILE keeps the records");
}

static void forget_values(struct tv_json_scanner *scanner)
{
    for (; scanner->filled; scanner->filled = scanner->filled->next_filled) {
        struct tv_json_key *const key = scanner->filled;
        /* Were any number of keys to keep the room that they once needed, memory would follow the whole
         * input. */
        if (scanner->keys.count > MAX_KEYS_KEEPING_ROOM) {
            tv_free(key->values);
            key->values = NULL;
            key->capacity = 0;
        }
        key->n_values = key->n_prepared = 0;
    }
    scanner->n_rows = scanner->n_rows_alike = 0;
    scanner->lexer = (struct tv_json_lexer){.line = 1};
}

tv_status tv_json_scan(struct tv_json_scanner *scanner, const struct tv_json_pass *pass,
                       const struct tv_json_piece *piece, char *text, struct tv_error *err)
{
    forget_values(scanner);
    if (piece->is_endless)
        return tv_fail(err, TV_ERR_CAPACITY, "the next record is longer than %zu MiB, or never closed",
                       TV_JSON_MAX_RECORD_BYTES >> 20);
    const size_t n_valid = tv_utf8_valid_prefix(text, piece->n_bytes);
    memset(text + n_valid, 0, TV_JSON_END_BYTES);
    struct tv_json_pattern pattern;
    pattern.n_slots = 0;
    struct scan scan = {.scanner = scanner,
                        .lexer = &scanner->lexer,
                        .pass = pass,
                        .piece = piece,
                        .text = text,
                        .end = text + n_valid,
                        .pattern = &pattern,
                        .pattern_row = pass->nulls.count > 0 ? SIZE_MAX : 0,
                        .err = err};
    struct tv_json_items *const items = &scanner->keys.items;
    items->lexer = scan.lexer;
    items->text = text;
    items->offset = piece->offset;
    items->simd = pass->simd;
    char *const start = tv_json_space(scan.lexer, text);
    const bool is_sound = pass->in_array ? take_arrays(&scan, start) : take_sequence(&scan, start);
    tv_json_items_flush(items);
    if (scan.status != TV_OK) return scan.status;
    if (n_valid < piece->n_bytes && (is_sound || scan.lexer->fault_at == scan.end)) {
        tv_fail(err, TV_ERR_BAD_INPUT, "the text is not UTF-8");
        return tv_hint(err, "name its encoding, as in --encoding latin1");
    }
    return is_sound ? TV_OK : explain_fault(&scan);
}

void tv_json_scanner_release(struct tv_json_scanner *scanner)
{
    tv_json_keys_release(&scanner->keys);
    tv_free(scanner->row_lines);
}

tv_status tv_json_locate(const struct tv_input *input, uint64_t line, struct tv_error *err)
{
    if (err->status == TV_ERR_MEMORY) return err->status;
    if (err->status == TV_ERR_TRUNCATED)
        tv_hint(err,
                "if this is a log that is still being written, head -n -1 FILE leaves out its last line");
    return tv_error_prefix(err, "%s, line %" PRIu64 ": ", tv_input_name(input), line);
}
