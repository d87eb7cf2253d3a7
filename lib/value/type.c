#include "value/type.h"

#include "value/calendar.h"

#include <math.h>

enum tv_storage tv_type_storage(const struct tv_type *type)
{
    switch (type->id) {
    case TV_NULL:
        return TV_STORE_NONE;
    case TV_BOOL:
        return TV_STORE_U8;
    case TV_DEC:
        return type->wide ? TV_STORE_I128 : TV_STORE_I64;
    case TV_FLOAT:
        return TV_STORE_F64;
    case TV_STR:
    case TV_BYTES:
        return TV_STORE_STR;
    default:
        return TV_STORE_I64;
    }
}

const char *tv_type_name(enum tv_type_id id)
{
    static const char *const names[] = {"null", "bool", "int",  "dec",    "float",
                                        "str",  "date", "time", "factor", "bytes"};
    return names[id];
}

bool tv_type_is_number(const struct tv_type *type)
{
    return type->id == TV_INT || type->id == TV_DEC || type->id == TV_FLOAT;
}

static bool same_levels(const struct tv_type *a, const struct tv_type *b)
{
    if (a->n_levels != b->n_levels) return false;
    if (a->levels == b->levels) return true;
    for (size_t i = 0; i < a->n_levels; i++)
        if (!tv_str_equal(&a->levels[i], &b->levels[i])) return false;
    return true;
}

bool tv_type_equal(const struct tv_type *a, const struct tv_type *b)
{
    if (a->id != b->id) return false;
    switch (a->id) {
    case TV_DEC:
        return a->scale == b->scale && a->wide == b->wide;
    case TV_TIME:
        return a->scale == b->scale && a->utc == b->utc;
    case TV_FACTOR:
        return same_levels(a, b);
    default:
        return true;
    }
}

static struct tv_type unify_numbers(const struct tv_type *a, const struct tv_type *b)
{
    if (a->id == TV_FLOAT || b->id == TV_FLOAT) return (struct tv_type){.id = TV_FLOAT};
    /* A value that gains decimals may outgrow 64 bits. */
    return (struct tv_type){.id = TV_DEC,
                            .scale = TV_MAX(a->scale, b->scale),
                            .wide = a->wide || b->wide || a->scale != b->scale};
}

static bool is_text(const struct tv_type *type)
{
    return type->id == TV_STR || type->id == TV_FACTOR;
}

bool tv_type_unify(const struct tv_type *a, const struct tv_type *b, struct tv_type *out)
{
    if (b->id == TV_NULL || tv_type_equal(a, b) || (a->id == TV_TIME && b->id == TV_DATE))
        *out = *a;
    else if (a->id == TV_NULL || (a->id == TV_DATE && b->id == TV_TIME))
        *out = *b;
    else if (tv_type_is_number(a) && tv_type_is_number(b))
        *out = unify_numbers(a, b);
    else if (is_text(a) && is_text(b))
        *out = (struct tv_type){.id = TV_STR};
    else if (a->id == TV_TIME && b->id == TV_TIME && a->utc == b->utc)
        *out = a->scale > b->scale ? *a : *b;
    else
        return false;
    return true;
}

tv_i128 tv_power_of_ten(unsigned exponent)
{
    static const uint64_t powers[] = {
        1U,
        10U,
        100U,
        1000U,
        10000U,
        100000U,
        1000000U,
        10000000U,
        100000000U,
        1000000000U,
        10000000000U,
        100000000000U,
        1000000000000U,
        10000000000000U,
        100000000000000U,
        1000000000000000U,
        10000000000000000U,
        100000000000000000U,
        1000000000000000000U,
        10000000000000000000U,
    };
    const unsigned largest = TV_COUNT(powers) - 1;
    return exponent <= largest ? powers[exponent] : (tv_i128)powers[largest] * powers[exponent - largest];
}

bool tv_dec_fits(tv_i128 units)
{
    const tv_i128 limit = tv_power_of_ten(TV_DEC_MAX_DIGITS);
    return units > -limit && units < limit;
}

void tv_type_range(const struct tv_type *type, int64_t *lowest, int64_t *highest)
{
    *lowest = type->id == TV_FACTOR ? 0 : INT64_MIN;
    *highest = type->id == TV_FACTOR ? (int64_t)type->n_levels - 1 : INT64_MAX;
    if (type->id != TV_DATE && type->id != TV_TIME) return;
    const tv_i128 per_day = type->id == TV_DATE ? 1 : TV_SECONDS_PER_DAY * tv_power_of_ten(type->scale);
    *lowest = (int64_t)TV_MAX(TV_FIRST_DAY * per_day, INT64_MIN);
    *highest = (int64_t)TV_MIN((TV_LAST_DAY + 1) * per_day - 1, INT64_MAX);
}

bool tv_cell_fits(const struct tv_type *type, const union tv_cell *cell)
{
    const enum tv_storage storage = tv_type_storage(type);
    if (storage == TV_STORE_U8) return cell->u8 <= 1;
    if (storage == TV_STORE_I128) return tv_dec_fits(cell->i128);
    int64_t lowest = 0;
    int64_t highest = 0;
    tv_type_range(type, &lowest, &highest);
    return storage != TV_STORE_I64 || (cell->i64 >= lowest && cell->i64 <= highest);
}

int tv_cell_compare(enum tv_storage storage, const union tv_cell *a, const union tv_cell *b)
{
    switch (storage) {
    case TV_STORE_U8:
        return a->u8 - b->u8;
    case TV_STORE_I64:
        return (a->i64 > b->i64) - (a->i64 < b->i64);
    case TV_STORE_I128:
        return (a->i128 > b->i128) - (a->i128 < b->i128);
    case TV_STORE_F64:
        if (isnan(a->f64) || isnan(b->f64)) return (isnan(a->f64) != 0) - (isnan(b->f64) != 0);
        return (a->f64 > b->f64) - (a->f64 < b->f64);
    case TV_STORE_STR:
        return tv_str_compare(&a->str, &b->str);
    default:
        return 0;
    }
}
