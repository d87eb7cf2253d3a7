#include "expr/scalar/text.h"

#include "column/print.h"
#include "column/text_facts.h"
#include "expr/scalar/sql.h"
#include "value/utf8.h"

#include <utf8proc.h>

#define MAX_PAD_WIDTH 1000000

int32_t tv_span_first(struct tv_span span, size_t *n_bytes)
{
    utf8proc_int32_t character = (unsigned char)span.data[0];
    *n_bytes = 1;
    if (character < 0x80) return character;
    const utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)span.data, (utf8proc_ssize_t)span.size, &character);
    if (length > 0) *n_bytes = (size_t)length;
    return character;
}

/* Where the last character of a span that is not empty starts. */
static size_t last_start(struct tv_span span)
{
    size_t start = span.size - 1;
    while (start > 0 && tv_utf8_continues(span.data[start]))
        start--;
    return start;
}

static struct tv_span skip(struct tv_span span, size_t n_bytes)
{
    return (struct tv_span){span.data + n_bytes, span.size - n_bytes};
}

bool tv_is_white_space(int32_t character)
{
    if (character <= 0x85)
        return character == ' ' || (character >= '\t' && character <= '\r') || character == 0x85;
    const utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP;
}

enum side { LEFT = 1, RIGHT = 2, BOTH = 3 };

static struct tv_span trim(struct tv_span span, int sides)
{
    size_t n_bytes = 0;
    while (sides & LEFT && span.size > 0 && tv_is_white_space(tv_span_first(span, &n_bytes)))
        span = skip(span, n_bytes);
    while (sides & RIGHT && span.size > 0 &&
           tv_is_white_space(tv_span_first(skip(span, last_start(span)), &n_bytes)))
        span.size -= n_bytes;
    return span;
}

struct tv_span tv_span_trim(struct tv_span span)
{
    return trim(span, BOTH);
}

void tv_print_within_text(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell)
{
    tv_print_cell(out, field, cell);
    const bool is_computed = (field->spelling.float_like && field->spelling.min_decimals > 0) ||
                             (field->type.id == TV_FLOAT && !field->spelling.kept);
    if (is_computed && !out->failed && memcmp(out->data + out->size - 2, ".0", 2) == 0) out->size -= 2;
}

const char *tv_constant_text(struct tv_arena *arena, const struct tv_bound *call, size_t arg)
{
    const struct tv_span text = tv_span_of(&call->args[arg]->cell.str);
    return tv_arena_text(arena, text.data, text.size);
}

tv_status tv_store_text(const struct tv_call *call, size_t row, struct tv_bytes *text, struct tv_error *err)
{
    if (text->size > TV_STR_MAX_BYTES)
        return tv_call_fail(call, row, 0, TV_ERR_CAPACITY, "the result is longer than 2 GiB", err);
    TV_NEED(!text->failed, err);
    tv_str *const out = &call->out->str[row];
    *out = text->size ? tv_str_view_padded(text->data, text->size) : tv_str_view("", 0);
    text->size = 0;
    TV_NEED(!tv_str_is_long(out) || tv_str_own(out, &call->out->heap), err);
    return TV_OK;
}

static tv_status concatenate(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        for (size_t arg = 0; arg < call->bound->n_args; arg++) {
            const struct tv_span part = tv_arg_text(call, arg, row);
            tv_bytes_add(&text, part.data, part.size);
        }
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

static size_t length_of(const tv_str *text)
{
    const uint64_t top_bits = 0x8080808080808080; /* long text has one of them set, too */
    if (((text->words[0] | text->words[1]) & top_bits) == 0) return tv_str_size(text);
    return tv_utf8_length_padded(tv_str_data(text), tv_str_size(text));
}

static tv_status measure(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < call->n_rows; i++)
        call->out->i64[i] = (int64_t)length_of(&call->args[0]->str[i]);
    return TV_OK;
}

static tv_status count_bytes(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < call->n_rows; i++)
        call->out->i64[i] = (int64_t)tv_str_size(&call->args[0]->str[i]);
    return TV_OK;
}

static tv_status substring(const struct tv_call *call, struct tv_error *err)
{
    TV_NEED(tv_vector_keep(call->out, &call->args[0]->shared), err);
    TV_EACH_ROW (call, row) {
        struct tv_span text = tv_arg_text(call, 0, row);
        const int64_t length = (int64_t)length_of(&TV_ARG(call, 0, str, row));
        const int64_t start = TV_ARG(call, 1, i64, row),
                      end = call->bound->n_args > 2 ? TV_ARG(call, 2, i64, row) : -1;
        const int64_t n_before = TV_MIN(length, TV_MAX(0, start < 0 ? length + start : start - 1));
        const int64_t n_through = TV_MIN(length, TV_MAX(n_before, end < 0 ? length + end + 1 : end));
        const size_t n_taken = (size_t)(n_through - n_before);
        if ((size_t)length == text.size) {
            tv_store_part(call, row, text.data + n_before, n_taken);
        } else {
            text = skip(text, tv_utf8_span(text.data, text.size, (size_t)n_before));
            tv_store_part(call, row, text.data, tv_utf8_span(text.data, text.size, n_taken));
        }
    }
    return TV_OK;
}

/* Makes the side that an argument names, if it is given, the call's variant. */
static tv_status bind_side(struct tv_bound *call, size_t arg, struct tv_error *err)
{
    static const char *const names[] = {[LEFT] = "left", [RIGHT] = "right", [BOTH] = "both"};
    if (arg >= call->n_args) return TV_OK;
    for (call->variant = LEFT; call->variant <= BOTH; call->variant++) {
        const tv_str name = tv_str_view(names[call->variant], strlen(names[call->variant]));
        if (tv_str_equal(&name, &call->args[arg]->cell.str)) return TV_OK;
    }
    return tv_fail_constant(call, arg, "\"left\", \"right\" or \"both\"", err);
}

static tv_status bind_trim(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder;
    call->field.text = call->args[0]->field.text;
    call->field.spelling = call->args[0]->field.spelling;
    return bind_side(call, 1, err);
}

static tv_status bind_case(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.text = tv_text_facts_after_edit(&call->args[0]->field);
    return TV_OK;
}

static tv_status trim_sides(const struct tv_call *call, struct tv_error *err)
{
    TV_NEED(tv_vector_keep(call->out, &call->args[0]->shared), err);
    TV_EACH_ROW (call, row) {
        const struct tv_span text = trim(tv_arg_text(call, 0, row), call->bound->variant);
        tv_store_part(call, row, text.data, text.size);
    }
    return TV_OK;
}

static tv_status bind_pad(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder;
    TV_TRY(bind_side(call, 2, err));
    if (call->n_args > 3 && length_of(&call->args[3]->cell.str) != 1)
        return tv_fail_constant(call, 3, "one character", err);
    return TV_OK;
}

static void add_repeated(struct tv_bytes *out, struct tv_span text, int64_t n_times)
{
    for (; n_times > 0; n_times--)
        tv_bytes_add(out, text.data, text.size);
}

static tv_status repeat(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        const struct tv_span part = tv_arg_text(call, 0, row);
        const int64_t n_times = part.size > 0 ? TV_ARG(call, 1, i64, row) : 0;
        if (n_times > 1 && (tv_i128)n_times * part.size > MAX_PAD_WIDTH)
            return tv_call_fail(call, row, 2, TV_ERR_CAPACITY, "ask for more than a million bytes", err);
        add_repeated(&text, part, n_times);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

/* Columns on a screen. Emoji that are joined, or modified by a skin tone, take those of the first. */
static size_t width_of(const tv_str *value)
{
    enum { JOINER = 0x200d, FIRST_SKIN_TONE = 0x1f3fb, LAST_SKIN_TONE = 0x1f3ff };
    const struct tv_span whole = tv_span_of(value);
    size_t width = 0, n_bytes = 0;
    while (width < whole.size && whole.data[width] >= ' ' && whole.data[width] <= '~')
        width++;
    int32_t previous = 0;
    for (struct tv_span text = skip(whole, width); text.size > 0; text = skip(text, n_bytes)) {
        const int32_t c = tv_span_first(text, &n_bytes);
        if (c < 0x80) {
            width += c >= ' ' && c != 0x7f;
        } else {
            const utf8proc_category_t category = utf8proc_category(c);
            const bool is_merged = (previous == JOINER && category == UTF8PROC_CATEGORY_SO) ||
                                   (c >= FIRST_SKIN_TONE && c <= LAST_SKIN_TONE);
            if (!is_merged) width += category == UTF8PROC_CATEGORY_MC ? 1 : (size_t)utf8proc_charwidth(c);
        }
        previous = c;
    }
    return width;
}

TV_INLINE tv_status pad(const struct tv_call *call, size_t (*measure_one)(const tv_str *),
                        struct tv_error *err)
{
    const struct tv_span filler =
        call->bound->n_args > 3 ? tv_arg_text(call, 3, 0) : (struct tv_span){" ", 1};
    const int side = call->bound->variant;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        const int64_t width = TV_MAX(0, TV_ARG(call, 1, i64, row));
        if (width > MAX_PAD_WIDTH)
            return tv_call_fail(call, row, 2, TV_ERR_CAPACITY, "ask for more than a million characters", err);
        const int64_t n_missing = TV_MAX(0, width - (int64_t)measure_one(&TV_ARG(call, 0, str, row)));
        const int64_t n_left = side == BOTH ? n_missing / 2 : n_missing * (side == LEFT);
        add_repeated(&text, filler, n_left);
        add_repeated(&text, tv_arg_text(call, 0, row), 1);
        add_repeated(&text, filler, n_missing - n_left);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

static tv_status pad_by_columns(const struct tv_call *call, struct tv_error *err)
{
    return pad(call, width_of, err);
}

static tv_status pad_by_characters(const struct tv_call *call, struct tv_error *err)
{
    return pad(call, length_of, err);
}

enum { CAPITAL_I_WITH_DOT = 0x130, CAPITAL_SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2 };

static bool is_cased(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LT;
}

void tv_add_character(struct tv_bytes *out, int32_t character)
{
    utf8proc_uint8_t bytes[4];
    tv_bytes_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

/* A small letter that folds to several, as ß and the ligatures do, has as many capitals. */
static void add_capitals(struct tv_bytes *out, int32_t character)
{
    utf8proc_int32_t folded[4];
    const utf8proc_ssize_t n_folded =
        utf8proc_category(character) == UTF8PROC_CATEGORY_LU
            ? 1
            : utf8proc_decompose_char(character, folded, TV_COUNT(folded), UTF8PROC_CASEFOLD, NULL);
    if (n_folded < 2) tv_add_character(out, utf8proc_toupper(character));
    for (utf8proc_ssize_t i = 0; n_folded >= 2 && i < n_folded; i++)
        tv_add_character(out, utf8proc_toupper(folded[i]));
}

static void add_in_case(struct tv_bytes *out, struct tv_span text, enum tv_letter_case letter_case)
{
    int32_t previous = ' ';
    while (text.size > 0) {
        size_t n_bytes = 0;
        const int32_t character = tv_span_first(text, &n_bytes);
        text = skip(text, n_bytes);
        if (letter_case == TV_UPPER)
            add_capitals(out, character);
        else if (letter_case == TV_LOWER && character == CAPITAL_I_WITH_DOT)
            tv_bytes_add_text(out, "i\u0307");
        else if (letter_case == TV_LOWER && character == CAPITAL_SIGMA && is_cased(previous) &&
                 (text.size == 0 || !is_cased(tv_span_first(text, &n_bytes))))
            tv_add_character(out, FINAL_SIGMA);
        else
            tv_add_character(
                out, (letter_case == TV_SIMPLE_UPPER ? utf8proc_toupper : utf8proc_tolower)(character));
        previous = character;
    }
}

/* Changes the case of ASCII letters, and says whether that was all there was to do. */
static bool add_ascii_in_case(struct tv_bytes *out, struct tv_span text, bool upper)
{
    char *restrict const space = tv_bytes_reserve(out, text.size);
    const unsigned char first = upper ? 'a' : 'A';
    unsigned char seen = 0;
    for (size_t i = 0; space && i < text.size; i++) {
        const unsigned char byte = (unsigned char)text.data[i];
        space[i] = (char)((unsigned char)(byte - first) < 26 ? byte ^ 0x20 : byte);
        seen |= byte;
    }
    if (space && seen < 0x80) out->size += text.size;
    return seen < 0x80;
}

static tv_status change_case(const struct tv_call *call, struct tv_error *err)
{
    const enum tv_letter_case letter_case = (enum tv_letter_case)call->bound->variant;
    const bool upper = letter_case == TV_UPPER || letter_case == TV_SIMPLE_UPPER;
    TV_AUTO_BYTES struct tv_bytes changed = {0};
    TV_EACH_ROW (call, row) {
        const struct tv_span text = tv_arg_text(call, 0, row);
        if (!add_ascii_in_case(&changed, text, upper)) add_in_case(&changed, text, letter_case);
        TV_TRY(tv_store_text(call, row, &changed, err));
    }
    return TV_OK;
}

static const struct tv_scalar_class concatenation_class = {"w", TV_STR, .kernel = concatenate};
static const struct tv_scalar_class length_class = {"s", TV_INT, .kernel = measure};
static const struct tv_scalar_class bytes_class = {"s", TV_INT, .kernel = count_bytes};
static const struct tv_scalar_class repeat_class = {"si", TV_STR, .kernel = repeat};
static const struct tv_scalar_class substring_class = {"si", TV_STR, .kernel = substring};
static const struct tv_scalar_class trim_class = {"sS", TV_STR, .bind = bind_trim, .kernel = trim_sides};
static const struct tv_scalar_class pad_class = {"wiS", TV_STR, .bind = bind_pad, .kernel = pad_by_columns};
const struct tv_scalar_class tv_pad_by_characters_class = {"wiS", TV_STR, .bind = bind_pad,
                                                           .kernel = pad_by_characters};
const struct tv_scalar_class tv_case_class = {"s", TV_STR, .bind = bind_case, .kernel = change_case};

/* Text that grows can pass the limit on its length. */
static const struct tv_function functions[] = {
    {"str_c", "x, ...", "the values of any type, printed and joined; a computed 2.0 is 2", TV_SCALAR, 1,
     TV_ANY_NUMBER, TV_CAN_FAIL | TV_JOINS_TEXT, &concatenation_class, 0},
    {"str_length", "x", "the number of characters", TV_SCALAR, 1, 1, 0, &length_class, 0},
    {"strlen", "x", "the number of bytes", TV_SCALAR, 1, 1, 0, &bytes_class, 0},
    {"str_dup", "x, n", "x, n times over", TV_SCALAR, 2, 2, TV_CAN_FAIL, &repeat_class, 0},
    {"str_sub", "x, start, end", "the characters from start to end, or to the last; -1 is the last",
     TV_SCALAR, 2, 3, 0, &substring_class, 0},
    {"str_trim", "x, side", "x without white space on the \"left\", \"right\" or, unless given, \"both\"",
     TV_SCALAR, 1, 2, 0, &trim_class, BOTH},
    {"str_pad", "x, width, side, pad",
     "x, printed and filled to a width on a screen; on the \"left\" and with spaces unless given", TV_SCALAR,
     2, 4, TV_CAN_FAIL, &pad_class, LEFT},
    {"str_to_upper", "x", "x in capitals", TV_SCALAR, 1, 1, TV_CAN_FAIL, &tv_case_class, TV_UPPER},
    {"str_to_lower", "x", "x in small letters", TV_SCALAR, 1, 1, TV_CAN_FAIL, &tv_case_class, TV_LOWER},
    {"format", "x, layout", "a number or text by a layout such as \"%.2f\"; a date or time as by format_time",
     TV_SCALAR, 2, 2, TV_CAN_FAIL, &tv_format_class, 0},
};

const struct tv_family tv_text_family = {"Text", TV_COUNT(functions), functions};
