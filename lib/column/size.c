#include "column/size.h"

#include "column/bits.h"

#define ROWS_WEIGHED_AT_ONCE ((size_t)1024)

size_t tv_schema_row_bytes(const struct tv_schema *schema)
{
    size_t n_bytes = 1;
    for (size_t i = 0; i < schema->n_fields; i++)
        n_bytes += tv_storage_width(tv_type_storage(&schema->fields[i].type));
    return n_bytes;
}

size_t tv_batch_row_bytes(const struct tv_batch *batch)
{
    size_t n_bytes = batch->origins ? sizeof(int64_t) : 1;
    for (size_t i = 0; i < batch->n_columns; i++)
        n_bytes += tv_storage_width(batch->columns[i]->storage);
    return n_bytes;
}

static inline uint64_t long_bytes(const tv_str *text)
{
    return (uint32_t)text->words[1] & -(text->words[1] >> 63);
}

TV_WIDE_LOOPS static uint64_t sum_long_bytes(const tv_str *texts, size_t n_texts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < n_texts; i++)
        total += long_bytes(&texts[i]);
    return total;
}

/* Looks once, since a dictionary may serve many batches. */
static bool has_long_entry(struct tv_vector *dictionary)
{
    if (dictionary->long_text == TV_LONG_TEXT_UNKNOWN)
        dictionary->long_text =
            tv_str_any_long(dictionary->str, dictionary->n_rows) ? TV_LONG_TEXT_SOME : TV_LONG_TEXT_NONE;
    return dictionary->long_text == TV_LONG_TEXT_SOME;
}

static uint64_t long_text_bytes(const struct tv_vector *vector, size_t first, size_t n_rows)
{
    if (vector->storage != TV_STORE_STR || vector->form == TV_PACKED) return 0;
    if (vector->form == TV_FLAT) return sum_long_bytes(vector->str + first, n_rows);
    if (vector->form == TV_CONSTANT) return long_bytes(vector->str) * n_rows;
    struct tv_vector *const entries = vector->dictionary;
    if (!has_long_entry(entries)) return 0;
    uint64_t total = 0;
    for (size_t i = first; i < first + n_rows; i++)
        if (!vector->valid || vector->valid[i]) total += long_bytes(&entries->str[vector->codes[i]]);
    return total;
}

size_t tv_batch_flat_bytes(const struct tv_batch *batch)
{
    if (batch->n_selected == 0) return 0;
    tv_u128 text_bytes = 0;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const struct tv_vector *const column = batch->columns[i];
        if (column->storage != TV_STORE_STR) continue;
        text_bytes +=
            column->form == TV_PACKED ? column->packed.n_bytes : long_text_bytes(column, 0, batch->n_rows);
    }
    return tv_batch_row_bytes(batch) * batch->n_selected +
           (size_t)(text_bytes * batch->n_selected / batch->n_rows);
}

static size_t count_values(const struct tv_vector *vector, size_t first, size_t n_rows)
{
    if (vector->form == TV_PACKED) return 0;
    if (!vector->valid) return n_rows;
    return vector->form == TV_CONSTANT ? n_rows * vector->valid[0]
                                       : tv_count_valid(vector->valid + first, n_rows);
}

static uint64_t weigh(const struct tv_batch *batch, size_t first, size_t n_rows, struct tv_weights weights)
{
    uint64_t total = n_rows * weights.row;
    for (size_t i = 0; i < batch->n_columns; i++) {
        total += long_text_bytes(batch->columns[i], first, n_rows);
        if (weights.value > 0) total += weights.value * count_values(batch->columns[i], first, n_rows);
    }
    return total;
}

size_t tv_batch_spend(const struct tv_batch *batch, size_t first, struct tv_weights weights, size_t *budget)
{
    size_t end = first;
    size_t step = TV_MIN(ROWS_WEIGHED_AT_ONCE, *budget / TV_MAX(weights.row, 1) + 1);
    while (*budget > 0 && end < batch->n_rows) {
        step = TV_MIN(step, batch->n_rows - end);
        const uint64_t weight = weigh(batch, end, step, weights);
        if (weight >= *budget && step > 1) {
            step /= 2;
            continue;
        }
        *budget -= TV_MIN(weight, *budget);
        end += step;
    }
    return end - first;
}
