/* What a number in a cell stands for under its format, and that as text. */
#ifndef TV_FORMAT_XLSX_NUMBER_H
#define TV_FORMAT_XLSX_NUMBER_H

#include "format/text/cells.h"

#define TV_XLSX_DIGITS 15 /* that Excel shows */
#define TV_XLSX_NUMBER_BYTES 96
/* The serial number of 1970-01-01 in the 1900 system, and the first one after its false 29 February. */
#define TV_XLSX_EPOCH 25569
#define TV_XLSX_FIRST_OF_MARCH 61

enum tv_xlsx_kind { TV_XLSX_NUMBER, TV_XLSX_DATE, TV_XLSX_TIME, TV_XLSX_CLOCK, TV_XLSX_DURATION };

/* A zeroed one is General. */
struct tv_xlsx_format {
    enum tv_xlsx_kind kind;
    uint8_t n_decimals; /* that it always shows */
    uint8_t n_digits;   /* to which it pads a code with zeros */
    bool is_utc;        /* a time that ends in Z */
};

struct tv_xlsx_format tv_xlsx_format_of_code(const char *code);
struct tv_xlsx_format tv_xlsx_builtin_format(int64_t id);

struct tv_xlsx_notation {
    bool counts_from_1904;
    char decimal_mark;
};

/* Writes up to TV_XLSX_NUMBER_BYTES for the stored text, and returns their end; NULL if that is no number. A
 * format may add zeros, and never rounds. */
char *tv_xlsx_print_number(char *out, struct tv_text stored, struct tv_xlsx_format format,
                           struct tv_xlsx_notation notation);

/* Of a number as text: how many digits there are from the first to the last that is not 0. */
size_t tv_xlsx_count_digits(struct tv_text number);

#endif
