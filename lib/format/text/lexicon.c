#include "format/text/lexicon.h"

#include "format/text/views_avx512.h"
#include "keys/mix.h"

#define MAX_LEARNT 2048
#define MAX_LEARNT_BYTES ((size_t)256 << 10)
#define MIN_REPEATS 4
#define FEWEST_SLOT_BITS 8
#define MOST_SLOT_BITS 16
/* A second probe costs a mispredicted branch, and an empty slot costs nothing. */
#define SLOTS_PER_ENTRY 32
#define MAX_PROBES 8
#define NO_CODE UINT32_MAX

/* Long text is taken 16 bytes at a time, the last of which may overlap. Most is too short for a call to
 * pay. */
TV_INLINE uint64_t fold_long(const char *bytes, size_t size)
{
    uint64_t hash = TV_MIX_SEED;
    for (size_t at = 0; at + 16 < size; at += 16)
        hash = tv_mix(hash, tv_load_u64(bytes + at), tv_load_u64(bytes + at + 8));
    return tv_mix(hash, tv_load_u64(bytes + size - 16), tv_load_u64(bytes + size - 8));
}

TV_INLINE bool same_long(const char *a, const char *b, size_t size)
{
    for (size_t at = 0; at + 16 < size; at += 16)
        if (memcmp(a + at, b + at, 16) != 0) return false;
    return memcmp(a + size - 16, b + size - 16, 16) == 0;
}

TV_INLINE size_t home_of(const tv_str *text, bool is_long, unsigned slot_bits)
{
    const uint64_t first = is_long ? fold_long(text->pointer, (uint32_t)text->words[1]) : text->words[0];
    return (first + text->words[1] * TV_MIX_LEFT) * TV_MIX_SPREAD >> (64 - slot_bits);
}

/* The slot that has the text or is free for it, or NULL. */
static uint16_t *find_slot(const struct tv_lexicon *lexicon, const tv_str *text)
{
    uint16_t *const home = lexicon->slots + home_of(text, tv_str_is_long(text), lexicon->slot_bits);
    for (uint16_t *slot = home; slot < home + MAX_PROBES; slot++)
        if (*slot == 0 || tv_str_equal(&lexicon->entries->str[*slot - 1], text)) return slot;
    return NULL;
}

static bool index_entries(struct tv_lexicon *lexicon, unsigned slot_bits)
{
    tv_free(lexicon->slots);
    lexicon->slot_bits = slot_bits;
    lexicon->slots = tv_alloc_zeroed(((size_t)1 << slot_bits) + MAX_PROBES, sizeof *lexicon->slots);
    for (size_t code = 0; lexicon->slots && code < TV_MIN(lexicon->entries->n_rows, UINT16_MAX); code++) {
        uint16_t *const slot = find_slot(lexicon, &lexicon->entries->str[code]);
        if (slot) *slot = (uint16_t)(code + 1);
    }
    return lexicon->slots != NULL;
}

/* The entries have room for one more. Text that finds no slot gets a new entry each time, which does no
 * harm. */
static uint32_t intern(struct tv_lexicon *lexicon, struct tv_text text)
{
    const tv_str view = tv_str_view_padded(text.bytes, text.size);
    uint16_t *const slot = find_slot(lexicon, &view);
    if (slot && *slot) return *slot - 1U;

    const size_t code = lexicon->entries->n_rows++;
    lexicon->has_long_text |= tv_str_is_long(&view);
    lexicon->n_text_bytes += text.size;
    if (!tv_vector_set_text(lexicon->entries, code, text.bytes, text.size)) return NO_CODE;
    if (slot && code < UINT16_MAX) *slot = (uint16_t)(code + 1);
    const bool is_crowded =
        code * SLOTS_PER_ENTRY >> lexicon->slot_bits && lexicon->slot_bits < MOST_SLOT_BITS;
    return is_crowded && !index_entries(lexicon, lexicon->slot_bits + 1) ? NO_CODE : (uint32_t)code;
}

bool tv_lexicon_learn(struct tv_lexicon *lexicon, const struct tv_cells *cells)
{
    if (lexicon->is_given_up) return true;
    if (!lexicon->entries) {
        lexicon->entries = tv_vector_new(TV_STORE_STR, MAX_LEARNT + TV_MAX_CELLS);
        if (!lexicon->entries) return false;
        lexicon->entries->n_rows = 0;
        if (!index_entries(lexicon, FEWEST_SLOT_BITS)) return false;
    }
    for (size_t i = 0; i < cells->count && lexicon->n_text_bytes <= MAX_LEARNT_BYTES; i++) {
        if (tv_cells_is_null(cells, i)) continue;
        if (intern(lexicon, tv_cells_text(cells, i)) == NO_CODE) return false;
        lexicon->n_seen++;
    }
    if (lexicon->entries->n_rows <= MAX_LEARNT && lexicon->n_text_bytes <= MAX_LEARNT_BYTES) return true;
    tv_lexicon_release(lexicon);
    lexicon->is_given_up = true;
    return true;
}

bool tv_lexicon_pays(const struct tv_lexicon *lexicon)
{
    return lexicon->n_seen > 0 && lexicon->entries->n_rows * MIN_REPEATS <= lexicon->n_seen;
}

void tv_lexicon_release(struct tv_lexicon *lexicon)
{
    tv_vector_release(lexicon->entries);
    tv_free(lexicon->slots);
    *lexicon = (struct tv_lexicon){0};
}

/* Gives the vector a dictionary of its own, with room for a new entry in every row. */
static bool extend(struct tv_coding *coding, struct tv_vector *vector)
{
    struct tv_vector *const known = coding->lexicon->entries;
    struct tv_vector *const entries = coding->extended.entries =
        tv_vector_new(TV_STORE_STR, known->n_rows + vector->n_rows);
    if (!entries || !tv_vector_keep(entries, &known->shared)) return false;
    entries->n_rows = known->n_rows;
    coding->extended.has_long_text = coding->lexicon->has_long_text;
    memcpy(entries->str, known->str, known->n_rows * sizeof *known->str);
    return index_entries(&coding->extended, coding->lexicon->slot_bits) &&
           tv_vector_replace(&vector->dictionary, tv_vector_retain(entries));
}

/* Codes the cells from `first` on for as long as each is in its own slot, and returns the one that is not. */
TV_INLINE size_t code_known(const struct tv_lexicon *lexicon, const struct tv_cells *cells, size_t first,
                            uint32_t *restrict codes, bool has_long_text)
{
    const uint16_t *const slots = lexicon->slots;
    const tv_str *const entries = lexicon->entries->str;
    const unsigned slot_bits = lexicon->slot_bits;
    const char *const bytes = cells->text;
    const size_t count = cells->count;
    for (size_t i = first; i < count; i++) {
        const struct tv_span span = cells->spans[i];
        const uint32_t size = span.end - span.start;
        if (TV_UNLIKELY(size == 0 || (!has_long_text && size > TV_STR_INLINE_BYTES))) return i;
        const tv_str view = tv_str_view_padded(bytes + span.start, size);
        const bool is_long = size > TV_STR_INLINE_BYTES;
        const size_t found = slots[home_of(&view, is_long, slot_bits)];
        if (TV_UNLIKELY(found == 0)) return i;
        const tv_str *const entry = &entries[found - 1];
        if (TV_UNLIKELY(entry->words[1] != view.words[1])) return i;
        if (TV_UNLIKELY(is_long ? !same_long(entry->pointer, view.pointer, size)
                                : entry->words[0] != view.words[0]))
            return i;
        codes[i] = (uint32_t)found - 1;
    }
    return count;
}

static const struct tv_lexicon *current(const struct tv_coding *coding)
{
    return coding->extended.entries ? &coding->extended : coding->lexicon;
}

static bool code_cell(struct tv_coding *coding, const struct tv_cells *cells, size_t i,
                      struct tv_vector *vector, uint32_t *codes, struct tv_cell_set *nulls)
{
    if (tv_cells_is_null(cells, i)) {
        codes[i] = 0;
        tv_cell_set_add(nulls, i);
        return true;
    }
    const struct tv_text text = tv_cells_text(cells, i);
    const tv_str view = tv_str_view_padded(text.bytes, text.size);
    const uint16_t *const slot = find_slot(current(coding), &view);
    if (slot && *slot) {
        codes[i] = *slot - 1U;
        return true;
    }
    if (!coding->extended.entries && !extend(coding, vector)) return false;
    codes[i] = intern(&coding->extended, text);
    return codes[i] != NO_CODE;
}

bool tv_coding_add(struct tv_coding *coding, const struct tv_cells *cells, struct tv_vector *vector,
                   size_t first_row, struct tv_cell_set *nulls)
{
    uint32_t *const codes = vector->codes + first_row;
    *nulls = (struct tv_cell_set){0};
#if defined(__x86_64__)
    if (coding->simd == TV_SIMD_AVX2 && tv_simd_has_avx512() && !current(coding)->has_long_text) {
        struct tv_cell_set left = tv_cell_set_all(cells->count);
        tv_cells_code_avx512(current(coding), cells, codes, &left);
        TV_FOR_CELLS(i, &left) if (!code_cell(coding, cells, i, vector, codes, nulls)) return false;
        return true;
    }
#endif
    for (size_t i = 0;; i++) {
        const struct tv_lexicon *const lexicon = current(coding);
        i = lexicon->has_long_text ? code_known(lexicon, cells, i, codes, true)
                                   : code_known(lexicon, cells, i, codes, false);
        if (i == cells->count) return true;
        if (!code_cell(coding, cells, i, vector, codes, nulls)) return false;
    }
}
