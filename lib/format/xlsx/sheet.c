/* Expat reads any sheet. Rows in the plain form that programs write are skimmed here, several times as fast,
 * and any other row is left to it. */
#include "format/xlsx/sheet.h"

#include "format/csv/sheet.h"
#include "value/parse.h"

#include <stdio.h>

#define MAX_ERROR_BYTES 64
#define MAX_BLANK_BYTES ((uint64_t)256 << 10)

enum cell_type { NUMBER, SHARED, INLINE, FORMULA_TEXT, BOOL, ERROR, ISO_DATE, N_TYPES };
static const char *const type_names[N_TYPES] = {"n", "s", "inlineStr", "str", "b", "e", "d"};

struct cell {
    struct tv_xlsx_place place; /* its column is 0 if the cell does not say */
    enum cell_type type;
    int64_t style;
    bool has_formula;
    bool has_value;
    struct tv_text value; /* without escapes */
};

struct reader {
    struct tv_xml xml;
    const struct tv_xlsx_book *book;
    struct tv_xlsx_cells *cells;
    struct tv_xlsx_place place; /* of the latest cell */
    struct tv_bytes field;

    bool is_in_data;
    bool is_in_cell;
    bool is_phonetic;
    struct cell cell;
    struct tv_bytes text;

    struct cell *skimmed; /* of one row */
    size_t capacity;
};

static tv_status fail_cell(const struct reader *reader, const char *what, struct tv_text text,
                           struct tv_error *err)
{
    char letters[TV_XLSX_COLUMN_BYTES];
    return tv_fail(err, TV_ERR_BAD_INPUT, "cell %s%u %s: %s",
                   tv_xlsx_column_name(reader->place.column, letters), reader->place.row, what,
                   tv_quote(text.bytes, text.size).text);
}

static tv_status add_bytes(struct reader *reader, const char *bytes, size_t n_bytes, struct tv_error *err)
{
    char *to = NULL;
    TV_TRY(tv_xlsx_grid_begin_cell(&reader->cells->grid, reader->place, n_bytes, &to, err));
    tv_xlsx_grid_end_cell(&reader->cells->grid, mempcpy(to, bytes, n_bytes));
    return TV_OK;
}

/* Takes what tv_xlsx_add_field gave. */
static tv_status add_field(struct reader *reader, const char *field, size_t n_bytes, struct tv_error *err)
{
    if (field[0]) reader->cells->last_lookalikes[reader->place.column] = reader->place.row;
    return add_bytes(reader, field + 1, n_bytes - 1, err);
}

static tv_status add_text(struct reader *reader, struct tv_text text, struct tv_error *err)
{
    reader->field.size = 0;
    tv_xlsx_add_field(&reader->field, text);
    TV_NEED(!reader->field.failed, err);
    return add_field(reader, reader->field.data, reader->field.size, err);
}

static tv_status add_shared(struct reader *reader, struct tv_text number, struct tv_error *err)
{
    const struct tv_xlsx_book *const book = reader->book;
    const size_t *const ends = (const size_t *)book->ends.data;
    int64_t index = 0;
    if (!tv_parse_int(number.bytes, number.size, &index) || (uint64_t)index >= book->ends.size / sizeof *ends)
        return fail_cell(reader, "names a string that the workbook lacks", number, err);
    const size_t start = index > 0 ? ends[index - 1] : 0;
    return add_field(reader, book->strings.data + start, ends[index] - start, err);
}

/* #N/A is how a workbook says that a value is missing. */
static tv_status add_error(struct reader *reader, struct tv_text error, struct tv_error *err)
{
    bool is_null = tv_text_is(error, "#N/A");
    for (size_t i = 0; i < reader->cells->nulls.count; i++)
        is_null |= tv_text_is(error, reader->cells->nulls.at[i]);
    if (is_null) return add_bytes(reader, "", 0, err);
    char letters[TV_XLSX_COLUMN_BYTES], field[2 * MAX_ERROR_BYTES];
    size_t size = (size_t)snprintf(field, sizeof field, TV_CSV_ERROR_CELL "%s%u=",
                                   tv_xlsx_column_name(reader->place.column, letters), reader->place.row);
    for (size_t i = 0; i < TV_MIN(error.size, MAX_ERROR_BYTES); i++)
        if (error.bytes[i] > ' ' && !strchr(",\"", error.bytes[i])) field[size++] = error.bytes[i];
    return add_bytes(reader, field, size, err);
}

/* Our own writer gives each number the digits that it has, even as text. */
static tv_status add_exact(struct reader *reader, struct tv_text number, struct tv_error *err)
{
    const char mark = reader->cells->decimal_mark;
    reader->field.size = 0;
    tv_xlsx_add_field(&reader->field, number);
    TV_NEED(!reader->field.failed, err);
    char *const point = mark == '.' || reader->field.data[1] == '"'
                            ? NULL
                            : memchr(reader->field.data, '.', reader->field.size);
    if (point) {
        *point = mark;
        reader->field.data[0] = '"';
        tv_bytes_add_char(&reader->field, '"');
        TV_NEED(!reader->field.failed, err);
    }
    return add_bytes(reader, reader->field.data + !point, reader->field.size - !point, err);
}

static tv_status add_number(struct reader *reader, struct tv_text number, int64_t style, struct tv_error *err)
{
    const struct tv_xlsx_book *const book = reader->book;
    const struct tv_xlsx_format format =
        (uint64_t)style < book->formats.count ? book->formats.at[style] : (struct tv_xlsx_format){0};
    if (book->is_ours && format.kind == TV_XLSX_NUMBER) return add_exact(reader, number, err);
    const struct tv_xlsx_notation notation = {book->counts_from_1904, reader->cells->decimal_mark};
    const bool is_quoted = notation.decimal_mark == ',';
    char *to = NULL;
    TV_TRY(tv_xlsx_grid_begin_cell(&reader->cells->grid, reader->place, TV_XLSX_NUMBER_BYTES + 2, &to, err));
    *to = '"';
    if (!(to = tv_xlsx_print_number(to + is_quoted, number, format, notation)))
        return fail_cell(reader, "is stored as a number, but is none", number, err);
    *to = '"';
    tv_xlsx_grid_end_cell(&reader->cells->grid, to + is_quoted);
    return TV_OK;
}

/* A strict workbook stores these. Its dates come with a midnight. */
static tv_status add_iso_date(struct reader *reader, struct tv_text date, int64_t style, struct tv_error *err)
{
    const struct tv_xlsx_book *const book = reader->book;
    const bool shows_date =
        (uint64_t)style < book->formats.count && book->formats.at[style].kind == TV_XLSX_DATE;
    const size_t date_size = strlen("2000-01-01");
    bool is_midnight = date.size > date_size && date.bytes[date_size] == 'T';
    for (size_t i = date_size + 1; i < date.size; i++)
        is_midnight &= strchr("0:.Z", date.bytes[i]) != NULL;
    return add_text(reader, (struct tv_text){date.bytes, shows_date && is_midnight ? date_size : date.size},
                    err);
}

static tv_status add_value(struct reader *reader, const struct cell *cell, struct tv_error *err)
{
    const bool is_text = cell->type == INLINE || cell->type == FORMULA_TEXT;
    const struct tv_text value = is_text ? cell->value : tv_text_trim(cell->value);
    if (cell->has_formula && (!cell->has_value || (value.size == 0 && !is_text)))
        return add_error(reader, value, err);
    /* A formula has no other way to give a blank than "". */
    if (!cell->has_value || (value.size == 0 && cell->type != INLINE)) return TV_OK;
    switch (cell->type) {
    case NUMBER:
        return add_number(reader, value, cell->style, err);
    case SHARED:
        return add_shared(reader, value, err);
    case BOOL:
        return tv_text_is(value, "0") || tv_text_is(value, "false")
                   ? add_bytes(reader, "false", strlen("false"), err)
                   : add_bytes(reader, "true", strlen("true"), err);
    case ERROR:
        return add_error(reader, value, err);
    case ISO_DATE:
        return add_iso_date(reader, value, cell->style, err);
    default:
        return reader->book->is_ours && cell->style == TV_XLSX_LONG_NUMBER_STYLE
                   ? add_exact(reader, value, err)
                   : add_text(reader, value, err);
    }
}

static tv_status add_cell(struct reader *reader, const struct cell *cell, struct tv_error *err)
{
    const uint32_t column = cell->place.column ? cell->place.column : reader->place.column + 1;
    if (column > TV_XLSX_MAX_COLUMNS)
        return tv_fail(err, TV_ERR_CAPACITY, "row %u has more cells than a sheet can", reader->place.row);
    if (column <= reader->place.column || (cell->place.row && cell->place.row != reader->place.row))
        return tv_fail(err, TV_ERR_BAD_INPUT, "the cells of row %u are out of order", reader->place.row);
    reader->place.column = column;
    const struct tv_xlsx_area *const range = &reader->cells->grid.range;
    const bool is_wanted = column >= range->first.column && column <= range->last.column &&
                           reader->place.row >= range->first.row && reader->place.row <= range->last.row;
    return is_wanted ? add_value(reader, cell, err) : TV_OK;
}

/* A number of 0 stands for the next. */
static tv_status begin_row(struct reader *reader, uint32_t number, struct tv_error *err)
{
    if (number == 0) number = reader->place.row + 1;
    if (number > TV_XLSX_MAX_ROWS)
        return tv_fail(err, TV_ERR_CAPACITY, "there are more rows than a sheet can have");
    if (number <= reader->place.row) return tv_fail(err, TV_ERR_BAD_INPUT, "row %u is out of order", number);
    reader->place = (struct tv_xlsx_place){number, 0};
    reader->cells->last_row = number;
    return TV_OK;
}

static bool parse_type(struct tv_text name, enum cell_type *out)
{
    for (*out = 0; *out < N_TYPES; ++*out)
        if (tv_text_is(name, type_names[*out])) return true;
    return false;
}

/* By Expat */

static struct tv_text text_of(const char *text)
{
    return (struct tv_text){text, strlen(text)};
}

static tv_status fail_place(const char *text, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is no place in a sheet, which ends at XFD%u",
                   tv_quote_text(text).text, TV_XLSX_MAX_ROWS);
}

static tv_status start_cell(struct reader *reader, const char **attributes, struct tv_error *err)
{
    const char *const place = tv_xml_attribute(attributes, "r"), *const type =
                                                                     tv_xml_attribute(attributes, "t");
    const char *const style = tv_xml_attribute(attributes, "s");
    struct cell *const cell = &reader->cell;
    *cell = (struct cell){0};
    reader->text.size = 0;
    reader->is_in_cell = true;
    if (place && !tv_xlsx_parse_place(text_of(place), &cell->place)) return fail_place(place, err);
    if ((type && !parse_type(text_of(type), &cell->type)) ||
        (style && *style && !tv_parse_int(style, strlen(style), &cell->style)))
        return tv_fail(err, TV_ERR_BAD_INPUT, "a cell of row %u has an unknown type or style",
                       reader->place.row);
    return TV_OK;
}

static void start_in_cell(struct reader *reader, const char *name)
{
    struct cell *const cell = &reader->cell;
    reader->is_phonetic |= strcmp(name, "rPh") == 0;
    cell->has_formula |= strcmp(name, "f") == 0;
    /* A cell may have both, and then the later counts. */
    if (strcmp(name, "is") == 0) cell->type = INLINE;
    if (strcmp(name, "is") == 0 || strcmp(name, "v") == 0) {
        cell->has_value = true;
        reader->text.size = 0;
    }
    if (strcmp(name, "v") == 0 || (strcmp(name, "t") == 0 && !reader->is_phonetic))
        reader->xml.text = &reader->text;
}

static tv_status start(struct tv_xml *xml, const char *name, const char **attributes, struct tv_error *err)
{
    struct reader *const reader = (struct reader *)xml;
    if (xml->depth == 2) reader->is_in_data = strcmp(name, "sheetData") == 0;
    if (reader->is_in_cell) start_in_cell(reader, name);
    if (reader->is_in_data && xml->depth == 3) {
        const char *const number = tv_xml_attribute(attributes, "r");
        struct tv_xlsx_place place = {0};
        if (number && !tv_xlsx_parse_place(text_of(number), &place)) return fail_place(number, err);
        return begin_row(reader, place.row, err);
    }
    if (reader->is_in_data)
        return xml->depth == 4 && strcmp(name, "c") == 0 ? start_cell(reader, attributes, err) : TV_OK;

    const bool is_merge = strcmp(name, "mergeCell") == 0;
    const char *const text = tv_xml_attribute(attributes, "ref");
    struct tv_xlsx_area area;
    if (!text || (!is_merge && strcmp(name, "dimension") != 0)) return TV_OK;
    if (tv_xlsx_parse_area(text, &area))
        TV_NEED(!is_merge || !strchr(text, ':') || tv_xlsx_grid_merge(&reader->cells->grid, area), err);
    else if (strlen(text) >= strlen("A1:A1048577") || is_merge) /* Writers give an empty sheet odd ones. */
        return fail_place(text, err);
    return TV_OK;
}

static tv_status end(struct tv_xml *xml, const char *name, struct tv_error *err)
{
    struct reader *const reader = (struct reader *)xml;
    xml->text = NULL;
    reader->is_phonetic &= strcmp(name, "rPh") != 0;
    if (xml->depth == 2) reader->is_in_data = false;
    if (xml->depth == 3 && reader->is_in_data) return tv_xlsx_grid_end_row(&reader->cells->grid, err);
    if (xml->depth != 4 || !reader->is_in_cell) return TV_OK;
    reader->is_in_cell = false;
    TV_NEED(tv_bytes_reserve(&reader->text, 0), err);
    reader->cell.value =
        (struct tv_text){reader->text.data, tv_xml_unescape(reader->text.data, reader->text.size)};
    return add_cell(reader, &reader->cell, err);
}

/* Skimming. Each of these moves *at past what it names, or says false. */

#define TAKE(at, literal) (memcmp(*(at), literal, sizeof(literal) - 1) == 0 && (*(at) += sizeof(literal) - 1))

/* Text that needs no decoding. */
TV_INLINE struct tv_text take_plain(const char **at, char end)
{
    const char *const start = *at;
    const char *to = start;
    while ((uint8_t)*to >= ' ' && *to != end && *to != '<' && *to != '&' && (*to != '_' || to[1] != 'x'))
        to++;
    *at = to;
    return (struct tv_text){start, (size_t)(to - start)};
}

TV_INLINE bool take_attribute(const char **at, struct tv_text *name, struct tv_text *value)
{
    const char *to = *at;
    if (!TAKE(&to, " ")) return false;
    *name = take_plain(&to, '=');
    if (!TAKE(&to, "=\"") || memchr(name->bytes, '>', name->size) || memchr(name->bytes, ' ', name->size))
        return false;
    *value = take_plain(&to, '"');
    return TAKE(&to, "\"") && (*at = to);
}

static bool take_formula(const char **at)
{
    for (struct tv_text name, value; take_attribute(at, &name, &value);)
        continue;
    if (TAKE(at, "/>")) return true;
    if (!TAKE(at, ">")) return false;
    *at = strchrnul(*at, '<');
    return TAKE(at, "</f>");
}

static bool take_cell(const char **at, struct cell *cell)
{
    *cell = (struct cell){0};
    if (TAKE(at, " r=\"") && !(tv_xlsx_parse_place(take_plain(at, '"'), &cell->place) && TAKE(at, "\"")))
        return false;
    for (;;) {
        const bool is_style = TAKE(at, " s=\"");
        if (!is_style && !TAKE(at, " t=\"")) break;
        const struct tv_text value = take_plain(at, '"');
        if (!(is_style ? tv_parse_int(value.bytes, value.size, &cell->style)
                       : parse_type(value, &cell->type)) ||
            !TAKE(at, "\""))
            return false;
    }
    if (TAKE(at, "/>") || TAKE(at, " />")) return true;
    if (!TAKE(at, ">") || ((cell->has_formula = TAKE(at, "<f")) && !take_formula(at))) return false;
    const bool is_inline =
        cell->type == INLINE && (TAKE(at, "<is><t>") || TAKE(at, "<is><t xml:space=\"preserve\">"));
    cell->has_value = is_inline || TAKE(at, "<v>");
    if (cell->has_value) cell->value = take_plain(at, '<');
    return !cell->has_value ? TAKE(at, "</c>") : is_inline ? TAKE(at, "</t></is></c>") : TAKE(at, "</v></c>");
}

static tv_status skim_row(struct reader *reader, const char **start, bool *is_taken, struct tv_error *err)
{
    const char *at = *start;
    struct tv_xlsx_place place = {0};
    size_t n_cells = 0;
    *is_taken = false;
    if (!TAKE(&at, "<row")) return TV_OK;
    for (struct tv_text name, value; take_attribute(&at, &name, &value);)
        if (tv_text_is(name, "r") && !tv_xlsx_parse_place(value, &place)) return TV_OK;
    const bool is_empty = TAKE(&at, "/>");
    if (!is_empty && !TAKE(&at, ">")) return TV_OK;
    for (; !is_empty && !TAKE(&at, "</row>"); n_cells++) {
        if (n_cells == reader->capacity)
            TV_NEED(tv_reserve(&reader->skimmed, &reader->capacity, n_cells + 1, sizeof *reader->skimmed),
                    err);
        if (n_cells == TV_XLSX_MAX_COLUMNS || !TAKE(&at, "<c") || !take_cell(&at, &reader->skimmed[n_cells]))
            return TV_OK;
    }
    *start = at;
    *is_taken = true;
    TV_TRY(begin_row(reader, place.row, err));
    for (size_t i = 0; i < n_cells; i++)
        TV_TRY(add_cell(reader, &reader->skimmed[i], err));
    return tv_xlsx_grid_end_row(&reader->cells->grid, err);
}

static tv_status skim(struct tv_xml *xml, const char *bytes, size_t *n_taken, struct tv_error *err)
{
    struct reader *const reader = (struct reader *)xml;
    const char *at = bytes;
    for (bool is_taken = reader->is_in_data && xml->depth == 2; is_taken;)
        TV_TRY(skim_row(reader, &at, &is_taken, err));
    *n_taken = (size_t)(at - bytes);
    return TV_OK;
}

tv_status tv_xlsx_read_sheet(const struct tv_xlsx_book *book, const struct tv_xlsx_sheet *sheet,
                             struct tv_xlsx_cells *cells, struct tv_error *err)
{
    struct reader reader = {{start, end, skim, .unit = "row"}, book, .cells = cells};
    const tv_status status = tv_xml_parse(book->context, book->input, sheet->part, &reader.xml, err);
    tv_bytes_release(&reader.field);
    tv_bytes_release(&reader.text);
    tv_free(reader.skimmed);
    return status;
}

struct probe {
    struct tv_xml xml;
    bool has_value;
};

static tv_status probe_element(struct tv_xml *xml, const char *name, const char **attributes,
                               struct tv_error *err)
{
    (void)attributes, (void)err;
    ((struct probe *)xml)->has_value |=
        strcmp(name, "v") == 0 || strcmp(name, "is") == 0 || strcmp(name, "f") == 0;
    return TV_OK;
}

tv_status tv_xlsx_sheet_is_blank(const struct tv_xlsx_book *book, const struct tv_xlsx_sheet *sheet,
                                 bool *out, struct tv_error *err)
{
    struct probe probe = {.xml.start = probe_element, .has_value = sheet->part->n_bytes > MAX_BLANK_BYTES};
    if (!probe.has_value) TV_TRY(tv_xml_parse(book->context, book->input, sheet->part, &probe.xml, err));
    *out = !probe.has_value;
    return TV_OK;
}
