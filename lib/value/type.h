/* Column types, and how each is stored. */
#ifndef TV_VALUE_TYPE_H
#define TV_VALUE_TYPE_H

#include "value/str.h"

/* The stream stores these numbers. */
enum tv_type_id {
    TV_NULL,   /* no values; also stands in for a column that nothing needs */
    TV_BOOL,   /* 0 or 1 */
    TV_INT,    /* 64 bits */
    TV_DEC,    /* a count of 10^-scale */
    TV_FLOAT,  /* IEEE double */
    TV_STR,    /* UTF-8 */
    TV_DATE,   /* days since 1970-01-01 */
    TV_TIME,   /* a count of 10^-scale seconds since 1970-01-01T00:00:00 */
    TV_FACTOR, /* an index into the levels, from 0 */
    TV_BYTES,  /* an aggregate's saved state */
};

enum tv_storage {
    TV_STORE_NONE, /* null */
    TV_STORE_U8,   /* bool */
    TV_STORE_I64,  /* int, narrow dec, date, time, factor */
    TV_STORE_I128, /* wide dec */
    TV_STORE_F64,  /* float */
    TV_STORE_STR,  /* str, bytes */
};
#define TV_N_STORAGES (TV_STORE_STR + 1)

#define TV_DEC_MAX_DIGITS 38
#define TV_TIME_MAX_SCALE 9

struct tv_type {
    enum tv_type_id id;
    uint8_t scale;      /* dec and time */
    bool wide;          /* dec: stored in 128 bits. Users never see this. */
    bool utc;           /* time: an instant, and not a wall-clock stamp */
    bool levels_stated; /* factor: the user named the levels, so they tell nothing of the data */
    size_t n_levels;
    const tv_str *levels; /* factor: distinct, in order; they live as long as the run */
};

/* One value, as the member that its storage names. */
union tv_cell {
    uint8_t u8;
    int64_t i64;
    tv_i128 i128;
    double f64;
    tv_str str;
};

enum tv_storage tv_type_storage(const struct tv_type *type);

static inline size_t tv_storage_width(enum tv_storage storage)
{
    static const uint8_t widths[] = {0, 1, 8, 16, 8, 16};
    return widths[storage];
}

const char *tv_type_name(enum tv_type_id id);
bool tv_type_is_number(const struct tv_type *type);
bool tv_type_equal(const struct tv_type *a, const struct tv_type *b);

/* The type in which values of both meet; false if there is none. Null fits anywhere, int widens to dec and
 * both to float, a date to a time, and a factor to str beside text or other levels. */
bool tv_type_unify(const struct tv_type *a, const struct tv_type *b, struct tv_type *out);

/* 10^exponent, for exponents up to TV_DEC_MAX_DIGITS. */
tv_i128 tv_power_of_ten(unsigned exponent);
bool tv_dec_fits(tv_i128 units);

/* The least and greatest value of a type that is stored as TV_STORE_I64. */
void tv_type_range(const struct tv_type *type, int64_t *lowest, int64_t *highest);
/* Whether a number of the type's storage lies within the type. */
bool tv_cell_fits(const struct tv_type *type, const union tv_cell *cell);

/* The order of keys: as IEEE, but NaN equals NaN and follows infinity. */
int tv_cell_compare(enum tv_storage storage, const union tv_cell *a, const union tv_cell *b);

#endif
