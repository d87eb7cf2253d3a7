/* The two C++ libraries that convert floats, as C functions. */
#ifndef TV_VALUE_FLOAT_TEXT_H
#define TV_VALUE_FLOAT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A finite value's magnitude as digits * 10^exponent, with the fewest digits that read back the same. */
void tv_float_shortest(double value, uint64_t *digits, int *exponent);

struct tv_decimal {
    uint64_t digits;
    int exponent;
    bool negative;
};

/* The same for many values, but the digits may end in zeros. A value that is not finite gives zero. */
void tv_floats_shortest(const double *values, size_t n_values, struct tv_decimal *out);

/* The same for one finite value that came in 32 bits, with the fewest digits that read back as those. */
struct tv_decimal tv_single_shortest(float value);

/* Reads the longest float at `text`, correctly rounded, and returns its end: `text` itself if there is none.
 * It takes no plus sign. A number out of range becomes infinite or zero. */
const char *tv_float_scan(const char *text, const char *end, double *value);

#ifdef __cplusplus
}
#endif

#endif
