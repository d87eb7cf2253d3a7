/* Values to text. The bytes depend on the value, type and spelling alone. */
#ifndef TV_COLUMN_PRINT_H
#define TV_COLUMN_PRINT_H

#include "base/bytes.h"
#include "column/schema.h"
#include "value/float_text.h"

/* No number prints longer, in any spelling. The functions may write anywhere within this room. */
#define TV_NUMBER_MAX_BYTES 704

/* Each writes no NUL, and returns the end of the text. A NULL spelling is the default one. */
char *tv_print_int(char *out, int64_t value);
char *tv_print_dec(char *out, tv_i128 units, unsigned scale, const struct tv_spelling *spelling);
/* By default the shortest text that reads back the same: 450.0, 0.1, 1e+16, 1e-05, NaN, Inf. */
char *tv_print_float(char *out, double value, const struct tv_spelling *spelling);
/* A finite float, from its shortest digits. */
char *tv_print_decimal(char *out, struct tv_decimal decimal, const struct tv_spelling *spelling);

/* Appends a value of any type as a text file shows it, before any quoting. */
void tv_print_cell(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell);

#endif
