#include "format/columnar/wire.h"

#include "value/calendar.h"

#include <math.h>

#define JULIAN_DAY_OF_1970 2440588
#define LEAST_I128 ((tv_i128)((tv_u128)1 << 127))

struct tv_wire tv_wire_of(enum tv_wire_kind kind, size_t width, enum tv_type_id id)
{
    return (struct tv_wire){.kind = kind, .width = width, .type.id = id};
}

struct tv_wire tv_wire_unsupported(const char *type_name)
{
    return (struct tv_wire){.kind = TV_WIRE_UNSUPPORTED, .unsupported = type_name};
}

struct tv_wire tv_wire_integer(size_t width, bool is_signed)
{
    if (is_signed) return tv_wire_of(TV_WIRE_SIGNED, width, TV_INT);
    if (width < sizeof(int64_t)) return tv_wire_of(TV_WIRE_UNSIGNED, width, TV_INT);
    return tv_wire_decimal(TV_WIRE_UNSIGNED, width, TV_DEC_MAX_DIGITS, 0);
}

struct tv_wire tv_wire_decimal(enum tv_wire_kind kind, size_t width, int64_t precision, int64_t scale)
{
    if (scale < 0 || scale > TV_DEC_MAX_DIGITS)
        return tv_wire_unsupported("decimal with a scale outside 0 to 38");
    struct tv_wire wire = tv_wire_of(kind, width, TV_DEC);
    wire.type.scale = (uint8_t)scale;
    wire.type.wide = precision > TV_NARROW_DIGITS;
    return wire;
}

struct tv_wire tv_wire_text(size_t width, bool is_binary)
{
    struct tv_wire wire = tv_wire_of(width > 0 ? TV_WIRE_FIXED_TEXT : TV_WIRE_TEXT, width, TV_STR);
    wire.is_binary = is_binary;
    return wire;
}

struct tv_wire tv_wire_time(uint8_t scale, bool utc)
{
    struct tv_wire wire = tv_wire_of(TV_WIRE_SIGNED, sizeof(int64_t), TV_TIME);
    wire.scale = wire.type.scale = scale;
    wire.type.utc = utc;
    return wire;
}

struct tv_wire tv_wire_clock(size_t width, uint8_t scale)
{
    struct tv_wire wire = tv_wire_of(TV_WIRE_CLOCK, width, TV_STR);
    wire.scale = scale;
    return wire;
}

enum tv_storage tv_wire_storage(const struct tv_wire *wire)
{
    switch (wire->kind) {
    case TV_WIRE_TEXT:
    case TV_WIRE_FIXED_TEXT:
        return TV_STORE_STR;
    case TV_WIRE_CLOCK:
        return TV_STORE_I64;
    case TV_WIRE_UUID:
        return TV_STORE_I128;
    default:
        return tv_type_storage(&wire->type);
    }
}

/* Two's complement of any width, with the least significant byte at `low` and the others `step` apart. */
static tv_i128 load_any(const char *low, ptrdiff_t step, size_t width)
{
    if (width == 0) return LEAST_I128;
    const size_t n_kept = TV_MIN(width, sizeof(tv_i128));
    const uint8_t sign = (uint8_t)low[(ptrdiff_t)(n_kept - 1) * step] >> 7 ? UINT8_MAX : 0;
    for (size_t i = n_kept; i < width; i++)
        if ((uint8_t)low[(ptrdiff_t)i * step] != sign) return LEAST_I128;
    tv_u128 value = sign ? ~(tv_u128)0 : 0;
    for (size_t i = n_kept; i-- > 0;)
        value = value << 8 | (uint8_t)low[(ptrdiff_t)i * step];
    return (tv_i128)value;
}

TV_INLINE tv_i128 load_integer(const char *bytes, enum tv_wire_kind kind, size_t width)
{
    if (kind == TV_WIRE_BIG_ENDIAN && width == sizeof(tv_i128))
        return (tv_i128)((tv_u128)__builtin_bswap64(tv_load_u64(bytes)) << 64 |
                         __builtin_bswap64(tv_load_u64(bytes + 8)));
    if (width == sizeof(tv_i128))
        return (tv_i128)((tv_u128)tv_load_u64(bytes + 8) << 64 | tv_load_u64(bytes));
    if (kind == TV_WIRE_BIG_ENDIAN) return load_any(bytes + width - 1, -1, width);
    return kind == TV_WIRE_UNSIGNED ? (tv_i128)tv_load_u64(bytes) : load_any(bytes, 1, width);
}

TV_INLINE void decode_decimals(const char *bytes, size_t n, enum tv_wire_kind kind, size_t width, bool wide,
                               void *values)
{
    for (size_t i = 0; i < n; i++) {
        const tv_i128 value = load_integer(bytes + i * width, kind, width);
        if (wide)
            ((tv_i128 *)values)[i] = value;
        else
            ((int64_t *)values)[i] = value == (int64_t)value ? (int64_t)value : INT64_MIN;
    }
}

/* One load for each value, but for the last few, where it would reach past the end. */
static void decode_short_big_endian(const char *bytes, size_t n, size_t width, int64_t *values)
{
    const size_t n_quick = n - TV_MIN(n, sizeof *values);
    for (size_t i = 0; i < n_quick; i++)
        values[i] = (int64_t)__builtin_bswap64(tv_load_u64(bytes + i * width)) >> (64 - 8 * width);
    decode_decimals(bytes + n_quick * width, n - n_quick, TV_WIRE_BIG_ENDIAN, width, false, values + n_quick);
}

TV_INLINE void widen_integers(const char *restrict bytes, size_t n, size_t width, bool is_signed,
                              int64_t *restrict values)
{
    const uint32_t sign = is_signed ? (uint32_t)1 << (8 * width - 1) : 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t bits = 0;
        memcpy(&bits, bytes + i * width, width);
        values[i] = (int64_t)(bits ^ sign) - sign;
    }
}

static void decode_integers(const struct tv_wire *wire, const char *bytes, size_t n, void *values)
{
    const size_t width = wire->width;
    const bool wide = wire->type.wide, is_signed = wire->kind != TV_WIRE_UNSIGNED;
    if (wire->kind == TV_WIRE_BIG_ENDIAN && width == sizeof(tv_i128))
        decode_decimals(bytes, n, TV_WIRE_BIG_ENDIAN, sizeof(tv_i128), wide, values);
    else if (wide || width == 0 || width > sizeof(int64_t))
        decode_decimals(bytes, n, wire->kind, width, wide, values);
    else if (wire->kind == TV_WIRE_BIG_ENDIAN)
        decode_short_big_endian(bytes, n, width, values);
    else if (width == 1)
        widen_integers(bytes, n, 1, is_signed, values);
    else if (width == 2)
        widen_integers(bytes, n, 2, is_signed, values);
    else if (width == 4)
        widen_integers(bytes, n, 4, is_signed, values);
    else
        memcpy(values, bytes, n * sizeof(int64_t));
}

static double load_half(const char *bytes)
{
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    const int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    const double magnitude = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                             : exponent == 0  ? ldexp(fraction, -24)
                                              : ldexp(fraction + 0x400, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static void decode_floats(const char *restrict bytes, size_t n, size_t width, double *restrict values)
{
    if (width == sizeof(double)) {
        memcpy(values, bytes, n * sizeof(double));
    } else if (width == sizeof(float)) {
        for (size_t i = 0; i < n; i++) {
            float value;
            memcpy(&value, bytes + i * sizeof value, sizeof value);
            values[i] = value;
        }
    } else {
        for (size_t i = 0; i < n; i++)
            values[i] = load_half(bytes + i * width);
    }
}

static void decode_julian(const struct tv_wire *wire, const char *bytes, size_t n, int64_t *values)
{
    const int64_t unit = (int64_t)tv_power_of_ten(TV_TIME_MAX_SCALE - wire->scale);
    const tv_i128 units_per_day = TV_SECONDS_PER_DAY * tv_power_of_ten(wire->scale);
    for (size_t i = 0; i < n; i++, bytes += wire->width) {
        const int64_t nanoseconds = (int64_t)tv_load_u64(bytes);
        const int64_t day = (int64_t)(int32_t)tv_load_u32(bytes + 8) - JULIAN_DAY_OF_1970;
        const tv_i128 value = day * units_per_day + nanoseconds / unit;
        values[i] = nanoseconds % unit == 0 && value == (int64_t)value ? (int64_t)value : INT64_MIN;
    }
}

void tv_wire_decode(const struct tv_wire *wire, const char *bytes, size_t n, void *values)
{
    switch (wire->kind) {
    case TV_WIRE_FIXED_TEXT:
        for (size_t i = 0; i < n; i++)
            ((tv_str *)values)[i] = tv_str_view(bytes + i * wire->width, wire->width);
        break;
    case TV_WIRE_DATE_MILLISECONDS:
        for (size_t i = 0; i < n; i++) {
            const int64_t stored = (int64_t)tv_load_u64(bytes + i * wire->width);
            const int64_t per_day = (int64_t)TV_SECONDS_PER_DAY * 1000;
            ((int64_t *)values)[i] = stored / per_day - (stored % per_day < 0);
        }
        break;
    case TV_WIRE_FLOAT:
        decode_floats(bytes, n, wire->width, values);
        break;
    case TV_WIRE_JULIAN:
        decode_julian(wire, bytes, n, values);
        break;
    case TV_WIRE_UUID:
        memcpy(values, bytes, n * wire->width);
        break;
    default:
        decode_integers(wire, bytes, n, values);
    }
}
