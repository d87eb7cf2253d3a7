/* Conversions to dates and times. */
#include "expr/scalar/cast.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/moment.h"
#include "expr/scalar/text.h"
#include "value/caret.h"
#include "value/layout.h"

#define OUT_OF_RANGE "is beyond the range or precision of the result"

/* A time may not lose digits unasked. */
static bool store_whole(const struct tv_call *call, size_t row, struct tv_moment moment)
{
    const struct tv_type *const type = &call->bound->field.type;
    if (type->id == TV_TIME &&
        moment.nanoseconds % (uint32_t)tv_power_of_ten(TV_TIME_MAX_SCALE - type->scale) != 0)
        return false;
    return tv_store_moment(call, row, moment);
}

/* ISO 8601, or what R and SQL take for it too: a year first, with slashes or without leading zeros. */
static bool parse_year_first(struct tv_span text, struct tv_parsed_time *out)
{
    static const char *const layouts[] = {"%F",       "%F %T%f",       "%F %H:%M",
                                          "%Y/%m/%d", "%Y/%m/%d %T%f", "%Y/%m/%d %H:%M"};
    bool fits = tv_parse_iso_time(text.data, text.size, out);
    for (size_t i = 0; !fits && i < TV_COUNT(layouts); i++)
        fits = tv_layout_parse(layouts[i], text.data, text.size, out);
    return fits;
}

/* The call's data is the layout, or NULL for ISO 8601. */
static tv_status parse_moments(const struct tv_call *call, struct tv_error *err)
{
    const char *const layout = call->bound->data;
    TV_EACH_ROW (call, row) {
        const struct tv_span whole = tv_arg_text(call, 0, row), text = tv_span_trim(whole);
        struct tv_parsed_time parsed;
        const bool fits = layout ? tv_layout_parse(layout, whole.data, whole.size, &parsed) ||
                                       tv_layout_parse(layout, text.data, text.size, &parsed)
                                 : parse_year_first(text, &parsed);
        if (!fits)
            TV_TRY(tv_call_misfit(
                call, row,
                layout ? "is not a date in that layout"
                       : "is not a date like 2024-03-31; parse_date and parse_time take a layout",
                err));
        else if (!store_whole(call, row, parsed.moment))
            TV_TRY(tv_call_misfit(call, row, OUT_OF_RANGE, err));
    }
    return TV_OK;
}

static tv_status parse_parts(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        const struct tv_span text = tv_arg_text(call, 0, row);
        struct tv_parsed_time parsed;
        if (!tv_parse_date_parts(call->bound->data, text.data, text.size, &parsed))
            TV_TRY(tv_call_misfit(call, row, "is not a date with its parts in that order", err));
        else if (parsed.has_clock && call->bound->field.type.id == TV_DATE)
            TV_TRY(tv_call_misfit(call, row, "has a time of day, which the functions that end in _hms read",
                                  err));
        else if (!store_whole(call, row, parsed.moment))
            TV_TRY(tv_call_misfit(call, row, OUT_OF_RANGE, err));
    }
    return TV_OK;
}

/* The variant also holds the order of the parts. */
static tv_status bind_parts(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    static const char *const orders[] = {[TV_YMD] = "ymd", [TV_DMY] = "dmy", [TV_MDY] = "mdy"};
    (void)binder, (void)err;
    call->data = orders[call->variant & ~TV_MISFIT_IS_NULL];
    call->variant &= TV_MISFIT_IS_NULL;
    call->field.nullable |= call->variant == TV_MISFIT_IS_NULL;
    if (call->field.type.id == TV_TIME) call->field.type.scale = TV_FLOAT_TIME_SCALE;
    return TV_OK;
}

static tv_status convert_moments(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row)
        if (!store_whole(call, row, tv_arg_moment(call, 0, row)))
            TV_TRY(tv_call_misfit(call, row, OUT_OF_RANGE, err));
    return TV_OK;
}

static tv_status count_from_epoch(const struct tv_call *call, struct tv_error *err)
{
    const struct tv_type *const from = tv_arg_type(call->bound, 0), *const to = &call->bound->field.type;
    TV_EACH_ROW (call, row) {
        tv_i128 units = 0;
        const bool fits = from->id == TV_FLOAT
                              ? tv_float_to_units(TV_ARG(call, 0, f64, row), to->scale, &units)
                              : tv_units_shift(tv_arg_units(call, 0, row), to->scale - from->scale, &units);
        if (fits && tv_store_since_epoch(call, row, units)) continue;
        if (tv_call_misfit(call, row, OUT_OF_RANGE, err) == TV_OK) continue;
        if (err->status != TV_ERR_BAD_INPUT) return err->status;
        return tv_hint(err, "time(x) reads seconds since 1970, and time(x / 1000) milliseconds");
    }
    return TV_OK;
}

/* Chooses the kernel, and the time that holds every value of the argument's type. */
static tv_status bind_source(struct tv_arena *arena, struct tv_bound *call, struct tv_type *time,
                             struct tv_error *err)
{
    const struct tv_type *const from = tv_arg_type(call, 0);
    *time =
        (struct tv_type){.id = TV_TIME, .scale = TV_MIN(from->scale, TV_TIME_MAX_SCALE), .utc = from->utc};
    call->field.nullable |= call->variant == TV_MISFIT_IS_NULL;
    if (from->id == TV_DATE || from->id == TV_TIME) {
        call->kernel = convert_moments;
    } else if (tv_type_is_number(from)) {
        if (from->id == TV_FLOAT) time->scale = TV_FLOAT_TIME_SCALE;
        time->utc = true;
        call->kernel = count_from_epoch;
    } else {
        call->kernel = parse_moments;
        TV_TRY(tv_bound_expect(arena, call->expr, &call->args[0], 's', err));
        const struct tv_span text = tv_span_of(&call->args[0]->cell.str);
        struct tv_parsed_time parsed;
        const bool is_known = call->args[0]->kind == TV_BOUND_CONSTANT && parse_year_first(text, &parsed);
        time->scale = is_known ? parsed.n_decimals : TV_TIME_MAX_SCALE;
        time->utc = is_known && parsed.has_offset;
    }
    return TV_OK;
}

static tv_status bind_date(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (tv_type_is_number(tv_arg_type(call, 0)))
        TV_TRY(tv_bound_expect(binder->arena, call->expr, &call->args[0], 'i', err));
    struct tv_type unused;
    return bind_source(binder->arena, call, &unused, err);
}

static tv_status bind_time(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    TV_TRY(bind_source(binder->arena, call, &call->field.type, err));
    if (call->n_args < 2) return TV_OK;
    const int64_t scale = call->args[1]->cell.i64;
    if (scale < 0 || scale > TV_TIME_MAX_SCALE) return tv_fail_constant(call, 1, "from 0 to 9", err);
    call->field.type.scale = (uint8_t)scale;
    return TV_OK;
}

static tv_status bind_layout(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const char *const layout = tv_constant_text(binder->arena, call, 1);
    TV_NEED(layout, err);
    struct tv_layout_parts parts;
    if (tv_layout_check(layout, &parts, err) != TV_OK) return tv_hint_point(err, layout, parts.mistake);
    call->data = layout;
    call->field.nullable |= call->variant == TV_MISFIT_IS_NULL;
    if (call->field.type.id == TV_TIME)
        call->field.type = (struct tv_type){
            .id = TV_TIME, .scale = parts.fraction ? TV_TIME_MAX_SCALE : 0, .utc = parts.offset};
    return TV_OK;
}

/* A layout reads the value as its file spelled it, even if the reader took it for a number or a date. */
const struct tv_scalar_class tv_parse_date_class = {"pS", TV_DATE, .bind = bind_layout,
                                                    .kernel = parse_moments};
const struct tv_scalar_class tv_parse_time_class = {"pS", TV_TIME, .bind = bind_layout,
                                                    .kernel = parse_moments};
const struct tv_scalar_class tv_date_cast_class = {"a", TV_DATE, .bind = bind_date};
const struct tv_scalar_class tv_time_cast_class = {"aI", TV_TIME, .bind = bind_time};
const struct tv_scalar_class tv_date_parts_class = {"p", TV_DATE, .bind = bind_parts, .kernel = parse_parts};
const struct tv_scalar_class tv_time_parts_class = {"p", TV_TIME, .bind = bind_parts, .kernel = parse_parts};
