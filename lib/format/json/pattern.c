#include "format/json/pattern.h"

#include "base/memory.h"

/* So much text stays in the first-level cache from one key to the next. */
#define TILE_BYTES ((size_t)16 << 10)
#define BLOCK_BYTES 64
#define MARKS_AT_ONCE 6

/* A mark is a quote before a colon, which ends a key. One that does not is harmless: a record is taken only
 * if its gaps and values cover it exactly. */

/* The text before a value, back to the end of the last. */
struct gap {
    const char *text;
    uint32_t n_bytes;
    uint32_t mark;        /* the number of its last mark in the record */
    uint32_t before_mark; /* bytes */
};

struct tile {
    const struct tv_json_stretch *stretch;
    size_t marks_per_row;
    uint32_t marks[TILE_BYTES / 2 + BLOCK_BYTES];
};

static size_t find_marks(const char *text, size_t from, size_t to, uint32_t *marks)
{
    size_t n_marks = 0;
    for (size_t block = from; block < to; block += BLOCK_BYTES) {
        uint64_t bits = 0;
        for (size_t i = 0; i < BLOCK_BYTES; i += sizeof(tv_lanes)) {
            const char *const at = text + block + i;
            bits |= (uint64_t)tv_lanes_bits((tv_lanes_load(at) == '"') & (tv_lanes_load(at + 1) == ':')) << i;
        }
        if (to - block < BLOCK_BYTES) bits &= (UINT64_C(1) << (to - block)) - 1;
        /* A loop that stopped exactly would be mispredicted in every block. */
        do {
            for (size_t i = 0; i < MARKS_AT_ONCE; i++) {
                marks[n_marks] = (uint32_t)block + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
                n_marks += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    return n_marks;
}

/* The first gap runs from one record into the next. Says false if the pattern cannot serve. */
static bool find_gaps(const struct tv_json_pattern *pattern, struct tv_json_stretch *stretch,
                      struct gap *gaps, size_t *n_marks)
{
    if (pattern->n_slots == 0 || pattern->n_slots > TV_JSON_MAX_SLOTS) return false;
    const size_t head_bytes = (size_t)(pattern->slots[0].start - pattern->record);
    if (head_bytes > (size_t)(stretch->end - stretch->next) ||
        memcmp(pattern->record, stretch->next, head_bytes) != 0)
        return false;
    *n_marks = 0;
    for (size_t i = 0; i < pattern->n_slots; i++) {
        const char *const start = pattern->slots[(i > 0 ? i : pattern->n_slots) - 1].end;
        const char *const end = i > 0 ? pattern->slots[i].start : stretch->next + head_bytes;
        gaps[i] = (struct gap){.text = start};
        for (const char *at = start; at < end; at++) {
            stretch->lines_per_row += *at == '\n';
            if (at[0] == '"' && at[1] == ':')
                gaps[i] = (struct gap){start, (uint32_t)(end - start), (uint32_t)(*n_marks)++,
                                       (uint32_t)(at - start)};
        }
        if (gaps[i].n_bytes == 0) return false;
    }
    return true;
}

static size_t gap_start(const struct tile *tile, const struct gap *gap, size_t row)
{
    return tile->marks[row * tile->marks_per_row + gap->mark] - gap->before_mark;
}

/* How many of the first n_rows have this gap. */
static size_t match_gaps(const struct tile *tile, const struct gap *gap, size_t n_rows)
{
    const tv_lanes first_bytes = tv_lanes_load(gap->text);
    const unsigned first_bits = (1U << TV_MIN(gap->n_bytes, sizeof first_bytes)) - 1;
    for (size_t row = 0; row < n_rows; row++) {
        const char *const at = tile->stretch->text + gap_start(tile, gap, row);
        if (first_bits & ~tv_lanes_bits(tv_lanes_load(at) == first_bytes)) return row;
        if (gap->n_bytes > sizeof first_bytes &&
            (gap->n_bytes > (size_t)(tile->stretch->end - at) || memcmp(at, gap->text, gap->n_bytes) != 0))
            return row;
    }
    return n_rows;
}

TV_INLINE bool is_word(const char *start, const char *end, const char *word)
{
    return (size_t)(end - start) == strlen(word) && memcmp(start, word, strlen(word)) == 0;
}

/* Lists the values between two gaps, of which `after` is in the next row if it is the first. Returns how many
 * of the first n_rows have a plain one. The key has room for all. */
static size_t take_values(const struct tile *tile, const struct gap *before, const struct gap *after,
                          struct tv_json_key *key, size_t n_rows)
{
    char *const text = tile->stretch->text;
    const size_t stride = tile->marks_per_row;
    const uint32_t *const starts = tile->marks + before->mark;
    const uint32_t *const ends = tile->marks + after->mark + (after <= before ? stride : 0);
    const uint32_t to_start = before->n_bytes - before->before_mark;
    const uint32_t from_end = after->before_mark;
    const uint32_t first_row = (uint32_t)(tile->stretch->first_row + tile->stretch->n_rows);
    const bool wanted = key->wanted;
    const unsigned kinds = wanted ? key->facts.kinds : TV_JSON_ANY;
    struct tv_json_value *const values = key->values;
    size_t n_values = key->n_values;
    uint32_t row = 0;
    for (; row < n_rows; row++) {
        struct tv_span span = {starts[row * stride] + to_start, ends[row * stride] - from_end};
        if (span.start >= span.end) break;
        char *const start = text + span.start;
        const char *const end = text + span.end;
        if (*start == '"') {
            span = (struct tv_span){span.start + 1, span.end - 1};
            if (!(kinds & TV_JSON_STRING) || start + tv_json_plain_run(start + 1) + 2 != end ||
                end[-1] != '"')
                break;
        } else if (*start <= '9') {
            if (!(kinds & TV_JSON_NUMBER) || tv_json_plain_number(start) != end) break;
        } else if (is_word(start, end, "null")) {
            continue;
        } else if (!(kinds & TV_JSON_BOOL) ||
                   !(is_word(start, end, "true") || is_word(start, end, "false"))) {
            break;
        }
        if (wanted) values[n_values++] = (struct tv_json_value){span, first_row + row};
    }
    key->n_values = n_values;
    return row;
}

/* Lessens *n_rows to those that follow the pattern. */
static bool take_tile(const struct tv_json_pattern *pattern, const struct gap *gaps, const struct tile *tile,
                      size_t *n_rows)
{
    const struct tv_json_stretch *const stretch = tile->stretch;
    for (size_t i = 0; i < pattern->n_slots; i++) {
        struct tv_json_key *const key = pattern->slots[i].key;
        if (key->wanted &&
            !tv_reserve(&key->values, &key->capacity, key->n_values + *n_rows, sizeof *key->values))
            return false;
    }
    /* A row ends where the next is seen to begin. */
    const size_t n_begun = match_gaps(tile, gaps, *n_rows + 1);
    *n_rows = n_begun - (n_begun > 0);
    size_t n_before[TV_JSON_MAX_SLOTS];
    for (size_t i = 0; i < pattern->n_slots; i++) {
        struct tv_json_key *const key = pattern->slots[i].key;
        n_before[i] = key->n_values;
        if (i > 0 && !stretch->is_checked) *n_rows = match_gaps(tile, &gaps[i], *n_rows);
        if (key->wanted || !stretch->is_checked)
            *n_rows = take_values(tile, &gaps[i], &gaps[(i + 1) % pattern->n_slots], key, *n_rows);
    }
    const size_t end_row = stretch->first_row + stretch->n_rows + *n_rows;
    for (size_t i = 0; i < pattern->n_slots; i++) {
        struct tv_json_key *const key = pattern->slots[i].key;
        while (key->n_values > n_before[i] && key->values[key->n_values - 1].row >= end_row)
            key->n_values--;
        if (n_before[i] > 0 || key->n_values == 0) continue;
        key->next_filled = *stretch->filled;
        *stretch->filled = key;
    }
    return true;
}

bool tv_json_pattern_follow(const struct tv_json_pattern *pattern, struct tv_json_stretch *stretch)
{
    struct gap gaps[TV_JSON_MAX_SLOTS];
    struct tile tile;
    tile.stretch = stretch;
    if (!find_gaps(pattern, stretch, gaps, &tile.marks_per_row)) return true;
    const size_t joint_bytes = (size_t)(stretch->next - gaps[0].text);
    const size_t text_bytes = (size_t)(stretch->end - stretch->text);
    for (size_t from = (size_t)(gaps[0].text - stretch->text);;) {
        const size_t n_marks =
            find_marks(stretch->text, from, TV_MIN(from + TILE_BYTES, text_bytes), tile.marks);
        if (n_marks <= gaps[0].mark) return true;
        const size_t n_offered =
            TV_MIN((n_marks - gaps[0].mark - 1) / tile.marks_per_row, stretch->max_rows - stretch->n_rows);
        size_t n_taken = n_offered;
        if (!take_tile(pattern, gaps, &tile, &n_taken)) return false;
        if (n_taken == 0) return true;
        from = gap_start(&tile, gaps, n_taken);
        stretch->next = stretch->text + from + joint_bytes;
        stretch->n_rows += n_taken;
        if (n_taken < n_offered) return true;
    }
}
