/* What the kernels that read or make text share. */
#ifndef TV_EXPR_SCALAR_TEXT_H
#define TV_EXPR_SCALAR_TEXT_H

#include "expr/scalar.h"
#include "value/span.h"

static inline struct tv_span tv_span_of(const tv_str *text)
{
    return (struct tv_span){tv_str_data(text), tv_str_size(text)};
}

static inline struct tv_span tv_arg_text(const struct tv_call *call, size_t arg, size_t row)
{
    return tv_span_of(&TV_ARG(call, arg, str, row));
}

/* The first character, and in *n_bytes its length; the span is not empty. */
int32_t tv_span_first(struct tv_span span, size_t *n_bytes);
bool tv_is_white_space(int32_t character);
void tv_add_character(struct tv_bytes *out, int32_t character);
/* Without Unicode's white space at either end. */
struct tv_span tv_span_trim(struct tv_span span);

/* Appends a value as it stands within a text. As in R, a computed whole number has no ".0" there. */
void tv_print_within_text(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell);

/* A constant argument as a C string, or NULL without memory. */
TV_MUST_CHECK const char *tv_constant_text(struct tv_arena *arena, const struct tv_bound *call, size_t arg);

/* A row's result is a part of the first argument, which the kernel has to keep by tv_vector_keep. */
static inline void tv_store_part(const struct tv_call *call, size_t row, const char *data, size_t size)
{
    call->out->str[row] = tv_str_view_padded(data, size);
}

/* Copies a row's result from `text`, and empties that for the next row. */
TV_MUST_CHECK tv_status tv_store_text(const struct tv_call *call, size_t row, struct tv_bytes *text,
                                      struct tv_error *err);

extern const struct tv_scalar_class tv_format_class;

#endif
