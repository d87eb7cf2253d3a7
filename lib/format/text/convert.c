#include "column/text_facts.h"
#include "format/text/alike.h"
#include "format/text/amount.h"
#include "format/text/reading.h"
#include "format/text/views_avx512.h"
#include "value/parse.h"

/* Plain numbers of a wide dec are read at this scale, at which most fit 64 bits, and then shifted. */
#define NARROW_SCALE 6

static bool parse_bare_number(const struct tv_reading *reading, struct tv_text text, union tv_cell *out)
{
    struct tv_number number;
    const enum tv_number_verdict verdict = tv_number_scan(text, reading->decimal_mark, &number);
    const bool has_groups = (number.digits.signs & TV_HAS_GROUPS) && number.has_mark;
    if (verdict == TV_NOT_A_NUMBER || (has_groups && !reading->allows_groups)) return false;
    const bool is_rounded = number.float_changes && reading->field.type.id == TV_FLOAT;
    if ((verdict != TV_SOUND_NUMBER || is_rounded) && !reading->is_declared) return false;
    return tv_number_value(text, reading->decimal_mark, &number, &reading->field.type, out);
}

static bool parse_number(const struct tv_reading *reading, struct tv_text text, union tv_cell *out)
{
    struct tv_amount amount;
    if (!reading->takes_amounts || !tv_amount_split(text, &amount))
        return parse_bare_number(reading, text, out);
    if (!parse_bare_number(reading, amount.digits, out)) return false;
    if (!amount.is_negative) return true;
    if (reading->field.type.id == TV_FLOAT)
        out->f64 = -out->f64;
    else
        out->i128 =
            reading->field.type.wide ? -out->i128 : -out->i64; /* little-endian, so this sets i64 too */
    return true;
}

static bool parse_stamp(const struct tv_reading *reading, struct tv_stamp_form *form, struct tv_text text,
                        union tv_cell *out)
{
    struct tv_parsed_time parsed;
    bool fits = false;
    if (reading->layout)
        fits = tv_layout_parse(reading->layout, text.bytes, text.size, &parsed);
    else if (reading->takes_clocks)
        fits = tv_clock_match(text, form) && tv_clock_read(text.bytes, form, &parsed);
    else
        fits = tv_stamp_match(text, form) && tv_stamp_read(text.bytes, form, reading->order, &parsed);
    return fits && tv_stamp_value(&parsed, &reading->field.type, &out->i64);
}

static bool parse_bool(const struct tv_reading *reading, struct tv_text text, union tv_cell *out)
{
    bool value = tv_text_is(text, "1");
    const bool fits = (reading->is_declared && (value || tv_text_is(text, "0"))) ||
                      tv_parse_bool(text.bytes, text.size, &value);
    out->u8 = value;
    return fits;
}

enum outcome { IS_VALUE, IS_NULL, IS_MISFIT };

/* For any type but text. `form` carries the last date's form to the next. */
static enum outcome parse_typed(const struct tv_reading *reading, struct tv_stamp_form *form,
                                struct tv_text text, union tv_cell *out)
{
    text = tv_text_trim(text);
    if (tv_text_is_null_word(text)) return IS_NULL;
    const enum tv_type_id type = reading->field.type.id;
    bool fits = false;
    if (type == TV_DATE || type == TV_TIME)
        fits = parse_stamp(reading, form, text, out);
    else if (type == TV_BOOL)
        fits = parse_bool(reading, text, out);
    else if (type != TV_NULL)
        fits = parse_number(reading, text, out);
    return fits ? IS_VALUE : IS_MISFIT;
}

bool tv_reading_takes(const struct tv_reading *reading, struct tv_text text)
{
    struct tv_stamp_form form = {0};
    union tv_cell unused;
    return parse_typed(reading, &form, text, &unused) != IS_MISFIT;
}

struct tv_reading tv_reading_of_values(const struct tv_field *field)
{
    const struct tv_text_facts *const text = &field->text;
    struct tv_reading reading = {.field = tv_field_of_values(field),
                                 .decimal_mark = text->has_decimal_comma ? ',' : '.',
                                 .allows_groups = true,
                                 .is_of_values = true,
                                 .order = text->date_order,
                                 .takes_amounts = !tv_field_is_verbatim(field),
                                 .takes_clocks = text->kind == TV_TEXT_RANKED};
    reading.field.nullable = true;
    return reading;
}

tv_status tv_reading_fail(const struct tv_reading *reading, const struct tv_text *text, struct tv_error *err)
{
    const struct tv_type *const type = &reading->field.type;
    if (!text) return tv_fail(err, TV_ERR_BAD_INPUT, "a null, which the schema does not allow");

    const struct tv_quoted value = tv_quote(text->bytes, text->size);
    if (reading->layout)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s does not fit %s:%s", value.text, tv_type_name(type->id),
                       reading->layout);
    if (reading->field.spelling.is_fixed_point)
        tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a plain number of up to %u decimals", value.text,
                type->scale);
    else if (type->id == TV_DEC)
        tv_fail(err, TV_ERR_BAD_INPUT, "%s does not fit dec:%u", value.text, type->scale);
    else
        tv_fail(err, TV_ERR_BAD_INPUT, "%s does not fit the type %s", value.text, tv_type_name(type->id));

    if (reading->is_of_values) return tv_hint(err, "str(x) leaves a column as text");
    if (!reading->is_declared)
        return tv_hint(err, "the type came from the first rows: raise --infer, or give --type");
    if (type->id == TV_DATE || type->id == TV_TIME)
        return tv_hint(err, "give the layout, as in --type 'day=date:%%d/%%m/%%Y'");
    if (tv_amount_hint(*text)) return tv_hint(err, "leave out --type: %s", tv_amount_hint(*text));
    if (tv_text_likeness(*text) != TV_LIKE_NUMBER) return tv_hint(err, "--null TEXT reads a word as null");
    return memchr(text->bytes, ',', text->size) ? tv_hint(err, "--decimal names the decimal mark")
                                                : err->status;
}

/* Cells on their way into a vector. */
struct conversion {
    const struct tv_reading *reading;
    const struct tv_cells *cells;
    struct tv_vector *vector;
    size_t first_row;
    struct tv_stamp_form form;
};

static tv_status refuse(const struct conversion *job, size_t i, const struct tv_text *text,
                        struct tv_error *err)
{
    tv_reading_fail(job->reading, text, err);
    err->row = job->first_row + i;
    return TV_ERR_BAD_INPUT;
}

static tv_status set_null(const struct conversion *job, size_t i, struct tv_error *err)
{
    struct tv_vector *const vector = job->vector;
    if (!job->reading->field.nullable) return refuse(job, i, NULL, err);
    if (vector->storage == TV_STORE_NONE) return TV_OK;
    TV_NEED(vector->valid || tv_vector_validity(vector), err);
    vector->valid[job->first_row + i] = 0;
    return TV_OK;
}

static tv_status convert_cell(struct conversion *job, size_t i, struct tv_error *err)
{
    const struct tv_text text = tv_cells_text(job->cells, i);
    union tv_cell cell = {.i128 = 0};
    const enum outcome outcome = text.size ? parse_typed(job->reading, &job->form, text, &cell) : IS_NULL;
    if (outcome == IS_MISFIT) return refuse(job, i, &text, err);

    struct tv_vector *const vector = job->vector;
    const size_t row = job->first_row + i;
    if (vector->storage == TV_STORE_U8)
        vector->u8[row] = cell.u8;
    else if (vector->storage == TV_STORE_I128)
        vector->i128[row] = cell.i128;
    else if (vector->storage != TV_STORE_NONE)
        vector->i64[row] = cell.i64;
    return outcome == IS_NULL ? set_null(job, i, err) : TV_OK;
}

static void read_numbers(const struct conversion *job, enum tv_simd_level simd, struct tv_profile *profile,
                         struct tv_cell_set *left)
{
    const struct tv_type *const type = &job->reading->field.type;
    int64_t narrow[TV_MAX_CELLS];
    if (type->wide) memset(narrow, 0, sizeof narrow);
    const uint8_t scale =
        job->reading->field.spelling.is_fixed_point ? TV_MIN(type->scale, NARROW_SCALE) : type->scale;
    const tv_i128 shift = tv_power_of_ten(type->scale - scale);
    const struct tv_plain_request request = {
        .decimal_mark = job->reading->decimal_mark,
        .type = type->id,
        .scale = scale,
        .checks_digits = type->id == TV_FLOAT && profile && tv_profile_checks_digits(profile),
        .allows_extra_digits = profile && tv_profile_has_extra_digits(profile, job->reading->decimal_mark),
        .values = type->wide ? narrow : job->vector->i64 + job->first_row};
    struct tv_plain_result plain;
    tv_plain_read(simd, job->cells, &request, &plain);
    if (type->wide)
        for (size_t i = 0; i < job->cells->count; i++)
            job->vector->i128[job->first_row + i] = narrow[i] * shift;
    if (profile) tv_profile_add_plain(profile, job->cells, request.decimal_mark, &plain);
    *left = plain.left;
}

static tv_status convert_text(const struct conversion *job, enum tv_simd_level simd, struct tv_error *err)
{
    const struct tv_cells *const cells = job->cells;
    const char *const text = cells->text;
    const size_t count = cells->count;
    tv_str *const values = job->vector->str + job->first_row;
#if defined(__x86_64__)
    if (simd == TV_SIMD_AVX2 && tv_simd_has_avx512()) {
        struct tv_cell_set left = tv_cell_set_all(count);
        tv_cells_view_avx512(cells, values, &left);
        TV_FOR_CELLS(i, &left)
        {
            values[i] = tv_str_view_padded(text + cells->spans[i].start, tv_cells_text(cells, i).size);
            if (tv_cells_is_null(cells, i)) TV_TRY(set_null(job, i, err));
        }
        return TV_OK;
    }
#else
    (void)simd;
#endif
    for (size_t i = 0; i < count; i++) {
        const struct tv_span span = cells->spans[i];
        values[i] = tv_str_view_padded(text + span.start, span.end - span.start);
        if (TV_UNLIKELY(span.start == span.end) && tv_cells_is_null(cells, i)) TV_TRY(set_null(job, i, err));
    }
    return TV_OK;
}

static bool drop_marks(const struct conversion *job, struct tv_text text, size_t row)
{
    char plain[TV_MAX_MARKED_BYTES];
    if (text.size > sizeof plain || !tv_is_digit(text.bytes[text.size - 1])) return true;
    return tv_vector_set_text(job->vector, row, plain,
                              tv_number_drop_marks(text, job->reading->decimal_mark, plain));
}

/* Marks that are not dropped would be written as part of a number. */
static bool takes_held(const struct tv_reading *reading, const struct tv_reading *of_values,
                       struct tv_text text)
{
    if (!tv_reading_takes(of_values, text)) return false;
    if (reading->drops_marks || !tv_field_is_verbatim(&reading->field) ||
        !tv_type_is_number(&of_values->field.type))
        return true;
    struct tv_number number;
    tv_number_scan(text, reading->decimal_mark, &number);
    return !(number.digits.signs & TV_HAS_GROUPS);
}

/* The cells that may not be plain numbers of the type. */
static struct tv_cell_set find_doubtful(const struct conversion *job, const struct tv_type *type,
                                        enum tv_simd_level simd)
{
    if (!job->reading->checks_values || !tv_type_is_number(type)) return tv_cell_set_all(job->cells->count);
    int64_t unused[TV_MAX_CELLS];
    const struct tv_plain_request request = {.decimal_mark = job->reading->decimal_mark,
                                             .type = type->id,
                                             .scale = TV_MIN(type->scale, NARROW_SCALE),
                                             .values = unused};
    struct tv_plain_result plain;
    tv_plain_read(simd, job->cells, &request, &plain);
    return plain.left;
}

/* Text that stands for values has their words for null. */
static tv_status convert_held(const struct conversion *job, enum tv_simd_level simd, struct tv_error *err)
{
    const struct tv_reading *const reading = job->reading;
    const bool is_verbatim = tv_field_is_verbatim(&reading->field);
    struct tv_reading of_values = tv_reading_of_values(&reading->field);
    of_values.decimal_mark = reading->decimal_mark;
    of_values.is_of_values = false;
    const struct tv_cell_set doubtful = find_doubtful(job, &of_values.field.type, simd);
    for (size_t i = 0; i < job->cells->count; i++) {
        const struct tv_text typed = tv_cells_text(job->cells, i), text = tv_text_trim(typed);
        const size_t row = job->first_row + i;
        if (tv_text_is_null_word(text)) {
            job->vector->str[row] = (tv_str){{0, 0}};
            TV_TRY(set_null(job, i, err));
            continue;
        }
        const bool is_doubtful = doubtful.words[i / 64] >> i % 64 & 1;
        if (reading->checks_values && is_doubtful && !takes_held(reading, &of_values, text))
            return refuse(&(struct conversion){&of_values, .first_row = job->first_row}, i, &text, err);
        const struct tv_text kept = is_verbatim ? text : typed;
        job->vector->str[row] = tv_str_view_padded(kept.bytes, kept.size);
        if (reading->drops_marks && (is_doubtful || reading->decimal_mark != '.'))
            TV_NEED(drop_marks(job, text, row), err);
    }
    return TV_OK;
}

tv_status tv_reading_code(const struct tv_reading *reading, const struct tv_cells *cells,
                          struct tv_coding *coding, struct tv_vector *vector, size_t first_row,
                          struct tv_error *err)
{
    struct tv_cell_set nulls;
    TV_NEED(tv_coding_add(coding, cells, vector, first_row, &nulls), err);
    const struct conversion job = {
        .reading = reading, .cells = cells, .vector = vector, .first_row = first_row};
    TV_FOR_CELLS(i, &nulls) TV_TRY(set_null(&job, i, err));
    return TV_OK;
}

tv_status tv_reading_convert(const struct tv_reading *reading, const struct tv_cells *cells,
                             enum tv_simd_level simd, struct tv_profile *profile, struct tv_vector *vector,
                             size_t first_row, struct tv_error *err)
{
    const struct tv_type *const type = &reading->field.type;
    struct conversion job = {.reading = reading, .cells = cells, .vector = vector, .first_row = first_row};
    if (type->id == TV_STR) {
        if (profile && !tv_profile_is_done(profile)) tv_profile_add_cells(profile, cells, simd);
        return tv_field_has_values(&reading->field) && !reading->keeps_words ? convert_held(&job, simd, err)
                                                                             : convert_text(&job, simd, err);
    }

    struct tv_cell_set left = tv_cell_set_all(cells->count);
    if (tv_type_is_number(type)) {
        read_numbers(&job, simd, profile, &left);
    } else {
        if (type->id == TV_BOOL)
            tv_alike_read_bools(cells, vector->u8 + first_row, &left);
        else if (type->id != TV_NULL && !reading->layout && !reading->takes_clocks)
            tv_alike_read_stamps(cells, reading->order, type, vector->i64 + first_row, &left);
        if (profile) tv_profile_add_some(profile, cells, &left);
    }
    TV_FOR_CELLS(i, &left) TV_TRY(convert_cell(&job, i, err));
    return TV_OK;
}
