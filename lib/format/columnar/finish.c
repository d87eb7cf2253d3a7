/* From decoded values to those of the column's type: the checks, and the conversions that need a vector. */
#include "format/columnar/binary.h"
#include "format/columnar/stored.h"
#include "value/calendar.h"
#include "value/layout.h"

/* In days from 1970. */
#define FIRST_GREGORIAN_DAY (-141427)
#define FIRST_DAY_OF_1900 (-25567)
#define JULIAN_MARCH_OF_YEAR_0 (-719470)
#define HIGH_BITS UINT64_C(0x8080808080808080)

struct finishing {
    const struct tv_stored *column;
    struct tv_vector *vector;
    struct tv_misfit *misfit;
};

static void refuse(const struct finishing *work, size_t row, const char *why)
{
    const size_t width = tv_storage_width(work->vector->storage);
    memset((char *)work->vector->values + row * width, 0, width);
    tv_misfit_note(work->misfit, work->column, row, why);
}

TV_WIDE_LOOPS static void check_range(const struct finishing *work, int64_t least, int64_t most,
                                      const char *why)
{
    const int64_t *values = work->vector->i64;
    const size_t n = work->vector->n_rows;
    /* A value out of range makes a difference negative, and this loop needs no comparison to see that. */
    uint64_t signs = 0;
    for (size_t i = 0; i < n; i++)
        signs |= ((uint64_t)values[i] - (uint64_t)least) | ((uint64_t)most - (uint64_t)values[i]);
    if (signs >> 63 == 0) return;
    for (size_t i = 0; i < n; i++)
        if (values[i] < least || values[i] > most) refuse(work, i, why);
}

static void check_decimals(const struct finishing *work)
{
    const struct tv_wire *wire = &work->column->wire;
    if (wire->width > 0 && wire->width <= sizeof(int64_t)) return;
    if (!wire->type.wide) {
        check_range(work, -INT64_MAX, INT64_MAX, "has more digits than the file allows it");
        return;
    }
    const tv_i128 limit = tv_power_of_ten(TV_DEC_MAX_DIGITS), *values = work->vector->i128;
    for (size_t i = 0; i < work->vector->n_rows; i++)
        if (values[i] >= limit || values[i] <= -limit) refuse(work, i, "has more than 38 digits");
}

/* Keeps each value's year, month and day, and counts its days by the Gregorian calendar. The two were two
 * days apart in the year 0, and the Julian one has a leap day more in three centuries of four. */
static void leave_julian_calendar(const struct finishing *work)
{
    const struct tv_wire *wire = &work->column->wire;
    const int64_t per_day =
        wire->type.id == TV_DATE ? 1 : TV_SECONDS_PER_DAY * (int64_t)tv_power_of_ten(wire->scale);
    int64_t *values = work->vector->i64;
    for (size_t i = 0; i < work->vector->n_rows; i++) {
        if (work->column->calendar == TV_HYBRID_IN_ZONE && values[i] < FIRST_DAY_OF_1900 * per_day)
            refuse(work, i, "lies before 1900, in the old calendar of Spark and a local time zone");
        if (values[i] >= FIRST_GREGORIAN_DAY * per_day || values[i] < JULIAN_MARCH_OF_YEAR_0 * per_day)
            continue;
        const int64_t year = (4 * ((values[i] - JULIAN_MARCH_OF_YEAR_0 * per_day) / per_day) + 3) / 1461;
        values[i] += (2 - year / 100 + year / 400) * per_day;
    }
}

static void finish_times(const struct finishing *work)
{
    const struct tv_wire *wire = &work->column->wire;
    if (wire->scale == TV_TIME_MAX_SCALE) {
        if (wire->kind == TV_WIRE_JULIAN)
            check_range(work, -INT64_MAX, INT64_MAX, "lies outside the years 1677 to 2262");
    } else {
        const int64_t per_day = TV_SECONDS_PER_DAY * (int64_t)tv_power_of_ten(wire->scale);
        check_range(work, TV_FIRST_DAY * per_day, (TV_LAST_DAY + 1) * per_day - 1,
                    "lies outside the years 0 to 9999");
    }
    if (wire->scale == wire->type.scale) return;
    const int64_t unit = (int64_t)tv_power_of_ten(wire->scale - wire->type.scale);
    int64_t *values = work->vector->i64;
    for (size_t i = 0; i < work->vector->n_rows; i++) {
        if (values[i] % unit != 0) refuse(work, i, "has more decimals than the file allows it");
        values[i] /= unit;
    }
}

static bool is_long_ascii(const tv_str *text)
{
    const size_t size = tv_str_size(text);
    uint64_t bits = tv_load_u64(text->pointer + size - 8);
    for (size_t at = 0; at + 8 < size; at += 8)
        bits |= tv_load_u64(text->pointer + at);
    return (bits & HIGH_BITS) == 0;
}

static void check_texts(const struct finishing *work)
{
    const tv_str *texts = work->vector->str;
    const size_t n = work->vector->n_rows;
    /* Only short ASCII text has no high bit in its two words. */
    uint64_t bits = 0;
    for (size_t i = 0; i < n; i++)
        bits |= texts[i].words[0] | texts[i].words[1];
    if ((bits & HIGH_BITS) == 0) return;
#if defined(__x86_64__)
    if (work->column->simd == TV_SIMD_AVX2 && tv_simd_has_avx512() && tv_str_all_utf8_avx512(texts, n))
        return;
#endif
    for (size_t i = 0; i < n; i++) {
        const tv_str *text = &texts[i];
        if (tv_str_is_long(text) ? is_long_ascii(text) : ((text->words[0] | text->words[1]) & HIGH_BITS) == 0)
            continue;
        if (tv_utf8_valid_prefix(tv_str_data(text), tv_str_size(text)) != tv_str_size(text))
            refuse(work, i, "is binary, not UTF-8 text");
    }
}

static tv_status number_levels(const struct finishing *work, struct tv_vector **vector, struct tv_error *err)
{
    const size_t n = work->vector->n_rows;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n, sizeof *ids);
    TV_NEED(ids, err);
    if (n > 0) TV_TRY(tv_key_table_find(work->column->level_numbers, &work->vector, n, ids, err));
    struct tv_vector *out = tv_vector_new_like(work->vector, TV_STORE_I64, n);
    TV_NEED(out, err);
    for (size_t i = 0; i < n; i++) {
        out->i64[i] = ids[i] == TV_NULL_ROW ? 0 : ids[i];
        if (ids[i] == TV_NULL_ROW && (!out->valid || out->valid[i]))
            refuse(work, i, "is not a level of the factor");
    }
    TV_NEED(tv_vector_replace(vector, out), err);
    return TV_OK;
}

static void print_uuid(struct tv_bytes *out, const uint8_t *bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) tv_bytes_add_char(out, '-');
        tv_bytes_add(out, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
    }
}

static tv_status print_values(const struct finishing *work, struct tv_vector **vector, struct tv_error *err)
{
    const struct tv_wire *wire = &work->column->wire;
    const struct tv_vector *in = work->vector;
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_new_like(in, TV_STORE_STR, in->n_rows);
    TV_NEED(out, err);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t i = 0; i < in->n_rows; i++) {
        if (in->valid && !in->valid[i]) continue;
        text.size = 0;
        if (wire->kind == TV_WIRE_UUID)
            print_uuid(&text, (const uint8_t *)&in->i128[i]);
        else
            tv_layout_print(&text, "%T%f", tv_moment_from_units(in->i64[i], wire->scale), 0, 0);
        TV_NEED(!text.failed && tv_vector_set_text(out, i, text.data, text.size), err);
    }
    tv_vector_settle_nulls(out);
    TV_NEED(tv_vector_replace(vector, tv_vector_move(&out)), err);
    return TV_OK;
}

tv_status tv_stored_finish(const struct tv_stored *column, struct tv_vector **vector,
                           struct tv_misfit *misfit, struct tv_error *err)
{
    const struct finishing work = {column, *vector, misfit};
    const struct tv_wire *wire = &column->wire;
    if (wire->kind == TV_WIRE_CLOCK)
        check_range(&work, 0, TV_SECONDS_PER_DAY * (int64_t)tv_power_of_ten(wire->scale) - 1,
                    "is not a time of day");
    if (wire->kind == TV_WIRE_CLOCK || wire->kind == TV_WIRE_UUID) return print_values(&work, vector, err);
    if (column->calendar != TV_GREGORIAN) leave_julian_calendar(&work);
    switch (wire->type.id) {
    case TV_FACTOR:
        return number_levels(&work, vector, err);
    case TV_STR:
        if (wire->is_binary) return tv_binary_escape(*vector, err);
        check_texts(&work);
        break;
    case TV_DEC:
        check_decimals(&work);
        break;
    case TV_DATE:
        check_range(&work, TV_FIRST_DAY, TV_LAST_DAY, "lies outside the years 0 to 9999");
        break;
    case TV_TIME:
        finish_times(&work);
        break;
    default:
        break;
    }
    return TV_OK;
}
