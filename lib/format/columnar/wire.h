/* How Parquet and Arrow store values, and the way from there to vectors. */
#ifndef TV_FORMAT_COLUMNAR_WIRE_H
#define TV_FORMAT_COLUMNAR_WIRE_H

#include "column/vector.h"

/* A dec of at most this many digits is narrow. */
#define TV_NARROW_DIGITS 18

enum tv_wire_kind {
    TV_WIRE_UNSUPPORTED,
    TV_WIRE_NULL,
    TV_WIRE_BOOL,
    TV_WIRE_TEXT, /* of varying length; each format finds the values itself */
    TV_WIRE_LIST, /* its values are stored apart */

    /* Each of these has a fixed width. */
    TV_WIRE_FIXED_TEXT,
    TV_WIRE_SIGNED,
    TV_WIRE_UNSIGNED,
    TV_WIRE_BIG_ENDIAN, /* signed */
    TV_WIRE_FLOAT,
    TV_WIRE_DATE_MILLISECONDS,
    TV_WIRE_JULIAN, /* nanoseconds of the day, then the Julian day */
    TV_WIRE_CLOCK,  /* a time of day, which becomes text */
    TV_WIRE_UUID,   /* becomes text */
};

struct tv_wire {
    enum tv_wire_kind kind;
    size_t width;            /* in bytes; 0 if it varies */
    uint8_t scale;           /* time and clock: the stored unit is 10^-scale seconds */
    const char *unsupported; /* then the type's name */
    bool is_binary;          /* text that may hold any bytes */
    struct tv_type type;     /* what the values become */
};

struct tv_wire tv_wire_of(enum tv_wire_kind kind, size_t width, enum tv_type_id id);
struct tv_wire tv_wire_unsupported(const char *type_name);
/* A width of 8 without a sign becomes a dec, because an int cannot hold every value. */
struct tv_wire tv_wire_integer(size_t width, bool is_signed);
struct tv_wire tv_wire_decimal(enum tv_wire_kind kind, size_t width, int64_t precision, int64_t scale);
struct tv_wire tv_wire_text(size_t width, bool is_binary);
struct tv_wire tv_wire_time(uint8_t scale, bool utc);
struct tv_wire tv_wire_clock(size_t width, uint8_t scale);

/* The storage that tv_wire_decode fills. tv_stored_finish leads from there to the type's own. */
enum tv_storage tv_wire_storage(const struct tv_wire *wire);
/* Converts n values of a fixed width. A number that does not fit becomes the least of its storage, which
 * tv_stored_finish refuses. Long text is borrowed. Reads no byte past the values. */
void tv_wire_decode(const struct tv_wire *wire, const char *bytes, size_t n, void *values);

#endif
