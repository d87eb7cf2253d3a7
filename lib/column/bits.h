/* Between flags of a byte each, as vectors hold them, and bitmaps, lowest bit first, as files do. */
#ifndef TV_COLUMN_BITS_H
#define TV_COLUMN_BITS_H

#include "base/compiler.h"

/* Gives n bytes of 0 or 1, from bit `first` on. */
void tv_bits_to_bytes(const char *bits, size_t first, size_t n, uint8_t *bytes);
/* The opposite; fills (n + 7) / 8 bytes, with zero in the spare bits. */
void tv_bytes_to_bits(const uint8_t *bytes, size_t n, char *bits);
/* The flags that are 1; all n of them if `valid` is NULL. */
size_t tv_count_valid(const uint8_t *valid, size_t n);

#endif
