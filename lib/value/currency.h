/* Currencies that are written in letters. */
#ifndef TV_VALUE_CURRENCY_H
#define TV_VALUE_CURRENCY_H

#include "base/compiler.h"

static inline bool tv_is_letter(char c)
{
    return (c | ' ') >= 'a' && (c | ' ') <= 'z';
}

/* The size of one at the start of the text, such as CHF, Rs. or R$; else 0. */
size_t tv_currency_size(const char *bytes, size_t n_bytes);

#endif
