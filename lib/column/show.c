#include "column/show.h"

#include "column/print.h"

static void show_cell(struct tv_bytes *out, const struct tv_field *field, const struct tv_vector *vector,
                      size_t row)
{
    const struct tv_quoted name = tv_quote_text(field->name);
    tv_bytes_add(out, name.text + 1, strlen(name.text) - 2);
    tv_bytes_add_char(out, '=');
    union tv_cell cell;
    if (!tv_vector_get(vector, row, &cell)) {
        tv_bytes_add_text(out, "null");
    } else if (field->type.id == TV_FACTOR || vector->storage == TV_STORE_STR) {
        const tv_str *const text = field->type.id == TV_FACTOR ? &field->type.levels[cell.i64] : &cell.str;
        const struct tv_quoted quoted = tv_quote(tv_str_data(text), tv_str_size(text));
        tv_bytes_add_text(out, quoted.text);
    } else {
        tv_print_cell(out, field, &cell);
    }
}

void tv_show_row(struct tv_bytes *out, const struct tv_schema *schema, const bool *relevant,
                 const struct tv_batch *batch, size_t row, size_t max_bytes)
{
    const size_t start = out->size;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < schema->n_fields; i++) {
            if ((relevant && relevant[i]) != (pass == 0)) continue;
            if (out->size > start) tv_bytes_add_text(out, ", ");
            if (out->size - start > max_bytes) {
                tv_bytes_add_text(out, "...");
                return;
            }
            show_cell(out, &schema->fields[i], batch->columns[i], row);
        }
    }
}
