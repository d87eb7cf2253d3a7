#include "column/float_text.h"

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

const char *tv_float_scan(const char *text, const char *end, double *value)
{
    return fast_float::from_chars(text, end, *value).ptr;
}
