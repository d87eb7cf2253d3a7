/* Chooses a sheet, and hands its cells to the reader of CSV. */
#include "base/member.h"
#include "base/memory_manager.h"
#include "base/suggest.h"
#include "format/csv/separator.h"
#include "format/csv/sheet.h"
#include "format/openers.h"
#include "format/xlsx/sheet.h"
#include "value/parse.h"

#include <strings.h>

#define SPOOL_BYTES ((size_t)4 << 20)
#define MAX_NAMED_SHEETS 12
/* A sheet's text may have so many bytes, and so many more for each byte of the file. */
#define HARMLESS_TEXT_BYTES ((uint64_t)64 << 20)
#define TEXT_BYTES_PER_BYTE 200

/* All but one, which may be NULL. */
static const char *list_sheets(const struct tv_xlsx_book *book, const struct tv_xlsx_sheet *except)
{
    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (size_t i = 0; i < TV_MIN(book->sheets.count, MAX_NAMED_SHEETS); i++)
        if (&book->sheets.at[i] != except)
            tv_bytes_printf(&names, "%s%s", names.size ? ", " : "",
                            tv_quote_text(book->sheets.at[i].name).text);
    if (book->sheets.count > MAX_NAMED_SHEETS)
        tv_bytes_printf(&names, " and more, %zu in all", book->sheets.count);
    return tv_bytes_keep(&names, book->arena);
}

/* By name, as Excel matches it, or else by number. */
static tv_status find_sheet(const struct tv_xlsx_book *book, const char *name,
                            const struct tv_xlsx_sheet **out, struct tv_error *err)
{
    struct tv_suggestion suggestion = {.typed = name};
    int64_t number = 0;
    *out = NULL;
    if (tv_parse_int(name, strlen(name), &number) && number > 0 && (uint64_t)number <= book->sheets.count)
        *out = &book->sheets.at[number - 1];
    for (const struct tv_xlsx_sheet *sheet = book->sheets.at; sheet < book->sheets.at + book->sheets.count;
         sheet++) {
        if (strcasecmp(sheet->name, name) == 0) *out = sheet;
        if (strcmp(sheet->name, name) == 0) break;
        tv_suggestion_offer(&suggestion, sheet->name);
    }
    if (*out) return TV_OK;
    const char *const names = list_sheets(book, NULL);
    TV_NEED(names, err);
    tv_fail(err, TV_ERR_USAGE, "%s has no sheet %s", tv_input_name(book->input), tv_quote_text(name).text);
    if (suggestion.best) tv_hint(err, "did you mean %s?", tv_quote_text(suggestion.best).text);
    if (!suggestion.best) tv_hint(err, "the sheets are %s", names);
    return TV_ERR_USAGE;
}

static tv_status choose_sheet(struct tv_context *context, const struct tv_xlsx_book *book,
                              const char *in_path, const char *in_option, const struct tv_xlsx_sheet **out,
                              struct tv_error *err)
{
    if (in_path && in_option)
        return tv_fail(err, TV_ERR_USAGE, "name the sheet of %s after a # or with --sheet, not both",
                       tv_input_name(book->input));
    if (in_path || in_option) return find_sheet(book, in_path ? in_path : in_option, out, err);
    *out = book->sheets.at;
    for (size_t i = book->sheets.count; i-- > 0;)
        if (!book->sheets.at[i].is_hidden) *out = &book->sheets.at[i];
    const char *const others = list_sheets(book, *out);
    TV_NEED(others, err);
    if (book->sheets.count > 1)
        tv_note(context, "%s: the sheet %s is read; --sheet or FILE#SHEET reads %s",
                tv_input_name(book->input), tv_quote_text((*out)->name).text, others);
    return TV_OK;
}

static tv_status parse_range(const char *text, struct tv_xlsx_area *out, struct tv_error *err)
{
    if (tv_xlsx_parse_area(text ? text : "A1", out)) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "--range %s is no range of cells", tv_quote_text(text).text);
    return tv_hint(err, "write it as B3:F20, B3:F, B:F, 3:20 or, for all from one cell on, B3");
}

static void release_cells(struct tv_xlsx_cells **cells)
{
    if (*cells) tv_xlsx_grid_release(&(*cells)->grid);
    tv_free(*cells);
}

static void close_input(void *input)
{
    tv_input_close(input);
}

/* Holds the cells as text, which goes with the arena. */
static tv_status hold_text(struct tv_context *context, struct tv_arena *arena, const char *name,
                           struct tv_xlsx_grid *grid, struct tv_xlsx_area area, struct tv_input **out,
                           struct tv_error *err)
{
    struct tv_producer *const text = tv_xlsx_grid_text(grid, area);
    TV_NEED(text, err);
    TV_TRY(tv_input_from_producer(context, name, text, NULL, out, err));
    TV_NEED(tv_arena_defer(arena, close_input, *out), err);
    const tv_status status = tv_input_hold(*out, err);
    return status == TV_ERR_CAPACITY ? tv_error_prefix(err, "%s: ", name) : status;
}

/* A title that stands beside the table's columns, alone in its row, adds no empty ones. */
static void leave_out_title(struct tv_context *context, const char *name, const struct tv_xlsx_grid *grid,
                            struct tv_xlsx_area *area)
{
    const struct tv_xlsx_area *const table = &grid->table;
    if (table->last.row <= table->first.row ||
        (table->first.column == area->first.column && table->last.column == area->last.column))
        return;
    tv_note(context, "%s: the title above row %u lies beside the table, and is skipped", name,
            table->first.row);
    area->first.column = table->first.column;
    area->last.column = table->last.column;
}

/* What the cells settle. Our own sheets have neither title nor footer. */
static void settle_options(struct tv_read_options *options, bool is_ours, char decimal_mark)
{
    options->separator = ",";
    options->quote = options->escape = options->comment = NULL;
    options->decimal_mark = decimal_mark == ',' ? "," : ".";
    options->skip.given |= is_ours || options->range;
    options->skip_footer.given |= is_ours;
}

tv_status tv_xlsx_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                              const struct tv_read_options *options, struct tv_reader **out,
                              struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    TV_AUTO_BOOK struct tv_xlsx_book book = {0};
    __attribute__((cleanup(release_cells))) struct tv_xlsx_cells *cells = tv_alloc_zeroed(1, sizeof *cells);
    const size_t spool_bytes = TV_MIN(SPOOL_BYTES, tv_memory_grant(context, TV_MEMORY_CACHE));
    TV_NEED(cells && (cells->grid.spool = tv_spool_new(context, spool_bytes)), err);
    const char *const path = tv_input_name(input);
    const struct tv_xlsx_sheet *sheet = NULL;
    TV_TRY(parse_range(options->range, &cells->grid.range, err));
    TV_TRY(tv_xlsx_book_open(&book, context, &scratch, input, err));
    TV_TRY(choose_sheet(context, &book, tv_path_is_zip(path) ? NULL : tv_path_member(path), options->sheet,
                        &sheet, err));
    TV_TRY(tv_xlsx_book_load(&book, err));
    cells->grid.max_bytes = HARMLESS_TEXT_BYTES + TEXT_BYTES_PER_BYTE * tv_input_size(input);
    cells->decimal_mark = '.';
    TV_TRY(tv_decimal_mark_parse(options->decimal_mark, &cells->decimal_mark, err));
    cells->nulls = options->nulls;
    TV_TRY(tv_xlsx_read_sheet(&book, sheet, cells, err));
    if (cells->grid.used.last.row == 0) {
        tv_fail(err, TV_ERR_BAD_INPUT, "%s: the sheet %s has no cells%s", path,
                tv_quote_text(sheet->name).text, options->range ? " in that --range" : "");
        return book.sheets.count > 1 ? tv_hint(err, "--sheet reads another") : err->status;
    }

    struct tv_xlsx_area area;
    if (tv_xlsx_grid_extent(&cells->grid, book.is_ours ? cells->last_row : 0, &area, err) != TV_OK)
        return tv_error_prefix(err, "%s: ", path);
    if (!options->skip.given && !options->range && !options->no_header && !book.is_ours)
        leave_out_title(context, path, &cells->grid, &area);
    area.first.row = cells->grid.range.first.row;
    const size_t n_columns = area.last.column - area.first.column + 1;
    uint32_t *const lines =
        tv_arena_copy(arena, cells->last_lookalikes + area.first.column, n_columns, sizeof *lines);
    struct tv_csv_sheet *const facts = tv_arena_copy(arena, &(struct tv_csv_sheet){lines}, 1, sizeof *facts);
    struct tv_read_options *const settled = tv_arena_copy(arena, options, 1, sizeof *settled);
    TV_NEED(lines && facts && settled, err);
    for (size_t i = 0; i < n_columns; i++)
        lines[i] -= TV_MIN(lines[i], area.first.row - 1);
    settle_options(settled, book.is_ours, cells->decimal_mark);
    struct tv_input *text = NULL;
    TV_TRY(hold_text(context, arena, path, &cells->grid, area, &text, err));
    return tv_csv_open_sheet(context, arena, text, settled, facts, out, err);
}
