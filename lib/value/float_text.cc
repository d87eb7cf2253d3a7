#include "value/float_text.h"

#include <cmath>
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

void tv_float_shortest(double value, uint64_t *digits, int *exponent)
{
    if (value == 0) { /* Dragonbox takes no zero. */
        *digits = 0;
        *exponent = 0;
        return;
    }
    const auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    *digits = decimal.significand;
    *exponent = decimal.exponent;
}

void tv_floats_shortest(const double *values, size_t n_values, struct tv_decimal *out)
{
    namespace policy = jkj::dragonbox::policy;
    for (size_t i = 0; i < n_values; i++) {
        out[i] = {0, 0, std::signbit(values[i])};
        if (values[i] == 0 || !std::isfinite(values[i])) continue;
        const auto decimal =
            jkj::dragonbox::to_decimal(values[i], policy::sign::ignore, policy::trailing_zero::ignore);
        out[i].digits = decimal.significand;
        out[i].exponent = decimal.exponent;
    }
}

struct tv_decimal tv_single_shortest(float value)
{
    if (value == 0) return {0, 0, std::signbit(value)};
    const auto decimal = jkj::dragonbox::to_decimal(value);
    return {decimal.significand, decimal.exponent, decimal.is_negative};
}

const char *tv_float_scan(const char *text, const char *end, double *value)
{
    return fast_float::from_chars(text, end, *value).ptr;
}
