/* A short run of one column's values, still as text. */
#ifndef TV_FORMAT_TEXT_CELLS_H
#define TV_FORMAT_TEXT_CELLS_H

#include "format/text/text.h"

/* Few enough that their rows stay in the first-level cache from one column to the next. */
#define TV_MAX_CELLS 256

/* A place is the number of an input, from 0, above a line of it, from 1. Places order the values. */
#define TV_PLACE_LINE_BITS 40
#define TV_PLACE_LINE(place) ((place) & (((uint64_t)1 << TV_PLACE_LINE_BITS) - 1))

struct tv_span {
    uint32_t start;
    uint32_t end;
};

struct tv_cells {
    const char *text; /* in a block of base/memory.h */
    size_t count;
    uint64_t first_place;
    const uint32_t *lines; /* each cell's distance from first_place; NULL for 0, 1, 2 and so on */
    struct tv_span spans[TV_MAX_CELLS];
};

/* Some of the cells, by index. */
struct tv_cell_set {
    uint64_t words[TV_MAX_CELLS / 64];
};

static inline struct tv_cell_set tv_cell_set_all(size_t count)
{
    struct tv_cell_set set = {0};
    for (size_t first = 0; first < count; first += 64)
        set.words[first / 64] = UINT64_MAX >> (64 - TV_MIN(count - first, 64));
    return set;
}

static inline void tv_cell_set_add(struct tv_cell_set *set, size_t i)
{
    set->words[i / 64] |= (uint64_t)1 << i % 64;
}

static inline size_t tv_cell_set_count(const struct tv_cell_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < TV_COUNT(set->words); i++)
        count += (size_t)__builtin_popcountll(set->words[i]);
    return count;
}

/* The first member from `first` on, or TV_MAX_CELLS. */
static inline size_t tv_cell_set_next(const struct tv_cell_set *set, size_t first)
{
    for (; first < TV_MAX_CELLS; first = (first | 63) + 1) {
        const uint64_t bits = set->words[first / 64] >> first % 64;
        if (bits) return first + (size_t)__builtin_ctzll(bits);
    }
    return TV_MAX_CELLS;
}

#define TV_FOR_CELLS(i, set) \
    for (size_t i = tv_cell_set_next(set, 0); (i) < TV_MAX_CELLS; (i) = tv_cell_set_next(set, (i) + 1))

/* An empty cell is null, unless a closing quote follows it. */
static inline bool tv_cells_is_null(const struct tv_cells *cells, size_t i)
{
    return cells->spans[i].start == cells->spans[i].end && cells->text[cells->spans[i].end] != '"';
}

static inline uint64_t tv_cells_place(const struct tv_cells *cells, size_t i)
{
    return cells->first_place + (cells->lines ? cells->lines[i] : i);
}

static inline struct tv_text tv_cells_text(const struct tv_cells *cells, size_t i)
{
    return (struct tv_text){cells->text + cells->spans[i].start, cells->spans[i].end - cells->spans[i].start};
}

/* Whether trimmed text is null among numbers, dates or bools, though not among other text. */
static inline bool tv_text_is_null_word(struct tv_text text)
{
    static const char *const words[] = {"", "na", "n/a", "#n/a", "null", "\\n"};
    if (text.size > strlen("null") || (text.size > 0 && text.bytes[text.size - 1] < 'A')) return false;
    for (size_t i = 0; i < TV_COUNT(words); i++) {
        size_t n_alike = 0;
        while (n_alike < text.size && words[i][n_alike] &&
               (text.bytes[n_alike] == words[i][n_alike] ||
                (words[i][n_alike] >= 'a' && text.bytes[n_alike] == (words[i][n_alike] ^ ' '))))
            n_alike++;
        if (n_alike == text.size && !words[i][n_alike]) return true;
    }
    return false;
}

/* Whether the cell is NA without quotes, as R writes a null. */
static inline bool tv_cells_is_bare_na(const struct tv_cells *cells, size_t i)
{
    const struct tv_span span = cells->spans[i];
    return span.end - span.start == 2 && memcmp(cells->text + span.start, "NA", 2) == 0 &&
           cells->text[span.end] != '"';
}

static inline bool tv_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

#endif
