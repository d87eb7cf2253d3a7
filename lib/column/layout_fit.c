#include "column/layout_fit.h"

#include "column/print.h"
#include "value/layout.h"

static bool has_layout(const struct tv_field *field)
{
    return (field->type.id == TV_DATE || field->type.id == TV_TIME) && field->spelling.layout;
}

tv_status tv_layout_fit_value(struct tv_field *field, const union tv_cell *value, struct tv_error *err)
{
    if (!value || !has_layout(field)) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_print_cell(&text, field, value);
    TV_NEED(!text.failed, err);
    const struct tv_moment moment = field->type.id == TV_DATE
                                        ? (struct tv_moment){value->i64 * TV_SECONDS_PER_DAY, 0}
                                        : tv_moment_from_units(value->i64, field->type.scale);
    struct tv_parsed_time read;
    if (!tv_layout_parse(field->spelling.layout, text.data, text.size, &read) ||
        read.moment.seconds != moment.seconds || read.moment.nanoseconds != moment.nanoseconds)
        field->spelling = (struct tv_spelling){0};
    return TV_OK;
}

/* Every layout shows the midnight that starts 1970. Two steps, since 31 days would pass for a month once. */
tv_status tv_layout_fit_step(struct tv_field *field, int64_t step, struct tv_error *err)
{
    if (!has_layout(field)) return TV_OK;
    union tv_cell value = {.i64 = -(int64_t)field->spelling.offset_minutes * 60 *
                                  (int64_t)tv_power_of_ten(field->type.scale)};
    for (int i = 0; i < 2 && !__builtin_add_overflow(value.i64, step, &value.i64); i++)
        TV_TRY(tv_layout_fit_value(field, &value, err));
    return TV_OK;
}
