/* Every scanner that this CPU can run, against libcsv, on generated text cut at any byte. */
#include "check.h"

#include "base/bytes.h"
#include "format/csv/rows.h"

#define N_ROUNDS 3000

static uint64_t seed = 2;

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

static void add_field(struct tv_bytes *out, size_t quoted_percent, size_t most_parts)
{
    static const char *const bare[] = {"a", "7", " ", "\xc3\xa9", "!", "\t"};
    static const char *const inside[] = {"b", ",", "\"\"", "\n", "\r\n", "\r", " ", "cdefgh"};
    const bool is_quoted = below(100) < quoted_percent;
    if (is_quoted) tv_bytes_add_char(out, '"');
    for (size_t n = below(most_parts); n > 0; n--)
        tv_bytes_add_text(out, is_quoted ? inside[below(TV_COUNT(inside))] : bare[below(TV_COUNT(bare))]);
    if (is_quoted) tv_bytes_add_char(out, '"');
}

static void make_text(struct tv_bytes *out, size_t n_columns)
{
    const size_t quoted_percent = (size_t[]){0, 1, 50, 100}[below(4)],
                 most_parts = (size_t[]){2, 6, 90}[below(3)];
    const char *const line_end = below(3) ? "\n" : "\r\n";
    for (size_t n_rows = 1 + below(below(40) ? 12 : 900); n_rows > 0; n_rows--) {
        for (size_t column = 0; column < n_columns; column++) {
            add_field(out, quoted_percent, most_parts);
            tv_bytes_add_text(out, column + 1 < n_columns ? "," : line_end);
        }
    }
    CHECK(!out->failed);
    if (out->size > 1 && below(3) == 0) out->data[below(out->size - 1)] = "\",\r\nx"[below(5)];
}

static struct tv_cells *take_cell(const struct tv_csv_rows *rows, size_t row, size_t column,
                                  struct tv_cells *cell)
{
    cell->count = 1;
    cell->first_place = 0;
    tv_csv_take_cells(rows, row, column, &(struct tv_strings){0}, cell);
    return cell;
}

static void check_same_rows(const struct tv_csv_rows *got, const struct tv_csv_rows *expected)
{
    CHECK(got->n_rows == expected->n_rows && got->n_bytes == expected->n_bytes &&
          got->n_lines == expected->n_lines);
    struct tv_cells ours, theirs;
    for (size_t row = 0; row < got->n_rows; row++) {
        for (size_t column = 0; column < got->n_columns; column++) {
            const struct tv_text a = tv_cells_text(take_cell(got, row, column, &ours), 0);
            const struct tv_text b = tv_cells_text(take_cell(expected, row, column, &theirs), 0);
            CHECK(a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0);
            CHECK(tv_cells_is_null(&ours, 0) == tv_cells_is_null(&theirs, 0));
            CHECK(tv_cells_place(&ours, 0) == tv_cells_place(&theirs, 0));
            CHECK(got->has_empties || !tv_cells_is_null(&ours, 0));
            CHECK(got->has_high_bytes || !memchr(a.bytes, 0xc3, a.size));
        }
    }
}

/* Says whether the scanner did the work itself. */
static bool check_scanner(const struct tv_csv_scanner *scanner, struct tv_csv_text text)
{
    TV_AUTO_FREE char *copy = tv_alloc(text.size, 1);
    CHECK(copy);
    text.bytes = memcpy(copy, text.bytes, text.size);
    struct tv_csv_rows got = {0}, expected = {0};
    struct tv_error err;
    const tv_status status = tv_csv_split_irregular(&text, &expected, &err);
    CHECK(tv_csv_split(&text, scanner, &got, &err) == status);
    if (status == TV_OK) check_same_rows(&got, &expected);
    const bool was_scanned = status == TV_OK && !got.is_rebuilt;
    tv_csv_rows_release(&got);
    tv_csv_rows_release(&expected);
    return was_scanned;
}

int main(void)
{
    struct tv_context context;
    struct tv_error err;
    CHECK(tv_context_init(&context, &err) == TV_OK);
    size_t n_checked = 0, n_scanned = 0;
    for (size_t round = 0; round < N_ROUNDS; round++) {
        const struct tv_csv_dialect dialect = {
            .separator = ',', .quote = '"', .n_columns = 1 + below(below(4) ? 4 : 40)};
        TV_AUTO_BYTES struct tv_bytes bytes = {0};
        make_text(&bytes, dialect.n_columns);
        const bool is_whole = below(2);
        const struct tv_csv_text text = {.dialect = &dialect,
                                         .name = "text",
                                         .max_rows = below(8) ? UINT64_MAX : below(9),
                                         .bytes = bytes.data,
                                         .size = is_whole ? bytes.size : below(bytes.size),
                                         .ends_input = is_whole};
        for (const struct tv_csv_scanner *scanner = tv_csv_scanners(context.settings.simd); scanner->name;
             scanner++, n_checked++)
            n_scanned += check_scanner(scanner, text);
    }
    CHECK(n_scanned > n_checked * 2 / 3);
    tv_context_release(&context);
    return 0;
}
