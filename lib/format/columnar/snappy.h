/* A decoder of Snappy's block format, in place of snappy_uncompress. Pages of numbers are millions of tiny
 * literals and copies in turn, and libsnappy 1.1.9 calls memmove for each: with it, a filter over a Parquet
 * file takes 30 to 50% more CPU time in all. The library still compresses, and judges this in the tests. */
#ifndef TV_FORMAT_COLUMNAR_SNAPPY_H
#define TV_FORMAT_COLUMNAR_SNAPPY_H

#include "base/compiler.h"

/* The plain size that a block states, and in *n_header the bytes that state it; UINT64_MAX if it has none. */
uint64_t tv_snappy_size(const char *bytes, size_t n_bytes, size_t *n_header);
/* False unless the block gives exactly n_plain bytes. Both are followed by TV_PADDING. */
TV_MUST_CHECK bool tv_snappy_expand(const char *bytes, size_t n_bytes, char *plain, size_t n_plain);

#endif
