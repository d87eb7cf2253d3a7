/* format(x, layout): one conversion in the manner of printf, with any text around it. */
#include "column/print.h"
#include "expr/grammar.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/text.h"
#include "value/caret.h"
#include "value/utf8.h"

#include <locale.h>

enum { MAX_FIELD = 999, DEFAULT_PRECISION = 6, NO_PRECISION = -1 };

struct layout {
    const char *text;
    size_t start; /* of the conversion */
    size_t end;
    char conversion;
    char plus; /* what stands before a number that is not negative, or 0 */
    bool to_left;
    bool zeros;
    bool thousands;
    int width;
    int precision;
};

static tv_status fail_layout(const char *text, size_t offset, const char *problem, struct tv_error *err)
{
    tv_fail(err, TV_ERR_SYNTAX, "the layout %s %s", tv_quote_text(text).text, problem);
    return tv_hint_caret(
        err, "write one conversion, such as %d, %05d, %.2f, %,.2f, %e, %g or %s, and %% for a percent sign",
        text, offset);
}

/* The next % from `offset` on that is not doubled, or the end. */
static size_t find_conversion(const char *text, size_t offset)
{
    for (;; offset += 2) {
        offset += strcspn(text + offset, "%");
        if (!text[offset] || text[offset + 1] != '%') return offset;
    }
}

static int read_field(const char **at)
{
    int value = 0;
    for (; tv_is_digit(**at) && value <= MAX_FIELD; ++*at)
        value = 10 * value + (**at - '0');
    return value;
}

static tv_status read_layout(const char *text, struct layout *layout, struct tv_error *err)
{
    *layout = (struct layout){.text = text, .start = find_conversion(text, 0), .precision = NO_PRECISION};
    if (!text[layout->start]) return fail_layout(text, layout->start, "has no conversion", err);
    const char *at = text + layout->start + 1;
    for (; *at && strchr("-+ 0,'", *at); at++) {
        layout->to_left |= *at == '-';
        layout->zeros |= *at == '0';
        layout->thousands |= *at == ',' || *at == '\'';
        if (*at == '+' || (*at == ' ' && !layout->plus)) layout->plus = *at;
    }
    layout->width = read_field(&at);
    if (*at == '.') {
        at++;
        layout->precision = read_field(&at);
    }
    const size_t offset = (size_t)(at - text);
    if (layout->width > MAX_FIELD || layout->precision > MAX_FIELD)
        return fail_layout(text, offset - 1, "has a width or precision over 999", err);
    if (!*at || !strchr("difegs", *at)) return fail_layout(text, offset, "has an unknown conversion", err);
    layout->conversion = (char)(*at == 'i' ? 'd' : *at);
    if (layout->conversion == 'd' && layout->precision != NO_PRECISION)
        return fail_layout(text, offset, "gives decimals to a whole number", err);
    if (layout->conversion != 's' && layout->precision == NO_PRECISION)
        layout->precision = layout->conversion == 'd' ? 0 : DEFAULT_PRECISION;
    layout->end = offset + 1;
    const size_t second = find_conversion(text, layout->end);
    return text[second] ? fail_layout(text, second, "has more than one conversion", err) : TV_OK;
}

static void add_fill(struct tv_bytes *out, char filler, size_t count)
{
    while (count-- > 0)
        tv_bytes_add_char(out, filler);
}

static void add_literal(struct tv_bytes *out, const char *text, size_t n_bytes)
{
    for (size_t i = 0; i < n_bytes; i += text[i] == '%' ? 2 : 1)
        tv_bytes_add_char(out, text[i]);
}

/* An int or a dec is printed from its exact value. */
static void print_units(struct tv_bytes *out, tv_i128 units, int scale, int precision)
{
    const int kept = TV_MIN(scale, precision);
    tv_units_shift(units, kept - scale, &units);
    char text[TV_NUMBER_MAX_BYTES];
    tv_bytes_add(out, text, (size_t)(tv_print_dec(text, units, (unsigned)kept, NULL) - text));
    if (kept == 0 && precision > 0) tv_bytes_add_char(out, '.');
    add_fill(out, '0', (size_t)(precision - kept));
}

/* What printf gives for %f, many times faster: the float's exact value, rounded with ties to even. False if
 * that does not fit in 128 bits. */
static bool print_fixed(struct tv_bytes *out, double value, int precision)
{
    enum { MANTISSA_BITS = 53, MAX_PRECISION = 19, MAX_SHIFT = 126 };
    int exponent = 0;
    const int64_t mantissa = (int64_t)(frexp(fabs(value), &exponent) * 0x1p53);
    const int shift = MANTISSA_BITS - exponent;
    if (precision > MAX_PRECISION || shift < 1 || shift > MAX_SHIFT) return false;
    const tv_i128 scaled = mantissa * tv_power_of_ten((unsigned)precision), half = (tv_i128)1 << (shift - 1);
    if (signbit(value)) tv_bytes_add_char(out, '-');
    print_units(out, (scaled + half - 1 + (scaled >> shift & 1)) >> shift, precision, precision);
    return true;
}

static void print_float(struct tv_bytes *out, double value, const struct layout *layout)
{
    if (!isfinite(value))
        tv_bytes_add_text(out, isnan(value) ? "NaN" : &"-Inf"[value > 0]);
    else if (layout->conversion == 'e')
        tv_bytes_printf(out, "%.*e", layout->precision, value);
    else if (layout->conversion == 'g')
        tv_bytes_printf(out, "%.*g", layout->precision, value);
    else if (!print_fixed(out, value, layout->precision))
        tv_bytes_printf(out, "%.*f", layout->precision, value);
}

/* False if %d meets a fraction. */
static bool print_number(struct tv_bytes *out, const struct tv_call *call, size_t row)
{
    const struct layout *const layout = call->bound->data;
    if (call->args[0]->storage == TV_STORE_F64) {
        const double value = TV_ARG(call, 0, f64, row);
        print_float(out, value, layout);
        return layout->conversion != 'd' || !isfinite(value) || value == floor(value);
    }
    const tv_i128 units = tv_arg_units(call, 0, row);
    const unsigned scale = tv_arg_type(call->bound, 0)->scale;
    print_units(out, units, (int)scale, layout->precision);
    return layout->conversion != 'd' || tv_divide(units, tv_power_of_ten(scale)).remainder == 0;
}

static void add_number(struct tv_bytes *out, struct tv_span number, const struct layout *layout)
{
    const bool negative = number.data[0] == '-';
    const char sign = (char)(negative ? '-' : layout->plus);
    number = (struct tv_span){number.data + negative, number.size - negative};
    size_t n_whole = 0;
    while (n_whole < number.size && tv_is_digit(number.data[n_whole]))
        n_whole++;
    const size_t size = (sign != 0) + number.size + (layout->thousands && n_whole ? (n_whole - 1) / 3 : 0);
    const size_t n_missing = TV_MAX(size, (size_t)layout->width) - size;
    const bool zeros = layout->zeros && !layout->to_left && n_whole > 0;

    add_fill(out, ' ', layout->to_left || zeros ? 0 : n_missing);
    add_fill(out, sign, sign != 0);
    add_fill(out, '0', zeros ? n_missing : 0);
    for (size_t i = 0; i < number.size; i++) {
        if (layout->thousands && i > 0 && i < n_whole && (n_whole - i) % 3 == 0) tv_bytes_add_char(out, ',');
        tv_bytes_add_char(out, number.data[i]);
    }
    add_fill(out, ' ', layout->to_left ? n_missing : 0);
}

static void add_text(struct tv_bytes *out, struct tv_span text, const struct layout *layout)
{
    if (layout->precision != NO_PRECISION)
        text.size = tv_utf8_span(text.data, text.size, (size_t)layout->precision);
    const size_t length = tv_utf8_length(text.data, text.size);
    const size_t n_missing = TV_MAX(length, (size_t)layout->width) - length;
    add_fill(out, ' ', layout->to_left ? 0 : n_missing);
    tv_bytes_add(out, text.data, text.size);
    add_fill(out, ' ', layout->to_left ? n_missing : 0);
}

static tv_status format_rows(const struct tv_call *call, struct tv_error *err)
{
    const struct layout *const layout = call->bound->data;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_AUTO_BYTES struct tv_bytes number = {0};
    TV_EACH_ROW (call, row) {
        add_literal(&text, layout->text, layout->start);
        if (layout->conversion == 's') {
            add_text(&text, tv_arg_text(call, 0, row), layout);
        } else {
            number.size = 0;
            if (!print_number(&number, call, row))
                return tv_call_fail(call, row, 1, TV_ERR_BAD_INPUT, "is not a whole number", err);
            TV_NEED(!number.failed, err);
            add_number(&text, (struct tv_span){number.data, number.size}, layout);
        }
        add_literal(&text, layout->text + layout->end, strlen(layout->text + layout->end));
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

/* A program that uses the library may have set a locale with a decimal comma. */
static tv_status format(const struct tv_call *call, struct tv_error *err)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    TV_NEED(plain, err);
    const locale_t previous = uselocale(plain);
    const tv_status status = format_rows(call, err);
    uselocale(previous);
    freelocale(plain);
    return status;
}

static tv_status bind_format(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (tv_arg_type(call, 0)->id == TV_DATE || tv_arg_type(call, 0)->id == TV_TIME)
        return tv_bind_as(binder, call, "format_time", call->args, 2, err);
    const char *const text = tv_constant_text(binder->arena, call, 1);
    struct layout *const layout = TV_NEW(binder->arena, struct layout);
    TV_NEED(text && layout, err);
    TV_TRY(read_layout(text, layout, err));
    call->data = layout;
    char letter = strchr("df", layout->conversion) ? 'n' : 'f';
    if (layout->conversion == 's') letter = 'p';
    return tv_bound_expect(binder->arena, call->expr, &call->args[0], letter, err);
}

const struct tv_scalar_class tv_format_class = {"aS", TV_STR, .bind = bind_format, .kernel = format};
