#include "format/csv/na.h"

/* So many of a column's values show what kind it is. */
#define N_TELLING_VALUES 1024

struct column {
    size_t n_values;
    bool has_word;
    bool has_unquoted;
    bool has_needless_quotes;
    bool has_other_than_codes; /* of capital letters */
    bool has_bare_na;
};

struct search {
    const struct tv_csv_file *file;
    const bool *asked;
    struct column *columns;
};

static bool is_code(struct tv_text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.bytes[i] < 'A' || text.bytes[i] > 'Z') return false;
    return true;
}

static void add_cells(struct column *column, const struct tv_cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        if (tv_cells_is_bare_na(cells, i)) {
            column->has_bare_na = true;
        } else if (column->n_values < N_TELLING_VALUES && !tv_cells_is_null(cells, i)) {
            const struct tv_text text = tv_cells_text(cells, i);
            const bool is_quoted = text.bytes[text.size] == '"';
            column->n_values++;
            column->has_word = column->has_word || tv_text_likeness(text) == TV_LIKE_TEXT;
            column->has_unquoted |= !is_quoted;
            column->has_needless_quotes |=
                is_quoted && tv_csv_is_quoted_without_need((struct tv_text){text.bytes - 1, text.size + 2});
            column->has_other_than_codes |= !is_code(text);
        }
    }
}

static bool is_known(const struct column *column)
{
    return column->n_values == N_TELLING_VALUES;
}

static bool is_typed_with_na(const struct column *column)
{
    return column->has_other_than_codes && !column->has_word && column->has_bare_na;
}

static bool is_all_quoted(const struct search *search, const struct column *column)
{
    return !column->has_unquoted && (column->has_needless_quotes || search->file->head.quotes_without_need);
}

static bool add_rows(void *state, const struct tv_csv_rows *rows)
{
    const struct search *const search = state;
    const bool may_have_na = tv_csv_may_have_na(rows);
    struct tv_cells cells = {0};
    bool has_evidence = false, needs_evidence = false, are_known = true;
    for (size_t i = 0; i < rows->n_columns; i++) {
        struct column *const column = &search->columns[i];
        for (size_t first = 0; first < rows->n_rows; first += TV_MAX_CELLS) {
            if (is_known(column) && (column->has_word || column->has_bare_na || !may_have_na)) break;
            cells.count = TV_MIN(rows->n_rows - first, TV_MAX_CELLS);
            tv_csv_take_cells(rows, first, i, &(struct tv_strings){0}, &cells);
            add_cells(column, &cells);
        }
        has_evidence |= is_known(column) && is_typed_with_na(column);
        are_known &= !search->asked[i] || is_known(column);
        needs_evidence |= search->asked[i] && column->has_other_than_codes && !is_all_quoted(search, column);
    }
    return !are_known || (needs_evidence && !has_evidence);
}

tv_status tv_csv_find_null_na(const struct tv_csv_file *file, uint64_t max_rows, bool *columns,
                              struct tv_error *err)
{
    const size_t n_columns = file->head.dialect.n_columns;
    TV_AUTO_FREE struct column *seen = tv_alloc_zeroed(n_columns, sizeof *seen);
    TV_NEED(seen, err);
    struct search search = {file, columns, seen};
    TV_TRY(tv_csv_visit_rows(file, file->table_end, max_rows, add_rows, &search, err));
    bool has_evidence = false;
    for (size_t i = 0; i < n_columns; i++)
        has_evidence |= is_typed_with_na(&seen[i]);
    for (size_t i = 0; i < n_columns; i++)
        columns[i] &= is_all_quoted(&search, &seen[i]) ||
                      (has_evidence && (seen[i].has_other_than_codes || seen[i].n_values == 0));
    return TV_OK;
}
