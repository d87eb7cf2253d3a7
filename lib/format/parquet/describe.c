#include "column/print.h"
#include "column/table.h"
#include "format/parquet/footer.h"
#include "format/parquet/parquet.h"

enum { BATCH, COLUMN, ROWS, NULLS, ENCODING, COMPRESSION, BYTES, MIN, MAX, N_FIELDS };

static const struct tv_field fields[N_FIELDS] = {
    {.name = "batch", .type.id = TV_INT},
    {.name = "column", .type.id = TV_STR},
    {.name = "rows", .type.id = TV_INT},
    {.name = "nulls", .type.id = TV_INT, .nullable = true},
    {.name = "encoding", .type.id = TV_STR},
    {.name = "compression", .type.id = TV_STR},
    {.name = "bytes", .type.id = TV_INT},
    {.name = "min", .type.id = TV_STR, .nullable = true},
    {.name = "max", .type.id = TV_STR, .nullable = true},
};

static void print_encodings(struct tv_bytes *out, uint32_t encodings)
{
    static const char *const names[PQ_N_ENCODINGS] = {[PQ_PLAIN] = "plain",
                                                      [PQ_PLAIN_DICTIONARY] = "plain_dictionary",
                                                      [PQ_RLE] = "rle",
                                                      [PQ_BIT_PACKED] = "bit_packed",
                                                      [PQ_DELTA_BINARY_PACKED] = "delta_binary_packed",
                                                      [PQ_DELTA_LENGTH_BYTE_ARRAY] =
                                                          "delta_length_byte_array",
                                                      [PQ_DELTA_BYTE_ARRAY] = "delta_byte_array",
                                                      [PQ_RLE_DICTIONARY] = "rle_dictionary",
                                                      [PQ_BYTE_STREAM_SPLIT] = "byte_stream_split"};
    for (; encodings != 0; encodings &= encodings - 1) {
        const int encoding = __builtin_ctz(encodings);
        if (out->size > 0) tv_bytes_add_char(out, ' ');
        tv_bytes_add_text(out, encoding < PQ_N_ENCODINGS && names[encoding] ? names[encoding] : "unknown");
    }
}

static tv_status add_row(struct tv_table *table, const struct tv_pq_file *file, size_t group, size_t column,
                         struct tv_error *err)
{
    const struct tv_stored *stored = &file->columns[column];
    const struct tv_pq_chunk *chunk = tv_pq_chunk(file, group, column);
    struct tv_zone zone;
    TV_AUTO_VECTOR struct tv_vector *holder = NULL;
    TV_TRY(tv_pq_zone(file, group, column, &zone, &holder, err));

    TV_AUTO_BYTES struct tv_bytes encodings = {0}, min = {0}, max = {0};
    print_encodings(&encodings, chunk->encodings);
    if (zone.has_bounds) {
        const struct tv_field field = {.type = stored->wire.type, .spelling = stored->spelling};
        tv_print_cell(&min, &field, &zone.min);
        tv_print_cell(&max, &field, &zone.max);
    }
    TV_NEED(!encodings.failed && !min.failed && !max.failed, err);

    const char *codec = tv_pq_codec_name(chunk->codec);
    const union tv_cell values[N_FIELDS] = {[BATCH].i64 = (int64_t)group + 1,
                                            [COLUMN].str = tv_str_view(stored->name, strlen(stored->name)),
                                            [ROWS].i64 = (int64_t)zone.n_rows,
                                            [NULLS].i64 = (int64_t)zone.n_nulls,
                                            [ENCODING].str = tv_str_view(encodings.data, encodings.size),
                                            [COMPRESSION].str = tv_str_view(codec, strlen(codec)),
                                            [BYTES].i64 = (int64_t)chunk->n_bytes,
                                            [MIN].str = tv_str_view(min.data, min.size),
                                            [MAX].str = tv_str_view(max.data, max.size)};
    const union tv_cell *cells[N_FIELDS];
    for (size_t i = 0; i < N_FIELDS; i++)
        cells[i] = &values[i];
    if (zone.n_nulls == SIZE_MAX) cells[NULLS] = NULL;
    if (!zone.has_bounds) cells[MIN] = cells[MAX] = NULL;
    return tv_table_append_row(table, cells, err);
}

static tv_status fill(struct tv_table *table, const struct tv_schema *schema, const struct tv_pq_file *file,
                      struct tv_batch *rows, struct tv_error *err)
{
    TV_NEED(tv_table_init(table, schema), err);
    for (size_t group = 0; group < file->n_groups; group++)
        for (size_t column = 0; column < file->n_columns; column++)
            TV_TRY(add_row(table, file, group, column, err));
    return tv_table_finish(table, rows, err);
}

tv_status tv_parquet_describe(struct tv_arena *arena, struct tv_input *input, const struct tv_schema **schema,
                              struct tv_batch *rows, struct tv_error *err)
{
    *rows = (struct tv_batch){0};
    struct tv_pq_file file;
    TV_TRY(tv_input_hold(input, err));
    TV_TRY(tv_in_input(tv_pq_read_footer(arena, input, &file, err), tv_input_name(input), err));
    struct tv_schema *described = tv_schema_new(arena, N_FIELDS);
    TV_NEED(described, err);
    for (size_t i = 0; i < N_FIELDS; i++)
        tv_schema_add(described, &fields[i]);
    *schema = described;

    struct tv_table table;
    const tv_status status = fill(&table, described, &file, rows, err);
    tv_table_release(&table);
    return status;
}
