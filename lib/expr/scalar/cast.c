#include "expr/scalar/cast.h"

#include "column/text_facts.h"
#include "column/widen.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/text.h"
#include "value/parse.h"

tv_status tv_call_misfit(const struct tv_call *call, size_t row, const char *problem, struct tv_error *err)
{
    if (call->bound->variant == TV_MISFIT_IS_NULL) {
        TV_NEED(tv_vector_set_null(call->out, row), err);
        return TV_OK;
    }
    tv_call_fail(call, row, 1, TV_ERR_BAD_INPUT, problem, err);
    const struct tv_field *const field = &call->bound->args[0]->field;
    if (field->text.hint)
        return tv_hint(err, "%s; the try_ form of a cast, such as try_int, gives null for such a value",
                       field->text.hint);
    return tv_hint(err, "the try_ form of a cast, such as try_int or try_date, gives null for such a value");
}

/* A value of any type as a number. */
struct number {
    bool is_float;
    unsigned scale;
    tv_i128 units;
    double real;
};

static bool parse(struct tv_span text, struct number *number)
{
    text = tv_span_trim(text);
    number->is_float = !tv_parse_dec(text.data, text.size, &number->units, &number->scale);
    return !number->is_float || tv_parse_float(text.data, text.size, &number->real);
}

/* As in R, a factor counts as its level's number, a date as days and a time as seconds since 1970. */
static bool read_number(const struct tv_call *call, size_t row, struct number *number)
{
    const struct tv_type *const type = tv_arg_type(call->bound, 0);
    *number = (struct number){.is_float = type->id == TV_FLOAT, .scale = type->scale};
    if (type->id == TV_STR) return parse(tv_arg_text(call, 0, row), number);
    if (type->id == TV_FLOAT)
        number->real = TV_ARG(call, 0, f64, row);
    else if (type->id == TV_BOOL)
        number->units = TV_ARG(call, 0, u8, row);
    else
        number->units = tv_arg_units(call, 0, row) + (type->id == TV_FACTOR);
    return true;
}

static bool store_int(const struct tv_call *call, size_t row, const struct number *number)
{
    if (!number->is_float)
        return tv_store_units(call->out, row,
                              number->scale
                                  ? tv_divide(number->units, tv_power_of_ten(number->scale)).quotient
                                  : number->units);
    if (!(number->real >= -0x1p63 && number->real < 0x1p63)) return false;
    call->out->i64[row] = (int64_t)number->real;
    return true;
}

static bool store_number(const struct tv_call *call, size_t row, const struct number *number)
{
    const struct tv_type *const type = &call->bound->field.type;
    if (type->id == TV_INT) return store_int(call, row, number);
    if (type->id == TV_DEC && number->is_float)
        return tv_float_to_units(number->real, type->scale, &call->out->i128[row]);
    if (type->id == TV_DEC)
        return tv_units_shift(number->units, (int64_t)type->scale - number->scale, &call->out->i128[row]);
    call->out->f64[row] =
        number->is_float ? tv_canonical(number->real) : tv_dec_to_float(number->units, number->scale);
    return true;
}

static tv_status cast_to_number(const struct tv_call *call, struct tv_error *err)
{
    const char *const too_large =
        call->out->storage == TV_STORE_I64 ? "does not fit an int" : "does not fit a dec";
    TV_EACH_ROW (call, row) {
        struct number number;
        if (!read_number(call, row, &number)) {
            TV_TRY(tv_call_misfit(call, row, "is not a number", err));
        } else if (!store_number(call, row, &number)) {
            const tv_status status = tv_call_misfit(call, row, too_large, err);
            if (status == TV_ERR_BAD_INPUT) return err->status = TV_ERR_OVERFLOW;
            TV_TRY(status);
        }
    }
    return TV_OK;
}

/* `may_misfit` is about the types at hand. */
static void declare_misfits(struct tv_bound *call, bool may_misfit)
{
    call->can_fail &= may_misfit;
    call->field.nullable |= may_misfit && call->variant == TV_MISFIT_IS_NULL;
}

static tv_status bind_number(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    TV_TRY(tv_bound_use(binder->arena, &call->args[0], TV_USE_NUMBER, err));
    TV_TRY(tv_bound_as_printed(binder->arena, &call->args[0], err));
    struct tv_type *const type = &call->field.type;
    const enum tv_type_id from = tv_arg_type(call, 0)->id;
    if (type->id == TV_FLOAT && tv_parse_number_as_float(call)) return TV_OK;
    const bool widens = type->id == TV_FLOAT && tv_type_is_number(tv_arg_type(call, 0));
    if (widens) TV_TRY(tv_bound_to_float(binder->arena, &call->args[0], err));
    if (widens || (from == TV_INT && type->id == TV_INT)) call->evaluate = tv_evaluate_first_arg;
    declare_misfits(call, from == TV_STR || type->id == TV_DEC ||
                              (type->id == TV_INT && (from == TV_FLOAT || from == TV_DEC)));
    if (type->id != TV_DEC) return TV_OK;

    const int64_t scale = call->args[1]->cell.i64;
    if (scale < 0 || scale > TV_DEC_MAX_DIGITS) return tv_fail_constant(call, 1, "from 0 to 38", err);
    *type = (struct tv_type){.id = TV_DEC, .scale = (uint8_t)scale, .wide = true};
    return TV_OK;
}

static bool parse_truth(struct tv_span text, bool *truth)
{
    static const char *const words[] = {"false", "true", "f", "t", "0", "1", "no", "yes", "n", "y"};
    text = tv_span_trim(text);
    for (size_t i = 0; i < TV_COUNT(words); i++) {
        bool matches = text.size == strlen(words[i]);
        for (size_t k = 0; matches && k < text.size; k++)
            matches = text.data[k] == words[i][k] ||
                      (words[i][k] >= 'a' && text.data[k] == words[i][k] - 'a' + 'A');
        *truth = i % 2;
        if (matches) return true;
    }
    return false;
}

static tv_status cast_to_bool(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        bool truth = false, fits = false;
        if (call->args[0]->storage == TV_STORE_STR) {
            fits = parse_truth(tv_arg_text(call, 0, row), &truth);
        } else {
            truth = call->args[0]->f64[row] != 0;
            fits = !isnan(call->args[0]->f64[row]);
        }
        call->out->u8[row] = truth;
        if (!fits) TV_TRY(tv_call_misfit(call, row, "is not true or false", err));
    }
    return TV_OK;
}

static tv_status bind_bool(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const enum tv_type_id from = tv_arg_type(call, 0)->id;
    const bool is_text = from == TV_STR || from == TV_FACTOR;
    declare_misfits(call, is_text || from == TV_FLOAT);
    if (from != TV_BOOL)
        return tv_bound_expect(binder->arena, call->expr, &call->args[0], is_text ? 's' : 'f', err);
    call->evaluate = tv_evaluate_first_arg;
    return TV_OK;
}

static tv_status bind_str(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->evaluate = tv_evaluate_first_arg;
    return TV_OK;
}

static const struct tv_scalar_class int_class = {"a", TV_INT, .bind = bind_number, .kernel = cast_to_number};
static const struct tv_scalar_class float_class = {"a", TV_FLOAT, .bind = bind_number,
                                                   .kernel = cast_to_number};
static const struct tv_scalar_class dec_class = {"aI", TV_DEC, .bind = bind_number, .kernel = cast_to_number};
static const struct tv_scalar_class bool_class = {"a", TV_BOOL, .bind = bind_bool, .kernel = cast_to_bool};
static const struct tv_scalar_class str_class = {"p", TV_STR, .bind = bind_str};

#define CAST(name, parameters, summary, min_args, max_args, class)                                           \
    {name, parameters, summary, TV_SCALAR, min_args, max_args, TV_CAN_FAIL, class, TV_MISFIT_FAILS},         \
    {                                                                                                        \
        "try_" name, parameters, "as " name ", but null for a value that does not fit", TV_SCALAR, min_args, \
            max_args, 0, class, TV_MISFIT_IS_NULL                                                            \
    }

#define PARTS(name, summary, class, order)                                                                  \
    {name, "x", summary, TV_SCALAR, 1, 1, TV_CAN_FAIL, class, order},                                       \
    {                                                                                                       \
        "try_" name, "x", "as " name ", but null for a value that does not fit", TV_SCALAR, 1, 1, 0, class, \
            (order) | TV_MISFIT_IS_NULL                                                                     \
    }

static const struct tv_function functions[] = {
    CAST("int", "x", "x as an int, toward zero; for a factor, its level's number", 1, 1, &int_class),
    CAST("float", "x", "x as a float", 1, 1, &float_class),
    CAST("dec", "x, scale", "x as a dec with so many decimals, half away from zero", 2, 2, &dec_class),
    CAST("bool", "x",
         "whether a number is other than zero, or text is true, t, yes, y or 1 and not false, f, no, n or 0, "
         "in any letter case",
         1, 1, &bool_class),
    CAST("date", "x", "the date of a time, of ISO 8601 text, or of so many days since 1970", 1, 1,
         &tv_date_cast_class),
    CAST("time", "x, decimals", "the time of a date, of ISO 8601 text, or of so many seconds since 1970", 1,
         2, &tv_time_cast_class),
    {"parse_number", "x, decimal_mark",
     "the dec in text such as $1,234.50, 12%, (5) or 5-; the mark is \".\" unless given", TV_SCALAR, 1, 2,
     TV_CAN_FAIL, &tv_parse_number_class, TV_MISFIT_FAILS},
    {"try_parse_number", "x, decimal_mark", "as parse_number, but null for text that is no number", TV_SCALAR,
     1, 2, TV_CAN_FAIL, &tv_parse_number_class, TV_MISFIT_IS_NULL},
    CAST("parse_date", "x, layout", "the date in text with a layout such as \"%d/%m/%Y\"", 2, 2,
         &tv_parse_date_class),
    CAST("parse_time", "x, layout", "the time in text with that layout; an instant if it has an offset", 2, 2,
         &tv_parse_time_class),
    PARTS("ymd", "the date in text that has a year, month and day in any spelling", &tv_date_parts_class,
          TV_YMD),
    PARTS("dmy", "the same for day, month and year, as 3/1/21 or 3rd Jan 2021", &tv_date_parts_class, TV_DMY),
    PARTS("mdy", "the same for month, day and year", &tv_date_parts_class, TV_MDY),
    PARTS("ymd_hms", "the wall-clock time in such text, with any time of day; an offset is taken to UTC",
          &tv_time_parts_class, TV_YMD),
    PARTS("dmy_hms", "the same for day, month and year", &tv_time_parts_class, TV_DMY),
    PARTS("mdy_hms", "the same for month, day and year", &tv_time_parts_class, TV_MDY),
    {"str", "x", "x as text, spelled as its column would be written", TV_SCALAR, 1, 1, TV_PRINTS, &str_class,
     0},
    {"try_str", "x", "the same, since every value fits", TV_SCALAR, 1, 1, 0, &str_class, 0},
};

const struct tv_family tv_cast_family = {"Cast", TV_COUNT(functions), functions};
