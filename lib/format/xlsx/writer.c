/* A table as a sheet. Text is written inline, so that memory does not grow, and never as a formula. */
#include "column/print.h"
#include "format/openers.h"
#include "format/xlsx/book.h"
#include "format/xlsx/package.h"
#include "format/xlsx/reference.h"
#include "value/calendar.h"

#include <math.h>
#include <stdio.h>

#define MAX_TEXT_UNITS 32767
#define LEAST_WIDTH 7
#define GREATEST_WIDTH 60
#define GENERAL_WIDTH 11 /* at which Excel rounds what it shows */
#define MAX_SHOWN_DECIMALS 30
#define MILLISECOND_SCALE 3

/* A batch is encoded before its rows' numbers are known. These bytes, which XML cannot have, stand for the
 * next number and for the same again. */
#define NEW_ROW "\1"
#define SAME_ROW "\2"

struct column {
    const struct tv_field *field;
    char start[16]; /* of a cell, up to its row */
    char style[32]; /* from there to its value */
    atomic_size_t width;
};

struct xlsx_writer {
    struct tv_writer writer;
    const struct tv_write_request *request;
    struct tv_xlsx_package *own; /* unless the sheet is one of several */
    struct tv_xlsx_part *part;
    struct column *columns;
    struct tv_compressor compressor;
    struct tv_bytes numbered;
    uint32_t n_rows;
};

/* In UTF-16 units, and in columns of a screen, where Asian letters are about twice as wide. */
static size_t measure(struct tv_text text, size_t *width)
{
    size_t n_units = 0, n_wide = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = (uint8_t)text.bytes[i];
        n_units += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
        n_wide += byte >= 0xe3 && byte < 0xf0;
    }
    *width = TV_MAX(*width, n_units + n_wide);
    return n_units;
}

static tv_status add_text(struct tv_bytes *out, const struct column *column, const char *style,
                          struct tv_text text, size_t *width, struct tv_error *err)
{
    if (measure(text, width) > MAX_TEXT_UNITS) {
        tv_fail(err, TV_ERR_CAPACITY, "column %s: %s is longer than the %d characters of a cell",
                tv_quote_text(column->field->name).text, tv_quote(text.bytes, text.size).text,
                MAX_TEXT_UNITS);
        return tv_hint(err, "shorten it with substr(), or write CSV or Parquet");
    }
    const bool has_edge_space =
        text.size > 0 && ((uint8_t)text.bytes[0] <= ' ' || (uint8_t)text.bytes[text.size - 1] <= ' ');
    tv_bytes_add_text(out, style);
    tv_bytes_add_text(out, has_edge_space ? " t=\"inlineStr\"><is><t xml:space=\"preserve\">"
                                          : " t=\"inlineStr\"><is><t>");
    tv_xml_add_text(out, text);
    tv_bytes_add_text(out, "</t></is></c>");
    return TV_OK;
}

static void add_stored(struct tv_bytes *out, const char *style, struct tv_text value)
{
    tv_bytes_add_text(out, style);
    tv_bytes_add(out, value.bytes, value.size);
    tv_bytes_add_text(out, "</v></c>");
}

/* Excel stores all the digits of a float, but keeps only 15 of a number that is meant exactly. */
static tv_status add_number(struct tv_bytes *out, const struct column *column, const union tv_cell *cell,
                            size_t *width, struct tv_error *err)
{
    const struct tv_type *const type = &column->field->type;
    const struct tv_spelling *const spelling = &column->field->spelling;
    char digits[TV_NUMBER_MAX_BYTES];
    const char *const end = type->id == TV_INT   ? tv_print_int(digits, cell->i64)
                            : type->id == TV_DEC ? tv_print_dec(digits, type->wide ? cell->i128 : cell->i64,
                                                                type->scale, spelling)
                                                 : tv_print_float(digits, cell->f64, spelling);
    const struct tv_text text = {digits, (size_t)(end - digits)};
    const bool is_kept = type->id == TV_FLOAT
                             ? isnormal(cell->f64) || cell->f64 == 0
                             : text.size <= TV_XLSX_DIGITS || tv_xlsx_count_digits(text) <= TV_XLSX_DIGITS;
    _Static_assert(TV_XLSX_LONG_NUMBER_STYLE == 2, "as it is spelled here");
    if (!is_kept) return add_text(out, column, " s=\"2\"", text, width, err);
    *width = TV_MAX(*width, type->id == TV_FLOAT ? TV_MIN(text.size, GENERAL_WIDTH) : text.size);
    add_stored(out, column->style, text);
    return TV_OK;
}

/* One that Excel cannot hold is written as the text that the others are read as. */
static tv_status add_moment(struct tv_bytes *out, const struct column *column, const union tv_cell *cell,
                            size_t *width, struct tv_error *err)
{
    const struct tv_type *const type = &column->field->type;
    const struct tv_moment moment = type->id == TV_DATE
                                        ? (struct tv_moment){cell->i64 * TV_SECONDS_PER_DAY, 0}
                                        : tv_moment_from_units(cell->i64, type->scale);
    const int64_t seconds = moment.seconds + (int64_t)TV_XLSX_EPOCH * TV_SECONDS_PER_DAY;
    if (seconds < (int64_t)TV_XLSX_FIRST_OF_MARCH * TV_SECONDS_PER_DAY || moment.nanoseconds % 1000000 != 0) {
        TV_AUTO_BYTES struct tv_bytes text = {0};
        tv_print_cell(&text, &(struct tv_field){.type = *type}, cell);
        TV_NEED(!text.failed, err);
        return add_text(out, column, "", (struct tv_text){text.data, text.size}, width, err);
    }
    char digits[TV_NUMBER_MAX_BYTES];
    const int64_t milliseconds = seconds * 1000 + moment.nanoseconds / 1000000;
    const char *const end =
        type->id == TV_DATE
            ? tv_print_int(digits, seconds / TV_SECONDS_PER_DAY)
            : tv_print_float(digits, (double)milliseconds / (1000.0 * TV_SECONDS_PER_DAY), NULL);
    add_stored(out, column->style, (struct tv_text){digits, (size_t)(end - digits)});
    return TV_OK;
}

static tv_status add_cell(struct tv_bytes *out, const struct column *column, const union tv_cell *cell,
                          size_t *width, struct tv_error *err)
{
    const struct tv_type *const type = &column->field->type;
    tv_bytes_add_text(out, column->start);
    if (tv_type_is_number(type)) return add_number(out, column, cell, width, err);
    if (type->id == TV_DATE || type->id == TV_TIME) return add_moment(out, column, cell, width, err);
    if (type->id == TV_BOOL) {
        add_stored(out, " t=\"b\"><v>", (struct tv_text){cell->u8 ? "1" : "0", 1});
        return TV_OK;
    }
    const tv_str *const text = type->id == TV_FACTOR ? &type->levels[cell->i64] : &cell->str;
    return add_text(out, column, "", (struct tv_text){tv_str_data(text), tv_str_size(text)}, width, err);
}

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    (void)local;
    const struct xlsx_writer *const writer = (struct xlsx_writer *)base;
    const size_t n_columns = writer->request->schema->n_fields;
    TV_AUTO_FREE size_t *widths = tv_alloc_zeroed(n_columns, sizeof *widths);
    TV_NEED(widths, err);
    for (size_t row = 0; row < batch->n_rows; row++) {
        tv_bytes_add_text(out, "<row r=\"" NEW_ROW "\">");
        for (size_t i = 0; i < n_columns; i++) {
            union tv_cell cell;
            if (tv_vector_get(batch->columns[i], row, &cell))
                TV_TRY(add_cell(out, &writer->columns[i], &cell, &widths[i], err));
        }
        tv_bytes_add_text(out, "</row>");
    }
    for (size_t i = 0; i < n_columns; i++)
        for (size_t seen = writer->columns[i].width; seen < widths[i];)
            if (atomic_compare_exchange_weak(&writer->columns[i].width, &seen, widths[i])) break;
    return TV_OK;
}

/* Leaves the XML with its rows' numbers in writer->numbered. */
static tv_status number_rows(struct xlsx_writer *writer, const struct tv_bytes *encoded, struct tv_error *err)
{
    char number[TV_NUMBER_MAX_BYTES];
    size_t number_size = 0;
    /* A number has at most seven digits, and stands in a tag of more bytes than that. */
    char *to = tv_bytes_reserve(&writer->numbered, 2 * encoded->size);
    TV_NEED(to, err);
    for (const char *at = encoded->data, *const end = at + encoded->size; at < end; at++) {
        if (TV_LIKELY((uint8_t)*at > (uint8_t)SAME_ROW[0])) {
            *to++ = *at;
            continue;
        }
        if (*at == NEW_ROW[0] && writer->n_rows == TV_XLSX_MAX_ROWS) {
            tv_fail(err, TV_ERR_CAPACITY,
                    "the table has more than the %u rows that a sheet holds below its header",
                    TV_XLSX_MAX_ROWS - 1);
            return tv_hint(
                err,
                "write CSV or Parquet, or several sheets with tv-split --rows 1000000 'book.xlsx#{part}'");
        }
        if (*at == NEW_ROW[0]) number_size = (size_t)(tv_print_int(number, ++writer->n_rows) - number);
        to = (char *)memcpy(to, number, sizeof(uint64_t)) + number_size;
    }
    writer->numbered.size = (size_t)(to - writer->numbered.data);
    return TV_OK;
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct xlsx_writer *const writer = (struct xlsx_writer *)base;
    TV_NEED(!encoded->failed, err);
    if (encoded->size == 0) return TV_OK;
    TV_TRY(number_rows(writer, encoded, err));
    TV_TRY(tv_compressor_add(&writer->compressor, writer->numbered.data, writer->numbered.size, err));
    writer->numbered.size = 0;
    return tv_xlsx_part_add(writer->part, &writer->compressor.ready, err);
}

static void add_head(struct tv_bytes *out, const struct xlsx_writer *writer)
{
    const size_t n_columns = writer->request->schema->n_fields;
    char letters[TV_XLSX_COLUMN_BYTES];
    tv_bytes_printf(out,
                    "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
                    "<worksheet xmlns=\"http://schemas.openxmlformats.org/spreadsheetml/2006/main\">"
                    "<dimension ref=\"A1:%s%u\"/><sheetViews><sheetView workbookViewId=\"0\">"
                    "<pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/>"
                    "</sheetView></sheetViews>",
                    tv_xlsx_column_name((uint32_t)TV_MAX(n_columns, 1), letters), writer->n_rows);
    for (size_t i = 0; i < n_columns; i++) {
        const size_t width = writer->columns[i].width;
        tv_bytes_printf(out, "%s<col min=\"%zu\" max=\"%zu\" width=\"%zu\" customWidth=\"1\"/>%s",
                        i == 0 ? "<cols>" : "", i + 1, i + 1,
                        TV_MIN(TV_MAX(width, LEAST_WIDTH), GREATEST_WIDTH) + 2,
                        i + 1 == n_columns ? "</cols>" : "");
    }
    tv_bytes_add_text(out, "<sheetData>");
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    static const char tail[] = "</sheetData></worksheet>";
    struct xlsx_writer *const writer = (struct xlsx_writer *)base;
    TV_TRY(tv_compressor_add(&writer->compressor, tail, strlen(tail), err));
    TV_TRY(tv_compressor_finish(&writer->compressor, err));
    TV_TRY(tv_xlsx_part_add(writer->part, &writer->compressor.ready, err));
    writer->part->n_bytes = writer->compressor.n_compressed;
    writer->part->crc = writer->compressor.crc;
    add_head(&writer->part->head, writer);
    return writer->own ? tv_xlsx_package_write(writer->own, writer->request->output, err) : TV_OK;
}

static void release(struct tv_writer *base)
{
    struct xlsx_writer *const writer = (struct xlsx_writer *)base;
    tv_compressor_reset(&writer->compressor);
    tv_bytes_release(&writer->numbered);
    tv_xlsx_package_free(writer->own);
}

/* Leaves it empty for General. */
static void add_format_code(struct tv_bytes *code, const struct tv_field *field)
{
    const struct tv_type *const type = &field->type;
    const unsigned n_zeros = field->spelling.kept ? field->spelling.min_decimals : type->scale;
    if (type->id == TV_DATE || type->id == TV_TIME) tv_bytes_add_text(code, "yyyy\\-mm\\-dd");
    if (type->id == TV_TIME)
        tv_bytes_printf(code, "\\ hh:mm:ss%.*s%s",
                        type->scale ? 1 + TV_MIN(type->scale, MILLISECOND_SCALE) : 0, ".000",
                        type->utc ? "\"Z\"" : "");
    /* With no zero after it, the point would follow a whole number too. */
    if (type->id != TV_INT && (type->id != TV_DEC || (n_zeros == 0 && type->scale > 0))) return;
    tv_bytes_add_text(code, type->scale ? "0." : "0");
    for (unsigned i = 0; i < TV_MIN(type->scale, MAX_SHOWN_DECIMALS); i++)
        tv_bytes_add_char(code, i < n_zeros ? '0' : '#');
}

static tv_status prepare_column(struct tv_xlsx_package *package, const struct tv_field *field, size_t index,
                                struct column *column, struct tv_bytes *header, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes code = {0};
    char letters[TV_XLSX_COLUMN_BYTES];
    unsigned style = 0;
    add_format_code(&code, field);
    size_t width = tv_type_is_number(&field->type) ? 0 : code.size;
    tv_bytes_add_char(&code, '\0');
    TV_NEED(!code.failed && (!code.data[0] || tv_xlsx_package_style(package, code.data, &style)), err);
    column->field = field;
    snprintf(column->start, sizeof column->start, "<c r=\"%s" SAME_ROW "\"",
             tv_xlsx_column_name((uint32_t)index + 1, letters));
    snprintf(column->style, sizeof column->style, " s=\"%u\"><v>", style);
    tv_bytes_add_text(header, column->start);
    _Static_assert(TV_XLSX_HEADER_STYLE == 1, "as it is spelled here");
    TV_TRY(add_text(header, column, " s=\"1\"", (struct tv_text){field->name, strlen(field->name)}, &width,
                    err));
    column->width = width;
    return TV_OK;
}

static tv_status prepare(struct xlsx_writer *writer, struct tv_error *err)
{
    const struct tv_write_request *const request = writer->request;
    struct tv_xlsx_package *package = request->options->workbook;
    if (!package) {
        const char *const name = tv_output_sheet(request->output);
        TV_NEED(package = writer->own = tv_xlsx_package_new(request->context), err);
        TV_TRY(tv_xlsx_package_add_sheet(package, name ? name : "Sheet1", err));
    }
    writer->part = tv_xlsx_package_last_sheet(package);
    TV_AUTO_BYTES struct tv_bytes header = {0};
    tv_bytes_add_text(&header, "<row r=\"" NEW_ROW "\">");
    for (size_t i = 0; i < request->schema->n_fields; i++)
        TV_TRY(prepare_column(package, &request->schema->fields[i], i, &writer->columns[i], &header, err));
    tv_bytes_add_text(&header, "</row>");
    return emit(&writer->writer, &header, err);
}

tv_status tv_xlsx_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                              struct tv_error *err)
{
    static const struct tv_writer_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .encode = encode, .emit = emit, .finish = finish, .release = release};
    if (request->schema->n_fields > TV_XLSX_MAX_COLUMNS)
        return tv_fail(err, TV_ERR_CAPACITY, "the table has more than the %u columns of a sheet",
                       TV_XLSX_MAX_COLUMNS);
    struct xlsx_writer *const writer = TV_NEW(request->arena, struct xlsx_writer);
    struct column *const columns = tv_arena_array(request->arena, request->schema->n_fields, sizeof *columns);
    TV_NEED(writer && columns, err);
    *writer = (struct xlsx_writer){.writer.class = &class,
                                   .request = request,
                                   .columns = columns,
                                   .compressor = {.context = request->context, .kind = TV_DEFLATE}};
    const tv_status status = prepare(writer, err);
    if (status == TV_OK)
        *out = &writer->writer;
    else
        release(&writer->writer);
    return status;
}
