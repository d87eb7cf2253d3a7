/* Finding a dictionary for one batch of text, and giving up early where none would pay. */
#include "format/stream/chunk.h"

#include <stdlib.h>

#define MAX_ENTRIES ((size_t)1 << 14)
/* With more, neighbouring batches hardly ever have all the same. */
#define MAX_SORTED_ENTRIES 512
#define MAX_PROBES 32
/* If the first rows hold more distinct values than this, the rest would not repeat enough either. */
#define TRIAL_ROWS 512
#define TRIAL_ENTRIES 480
/* Long text is slow to hash, which a batch that is read once repays only if it has fewer. */
#define LONG_TRIAL_ENTRIES 256

struct finder {
    uint16_t *slots; /* a code plus 1, or 0 */
    unsigned slot_bits;
    tv_str *entries;
    size_t n_entries;
};

static inline uint64_t hash_text(const tv_str *text)
{
    if (TV_UNLIKELY(tv_str_is_long(text))) return tv_checksum(text->pointer, tv_str_size(text));
    const tv_u128 product =
        (tv_u128)(text->words[0] ^ 0x9E3779B97F4A7C15) * (text->words[1] ^ 0xD6E8FEB86659FD93);
    return ((uint64_t)(product >> 64) ^ (uint64_t)product) * 0xBF58476D1CE4E5B9;
}

static bool assign_codes(struct finder *finder, const struct tv_vector *text, size_t first, size_t end,
                         size_t max_entries, uint32_t *restrict codes)
{
    uint16_t *const slots = finder->slots;
    tv_str *const entries = finder->entries;
    const tv_str *const values = text->str;
    const uint8_t *const valid = text->valid;
    const unsigned shift = 64 - finder->slot_bits;
    for (size_t row = first; row < end; row++) {
        if (valid && !valid[row]) {
            codes[row] = 0;
            continue;
        }
        size_t slot = hash_text(&values[row]) >> shift;
        const size_t last = slot + MAX_PROBES;
        while (slots[slot] && TV_UNLIKELY(!tv_str_equal(&entries[slots[slot] - 1], &values[row])))
            if (++slot == last) return false;
        if (TV_UNLIKELY(!slots[slot])) {
            if (finder->n_entries == max_entries) return false;
            entries[finder->n_entries++] = values[row];
            slots[slot] = (uint16_t)finder->n_entries;
        }
        codes[row] = slots[slot] - 1U;
    }
    return true;
}

struct ranked {
    tv_str text;
    uint32_t code;
};

static int compare_ranked(const void *a, const void *b)
{
    return tv_str_compare(&((const struct ranked *)a)->text, &((const struct ranked *)b)->text);
}

/* Batches with the same values then have the same dictionary, which a reader shares among them. */
static void sort_entries(struct tv_vector *coded)
{
    struct tv_vector *const entries = coded->dictionary;
    struct ranked ranked[MAX_SORTED_ENTRIES];
    uint32_t new_codes[MAX_SORTED_ENTRIES];
    for (uint32_t code = 0; code < entries->n_rows; code++)
        ranked[code] = (struct ranked){entries->str[code], code};
    qsort(ranked, entries->n_rows, sizeof *ranked, compare_ranked);
    for (uint32_t code = 0; code < entries->n_rows; code++) {
        entries->str[code] = ranked[code].text;
        new_codes[ranked[code].code] = code;
    }
    for (size_t row = 0; row < coded->n_rows; row++)
        coded->codes[row] = new_codes[coded->codes[row]];
}

bool tv_find_dictionary(const struct tv_vector *text, size_t n_rows, bool sorted, struct tv_vector **out)
{
    *out = NULL;
    const size_t max_entries = TV_MIN(n_rows / 2, MAX_ENTRIES);
    if (max_entries == 0) return true;
    const unsigned slot_bits = 64 - (unsigned)__builtin_clzll(4 * max_entries - 1);
    TV_AUTO_FREE uint16_t *slots = tv_alloc_zeroed(((size_t)1 << slot_bits) + MAX_PROBES, sizeof *slots);
    TV_AUTO_VECTOR struct tv_vector *entries = tv_vector_new(TV_STORE_STR, max_entries);
    TV_AUTO_VECTOR struct tv_vector *coded = entries ? tv_vector_coded(entries, n_rows) : NULL;
    if (!slots || !coded) return false;

    struct finder finder = {slots, slot_bits, entries->str, 0};
    const size_t n_trial = TV_MIN(n_rows, TRIAL_ROWS);
    size_t n_long = 0;
    for (size_t row = 0; row < n_trial; row++)
        n_long += tv_str_is_long(&text->str[row]);
    const bool is_long = 2 * n_long > n_trial;
    if (assign_codes(&finder, text, 0, n_trial,
                     TV_MIN(max_entries, sorted || !is_long ? TRIAL_ENTRIES : LONG_TRIAL_ENTRIES),
                     coded->codes) &&
        assign_codes(&finder, text, n_trial, n_rows, max_entries, coded->codes)) {
        entries->n_rows = finder.n_entries;
        if (sorted && finder.n_entries <= MAX_SORTED_ENTRIES) sort_entries(coded);
        coded->valid = text->valid;
        *out = tv_vector_move(&coded);
    }
    return true;
}
