#include "format/rows/cells.h"

#include "base/lanes.h"
#include "column/print.h"
#include "column/text_facts.h"
#include "column/units.h"
#include "format/rows/avx512.h"
#include "format/rows/numbers.h"
#include "value/calendar.h"
#include "value/digits.h"

#include <math.h>

#define PAD_FIRST_BYTES ((size_t)4096)
#define TEXT_PREFETCH_DISTANCE 16
/* A float is tried as a decimal of this many places before the search for its shortest digits. */
#define FLOAT_TRIAL_SCALE 6
#define FLOAT_RUN ((size_t)64)
#define FLOAT_SMALLEST_PLAIN 1e-4
/* Eleven years of days. A prime, because times are often multiples of 60. */
#define N_KNOWN_MOMENTS 4093
#define KNOWN_MOMENT_BYTES 36

struct printer {
    const struct tv_dialect *dialect;
    const struct tv_field *field;
    struct tv_pad *pad;
};

void tv_pad_release(struct tv_pad *pad)
{
    tv_arena_release(&pad->arena);
    tv_bytes_release(&pad->printed);
    tv_bytes_release(&pad->escaped);
    tv_free(pad->moments);
    *pad = (struct tv_pad){0};
}

/* Earlier text stays where it is. Each block is larger, so that soon one serves a whole tile. */
static bool pad_grow(struct tv_pad *pad, size_t n_bytes)
{
    const size_t size = n_bytes + TV_MAX(PAD_FIRST_BYTES, (size_t)(pad->end - pad->start) * 2);
    char *const block = tv_arena_bytes(&pad->arena, size + TV_PADDING);
    if (!block) return false;
    pad->start = pad->next = block;
    pad->end = block + size;
    return true;
}

TV_INLINE bool pad_reserve(struct tv_pad *pad, size_t n_bytes)
{
    return TV_LIKELY((size_t)(pad->end - pad->next) >= n_bytes) || pad_grow(pad, n_bytes);
}

/* Makes a cell of what was just written to the pad. */
TV_INLINE void pad_take(struct tv_pad *pad, char *end, tv_str *cell)
{
    cell->pointer = pad->next;
    cell->words[1] = TV_STR_LONG_FLAG | (uint64_t)(end - pad->next);
    pad->next = end;
}

static bool pad_copy(struct tv_pad *pad, const struct tv_bytes *text, tv_str *cell)
{
    if (text->failed) return false;
    if (text->size <= TV_STR_INLINE_BYTES) {
        *cell = tv_str_view(text->data, text->size);
        return true;
    }
    if (!pad_reserve(pad, text->size)) return false;
    pad_take(pad, mempcpy(pad->next, text->data, text->size), cell);
    return true;
}

static bool escape_into(const struct printer *printer, const char *text, size_t n_bytes, tv_str *cell)
{
    struct tv_bytes *const escaped = &printer->pad->escaped;
    escaped->size = 0;
    printer->dialect->escape(printer->dialect, escaped, tv_field_shown(printer->field).type.id, text,
                             n_bytes);
    return pad_copy(printer->pad, escaped, cell);
}

/* A dialect's special bytes, each in every lane. */
struct screen {
    tv_lanes special[4];
    bool has_four;
    const bool *edge;
};

TV_INLINE struct screen screen_of(const struct tv_dialect *dialect)
{
    struct screen screen = {.edge = dialect->edge, .has_four = dialect->special[2] != 0};
    for (size_t i = 0; i < TV_COUNT(screen.special); i++)
        screen.special[i] += (uint8_t)dialect->special[i];
    return screen;
}

TV_INLINE unsigned special_bits(const struct screen *screen, const char *bytes)
{
    const tv_lanes text = tv_lanes_load(bytes);
    const unsigned bits =
        tv_lanes_bits((text < ' ') | (text == screen->special[0]) | (text == screen->special[1]));
    if (TV_LIKELY(!screen->has_four)) return bits;
    return bits | tv_lanes_bits((text == screen->special[2]) | (text == screen->special[3]));
}

TV_INLINE bool passes(const struct screen *screen, const tv_str *value)
{
    const size_t size = tv_str_size(value);
    const char *const text = tv_str_data(value);
    unsigned found;
    if (TV_LIKELY(!tv_str_is_long(value))) {
        found = special_bits(screen, text) & ((1U << size) - 1);
    } else {
        found = special_bits(screen, text + size - sizeof(tv_lanes));
        for (size_t at = 0; at + sizeof(tv_lanes) < size; at += sizeof(tv_lanes))
            found |= special_bits(screen, text + at);
    }
    return !(found | screen->edge[(uint8_t)text[0]] | screen->edge[(uint8_t)text[size - (size > 0)]]);
}

/* `values` may be `cells` itself. */
static bool print_texts(const struct printer *printer, const tv_str *values, size_t n_values, tv_str *cells)
{
    const struct screen screen = screen_of(printer->dialect);
    const bool screens = printer->dialect->screens;
    size_t i = 0;
#if defined(__x86_64__)
    if (screens && printer->dialect->has_avx512)
        i = tv_screen_texts_avx512(printer->dialect, values, n_values, cells);
#endif
    for (; i < n_values; i++) {
        /* After a sort or a join, long text lies all over memory. */
        if (TV_UNLIKELY(tv_str_is_long(&values[i])) && i + TEXT_PREFETCH_DISTANCE < n_values)
            tv_str_prefetch(&values[i + TEXT_PREFETCH_DISTANCE]);
        if (TV_LIKELY(screens && passes(&screen, &values[i])))
            memmove(&cells[i], &values[i], sizeof *cells);
        else if (!escape_into(printer, tv_str_data(&values[i]), tv_str_size(&values[i]), &cells[i]))
            return false;
    }
    return true;
}

/* The way that is right for any value. */
static bool print_any(const struct printer *printer, const void *values, size_t n_values, tv_str *cells)
{
    const size_t width = tv_storage_width(tv_type_storage(&printer->field->type));
    struct tv_bytes *const printed = &printer->pad->printed;
    for (size_t i = 0; i < n_values; i++) {
        union tv_cell value;
        memcpy(&value, (const char *)values + i * width, width);
        printed->size = 0;
        tv_print_cell(printed, printer->field, &value);
        if (!pad_copy(printer->pad, printed, &cells[i])) return false;
    }
    return print_texts(printer, cells, n_values, cells);
}

static bool print_bools(const struct printer *printer, const uint8_t *values, size_t n_values, tv_str *cells)
{
    tv_str words[2] = {tv_str_view("false", 5), tv_str_view("true", 4)};
    if (!printer->dialect->plain_bools && !print_any(printer, (const uint8_t[]){0, 1}, 2, words))
        return false;
    for (size_t i = 0; i < n_values; i++)
        cells[i] = words[values[i]];
    return true;
}

static bool print_levels(const struct printer *printer, const int64_t *values, size_t n_values, tv_str *cells)
{
    const struct tv_type *const type = &printer->field->type;
    for (size_t i = 0; i < n_values; i++) /* A factor without levels has only nulls. */
        cells[i] = type->n_levels > 0 ? type->levels[values[i]] : tv_str_view("", 0);
    return print_texts(printer, cells, n_values, cells);
}

/* Prints units * 10^-scale, less at most max_trimmed zeros at its end. */
TV_INLINE void put_short_number(tv_str *cell, bool negative, uint64_t units, unsigned scale,
                                unsigned max_trimmed)
{
    char *const start = (char *)cell;
    *start = '-';
    char *out = start + negative;
    const bool large = units >= TV_1E8;
    if (large) {
        out = tv_put_small(out, (uint32_t)(units / TV_1E8));
        units %= TV_1E8;
    }
    const uint64_t digits = tv_eight_digits((uint32_t)units);
    const uint64_t chars = digits + TV_ZERO_CHARS;
    const unsigned n_zeros = large ? 0 : tv_leading_zero_digits(digits | UINT64_C(1) << (56 - 8 * scale));
    const uint64_t whole = chars >> (8 * n_zeros);
    memcpy(out, &whole, sizeof whole);
    out += 8 - n_zeros - scale;
    if (scale > 0) {
        const uint64_t fraction = chars >> (64 - 8 * scale) << 8 | '.';
        const unsigned n_decimals =
            scale - (unsigned)__builtin_clzll(digits | UINT64_C(1) << (56 - 8 * max_trimmed)) / 8;
        memcpy(out, &fraction, sizeof fraction);
        out += n_decimals + (n_decimals > 0);
    }
    cell->bytes[TV_STR_INLINE_BYTES] = (char)(out - start);
}

TV_INLINE bool print_scaled(const struct printer *printer, const int64_t *values, size_t n_values,
                            unsigned scale, unsigned max_trimmed, tv_str *cells)
{
    const struct tv_spelling *const spelling = &printer->field->spelling;
    size_t i = 0;
#if defined(__x86_64__)
    if (printer->dialect->simd >= TV_SIMD_AVX2)
        i = (printer->dialect->has_avx512 ? tv_short_numbers_avx512 : tv_short_numbers_avx2)(
            values, n_values, scale, max_trimmed, cells);
#endif
    for (; i < n_values; i++) {
        const uint64_t units = tv_magnitude(values[i]);
        if (TV_LIKELY(units < TV_SHORT_UNITS_LIMIT)) {
            put_short_number(&cells[i], values[i] < 0, units, scale, max_trimmed);
            continue;
        }
        if (!pad_reserve(printer->pad, TV_NUMBER_MAX_BYTES)) return false;
        char *const out = printer->pad->next;
        pad_take(printer->pad,
                 scale == 0 ? tv_print_int(out, values[i]) : tv_print_dec(out, values[i], scale, spelling),
                 &cells[i]);
    }
    return true;
}

/* Codes, counts and scores are mostly this small, and a table beats any arithmetic. */
#define SMALL_INT_LIMIT 256
#define SMALL_INT(n)                                                    \
    ((n) < 10    ? '0' + (n) + (1 << 24)                                \
     : (n) < 100 ? '0' + (n) / 10 + (('0' + (n) % 10) << 8) + (2 << 24) \
                 : '0' + (n) / 100 + (('0' + (n) / 10 % 10) << 8) + (('0' + (n) % 10) << 16) + (3 << 24))
#define SMALL_4(n) SMALL_INT(n), SMALL_INT((n) + 1), SMALL_INT((n) + 2), SMALL_INT((n) + 3)
#define SMALL_16(n) SMALL_4(n), SMALL_4((n) + 4), SMALL_4((n) + 8), SMALL_4((n) + 12)
#define SMALL_64(n) SMALL_16(n), SMALL_16((n) + 16), SMALL_16((n) + 32), SMALL_16((n) + 48)

static bool print_ints(const struct printer *printer, const int64_t *values, size_t n_values, tv_str *cells)
{
    /* The characters, and in the last byte their number. In every lane of a cell, that is a short cell. */
    static const uint32_t small[SMALL_INT_LIMIT] = {SMALL_64(0), SMALL_64(64), SMALL_64(128), SMALL_64(192)};
    uint64_t bits = printer->dialect->has_avx512 ? SMALL_INT_LIMIT : 0; /* which is faster still */
    for (size_t i = 0; !printer->dialect->has_avx512 && i < n_values; i++)
        bits |= (uint64_t)values[i];
    if (bits >= SMALL_INT_LIMIT) return print_scaled(printer, values, n_values, 0, 0, cells);
    for (size_t i = 0; i < n_values; i++) {
        const uint32_t entry = small[values[i]];
        const uint32_t lanes[4] = {entry, entry, entry, entry};
        memcpy(&cells[i], lanes, sizeof lanes);
    }
    return true;
}

/* Whether every value is a short decimal of this scale that needs no exponent. The division rounds as reading
 * the decimal would, and no two decimals of up to 15 digits read as the same float. So one that passes is the
 * shortest. */
static bool as_decimals(const double *values, size_t n_values, unsigned scale, double smallest,
                        int64_t *units)
{
    const double factor = (double)(int64_t)tv_power_of_ten(scale);
    const double limit = (double)(TV_SHORT_UNITS_LIMIT - 1) / factor;
    for (size_t i = 0; i < n_values; i++) {
        const double magnitude = fabs(values[i]);
        if (!(magnitude < limit) || (magnitude < smallest && values[i] != 0)) return false;
        units[i] = (int64_t)(values[i] * factor + copysign(0.5, values[i]));
        const double back = (double)units[i] / factor;
        if (tv_load_u64(&back) != tv_load_u64(&values[i])) return false;
    }
    return true;
}

static bool print_shortest(const struct printer *printer, const double *values, size_t n_values,
                           tv_str *cells)
{
    struct tv_decimal decimals[FLOAT_RUN];
    tv_floats_shortest(values, n_values, decimals);
    for (size_t i = 0; i < n_values; i++) {
        if (TV_LIKELY(isfinite(values[i]))) {
            if (!pad_reserve(printer->pad, TV_NUMBER_MAX_BYTES)) return false;
            pad_take(printer->pad,
                     tv_print_decimal(printer->pad->next, decimals[i], &printer->field->spelling), &cells[i]);
        } else if (!print_any(printer, &values[i], 1, &cells[i])) {
            return false;
        }
    }
    return true;
}

/* One way serves a whole run, as a choice for each value would often be mispredicted. */
static bool print_float_run(const struct printer *printer, const double *values, size_t n_values,
                            tv_str *cells)
{
    const struct tv_spelling *const spelling = &printer->field->spelling;
    const unsigned min_decimals = spelling->kept ? spelling->min_decimals : 1;
    const unsigned scale = TV_MAX(min_decimals, FLOAT_TRIAL_SCALE);
    int64_t units[FLOAT_RUN];
    if (scale <= TV_SHORT_MAX_SCALE &&
        as_decimals(values, n_values, scale,
                    spelling->kept && !spelling->has_exponents ? 0 : FLOAT_SMALLEST_PLAIN, units))
        return print_scaled(printer, units, n_values, scale, scale - min_decimals, cells);

#if defined(__x86_64__)
    if (printer->dialect->has_avx512 && min_decimals <= TV_PLAIN_FLOAT_MAX_PADDING) {
        if (!pad_reserve(printer->pad, n_values * TV_PLAIN_FLOAT_BYTES)) return false;
        const uint64_t done =
            tv_plain_floats_avx512(values, n_values, min_decimals, printer->pad->next, cells);
        printer->pad->next += n_values * TV_PLAIN_FLOAT_BYTES;
        for (uint64_t left = ~done & UINT64_MAX >> (FLOAT_RUN - n_values); left; left &= left - 1)
            if (!print_shortest(printer, values + __builtin_ctzll(left), 1, cells + __builtin_ctzll(left)))
                return false;
        return true;
    }
#endif
    return print_shortest(printer, values, n_values, cells);
}

static bool print_floats(const struct printer *printer, const double *values, size_t n_values, tv_str *cells)
{
    for (size_t first = 0; first < n_values; first += FLOAT_RUN)
        if (!print_float_run(printer, values + first, TV_MIN(FLOAT_RUN, n_values - first), cells + first))
            return false;
    return true;
}

/* Days repeat all through a table. */
struct tv_known_moment {
    const struct tv_field *field;
    int64_t value;
    uint32_t n_bytes;
    char text[KNOWN_MOMENT_BYTES];
};

/* NULL if the text is too long to remember, or without memory. */
static const struct tv_known_moment *look_up_moment(const struct printer *printer, int64_t value)
{
    struct tv_bytes *const printed = &printer->pad->printed;
    struct tv_known_moment *const known =
        &printer->pad->moments[((uint64_t)value + (uintptr_t)printer->field) % N_KNOWN_MOMENTS];
    if (TV_LIKELY(known->field == printer->field && known->value == value)) return known;
    printed->size = 0;
    tv_print_cell(printed, printer->field, &(union tv_cell){.i64 = value});
    if (printed->failed || printed->size == 0 || printed->size > sizeof known->text) return NULL;
    known->field = printer->field;
    known->value = value;
    known->n_bytes = (uint32_t)printed->size;
    memcpy(known->text, printed->data, sizeof known->text);
    return known;
}

/* Whether times print as an ISO date, one character, and then HH:MM:SS, with no other trace of the clock. */
static bool has_iso_clock(const struct tv_field *field)
{
    static const char spaced[] = "%Y-%m-%d %H:%M:%S", joined[] = "%Y-%m-%dT%H:%M:%S";
    const char *const layout = field->spelling.layout;
    if (field->type.id != TV_TIME || !layout) return field->type.id == TV_TIME;
    if (strncmp(layout, spaced, strlen(spaced)) != 0 && strncmp(layout, joined, strlen(joined)) != 0)
        return false;
    const char *const rest = layout + strlen(spaced);
    return rest[strspn(rest, "%fzZ:")] == '\0';
}

/* Such a time is its day's midnight with another clock written over it. */
static void put_clock(char *midnight, uint32_t seconds)
{
    const uint64_t digits =
        tv_eight_digits(seconds / 3600 * 1000000 + seconds / 60 % 60 * 1000 + seconds % 60);
    const uint64_t clock = digits + tv_load_u64("00:00:00");
    memcpy(midnight + strlen("YYYY-MM-DDT"), &clock, sizeof clock);
}

static bool print_moments(const struct printer *printer, const int64_t *values, size_t n_values,
                          tv_str *cells)
{
    struct tv_pad *const pad = printer->pad;
    if (!pad->moments && n_values < TV_TILE_ROWS / 8) return print_any(printer, values, n_values, cells);
    if (!pad->moments) pad->moments = tv_alloc_zeroed(N_KNOWN_MOMENTS, sizeof *pad->moments);
    if (!pad->moments || !pad_reserve(pad, n_values * KNOWN_MOMENT_BYTES)) return false;
    const bool by_day = has_iso_clock(printer->field);
    const int64_t second = (int64_t)tv_power_of_ten(printer->field->type.scale);
    for (size_t i = 0; i < n_values; i++) {
        int64_t of_day = 0;
        if (by_day && values[i] > 0 && values[i] % second == 0) {
            const int64_t local = values[i] / second + (int64_t)60 * printer->field->spelling.offset_minutes;
            if (local > 0 && local / TV_SECONDS_PER_DAY <= TV_LAST_DAY) of_day = local % TV_SECONDS_PER_DAY;
        }
        const struct tv_known_moment *const known = look_up_moment(printer, values[i] - of_day * second);
        if (!known) return print_any(printer, values, n_values, cells);
        memcpy(pad->next, known->text, sizeof known->text);
        if (of_day > 0) put_clock(pad->next, (uint32_t)of_day);
        cells[i] = tv_str_view_padded(pad->next, known->n_bytes);
        pad->next += known->n_bytes;
    }
    return print_texts(printer, cells, n_values, cells);
}

static bool print_long_decs(const struct printer *printer, const void *values, size_t n_values, tv_str *cells)
{
    const struct tv_field *const field = printer->field;
    for (size_t i = 0; i < n_values; i++) {
        const tv_i128 units = field->type.wide ? ((const tv_i128 *)values)[i] : ((const int64_t *)values)[i];
        if (!pad_reserve(printer->pad, TV_NUMBER_MAX_BYTES)) return false;
        pad_take(printer->pad, tv_print_dec(printer->pad->next, units, field->type.scale, &field->spelling),
                 &cells[i]);
    }
    return true;
}

static bool is_short_scale(const struct tv_field *field)
{
    const unsigned scale = field->type.scale;
    return scale <= TV_SHORT_MAX_SCALE && (!field->spelling.kept || field->spelling.min_decimals <= scale);
}

/* Computed decs are wide, though their values seldom are. */
static bool print_decs(const struct printer *printer, const void *values, size_t n_values, tv_str *cells)
{
    enum { AT_ONCE = 256 };
    const struct tv_field *const field = printer->field;
    const unsigned scale = field->type.scale,
                   max_trimmed = field->spelling.kept ? scale - field->spelling.min_decimals : 0;
    int64_t narrow[AT_ONCE];
    for (size_t first = 0, count = 0; first < n_values; first += count) {
        count = field->type.wide ? TV_MIN((size_t)AT_ONCE, n_values - first) : n_values;
        const tv_i128 *const wide = field->type.wide ? (const tv_i128 *)values + first : NULL;
        const bool printed =
            wide && !tv_units_narrow(wide, count, narrow)
                ? print_long_decs(printer, wide, count, cells + first)
                : print_scaled(printer, wide ? narrow : values, count, scale, max_trimmed, cells + first);
        if (!printed) return false;
    }
    return true;
}

bool tv_cells_print(const struct tv_dialect *dialect, const struct tv_field *field, const void *values,
                    size_t n_values, struct tv_pad *pad, tv_str *cells)
{
    const struct printer printer = {dialect, field, pad};
    const enum tv_type_id type = field->type.id;
    if (type == TV_STR && field->text.list && dialect->plain_lists) {
        memmove(cells, values, n_values * sizeof *cells);
        return true;
    }
    if (type == TV_STR) return print_texts(&printer, values, n_values, cells);
    if (type == TV_BOOL) return print_bools(&printer, values, n_values, cells);
    if (type == TV_FACTOR) return print_levels(&printer, values, n_values, cells);
    if (type == TV_DATE || type == TV_TIME) return print_moments(&printer, values, n_values, cells);
    if (dialect->plain_numbers) {
        if (type == TV_INT) return print_ints(&printer, values, n_values, cells);
        if (type == TV_FLOAT && !field->spelling.is_single)
            return print_floats(&printer, values, n_values, cells);
        if (type == TV_DEC && is_short_scale(field)) return print_decs(&printer, values, n_values, cells);
        if (type == TV_DEC) return print_long_decs(&printer, values, n_values, cells);
    }
    return print_any(&printer, values, n_values, cells);
}
