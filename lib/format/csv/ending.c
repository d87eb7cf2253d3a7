#include "format/csv/ending.h"

#include "format/csv/totals.h"

#define FIRST_TAIL_BYTES ((size_t)4096)

static struct tv_quoted first_line_of(struct tv_text text)
{
    size_t size = 0;
    while (size < text.size && text.bytes[size] != '\r' && text.bytes[size] != '\n')
        size++;
    return tv_quote(text.bytes, size);
}

static void note_skipped(const struct tv_csv_file *file, struct tv_text skipped, struct tv_text total)
{
    const char *const name = tv_input_name(file->input);
    const char not_content[] = {'\r', '\n', ' ', '\t', file->head.dialect.separator};
    const char *const end = skipped.bytes + skipped.size;
    const char *at = total.size ? total.bytes + total.size : skipped.bytes;
    const bool has_bare_rows = memchr(at, file->head.dialect.separator, (size_t)(end - at));
    while (at < end && memchr(not_content, *at, sizeof not_content))
        at++;
    if (total.size)
        tv_note(file->context, "%s ends with the totals %s, which are skipped; --skip-footer 0 keeps them",
                name, first_line_of(total).text);
    if (at < end && !(file->options->comment && *at == file->options->comment[0]))
        tv_note(file->context, "%s: the lines from %s on lie below the table, and are skipped", name,
                first_line_of((struct tv_text){at, (size_t)(end - at)}).text);
    else if (at == end && has_bare_rows)
        tv_note(file->context,
                "%s ends with rows of bare separators, which are skipped; --skip-footer 0 keeps them", name);
}

static tv_status fail_doubtful(const struct tv_csv_file *file, struct tv_text total, const char *which,
                               struct tv_error *err)
{
    tv_fail(err, TV_ERR_BAD_INPUT, "%s ends with %s, which may be %s", tv_input_name(file->input),
            first_line_of(total).text, which);
    return tv_hint(err, "--skip-footer 1 skips that row, and --skip-footer 0 keeps it");
}

/* A sheet's totals are formulas, so one without a value shows neither that the row is totals nor that it is
 * not. */
static tv_status check_total(const struct tv_csv_file *file, struct tv_csv_footer footer,
                             enum tv_total_verdict *verdict, struct tv_error *err)
{
    const struct tv_text row = footer.total;
    if (!file->sheet || !memchr(row.bytes, TV_CSV_ERROR_CELL[0], row.size))
        return tv_csv_check_total(file, &footer, verdict, err);
    TV_AUTO_FREE char *values = tv_alloc(row.size, 1);
    TV_NEED(values, err);
    footer.total = (struct tv_text){values, 0};
    for (size_t i = 0; i < row.size; i++) {
        if (row.bytes[i] == TV_CSV_ERROR_CELL[0]) i += strcspn(row.bytes + i, ",\n");
        values[footer.total.size++] = row.bytes[i];
    }
    TV_TRY(tv_csv_check_total(file, &footer, verdict, err));
    if (*verdict == TV_NO_TOTAL && footer.label == TV_CLEAR_LABEL) *verdict = TV_MAY_BE_TOTAL;
    return TV_OK;
}

/* `text` is the input's last bytes, from `offset` on. */
static tv_status settle_end(struct tv_csv_file *file, uint64_t offset, struct tv_text text,
                            struct tv_csv_footer footer, struct tv_error *err)
{
    enum tv_total_verdict verdict = TV_NO_TOTAL;
    file->end = offset + footer.start_with_total;
    if (footer.total.size) TV_TRY(check_total(file, footer, &verdict, err));
    if (verdict == TV_MAY_BE_TOTAL) return fail_doubtful(file, footer.total, "a row or the totals", err);
    const size_t start = verdict == TV_IS_TOTAL ? footer.start_with_total : footer.start;
    file->table_end = file->end = offset + start;
    if (file->options->skip_footer.given) return TV_OK;
    note_skipped(file, (struct tv_text){text.bytes + start, text.size - start},
                 verdict == TV_IS_TOTAL ? footer.total : (struct tv_text){0});
    return TV_OK;
}

tv_status tv_csv_find_end(struct tv_csv_file *file, struct tv_error *err)
{
    if (file->table_end != TV_CSV_NO_END) return TV_OK;
    const uint64_t size = tv_input_size(file->input), n_row_bytes = size - file->head.data_offset;
    for (size_t n_wanted = FIRST_TAIL_BYTES;; n_wanted *= 4) {
        const size_t n_bytes = TV_MIN(n_row_bytes, n_wanted);
        const bool is_all = n_bytes == n_row_bytes;
        TV_AUTO_FREE char *tail = tv_alloc(n_bytes, 1);
        TV_NEED(tail, err);
        TV_TRY(tv_input_read_at(file->input, size - n_bytes, tail, n_bytes, err));
        const size_t n_cut = is_all ? 0 : tv_csv_line_size(tail, n_bytes);
        const struct tv_text text = {tail + n_cut, n_bytes - n_cut};
        const struct tv_csv_footer footer =
            tv_csv_find_footer(&file->head, file->options->skip_footer, text, is_all);
        const bool has_line = is_all || (n_cut > 0 && text.size > 0);
        if ((has_line && !footer.may_be_longer) || n_wanted > TV_CSV_MAX_ROW_BYTES)
            return settle_end(file, size - text.size, text, footer, err);
    }
}

tv_status tv_csv_hold_back_footer(struct tv_csv_file *file, uint64_t offset, bool has_ended,
                                  bool has_kept_all, struct tv_text *text, struct tv_error *err)
{
    while (!has_ended && text->size > 0 && text->bytes[text->size - 1] != '\n' &&
           text->bytes[text->size - 1] != '\r')
        text->size--;
    const bool is_all = has_ended && offset == file->head.data_offset;
    struct tv_csv_footer footer = tv_csv_find_footer(&file->head, file->options->skip_footer, *text, is_all);
    if (!has_ended) {
        text->size = footer.start_with_total;
        return TV_OK;
    }
    if (footer.label == TV_CLEAR_LABEL && !has_kept_all)
        return fail_doubtful(file, footer.total, "totals of rows that have already gone on", err);
    if (!has_kept_all) footer.total.size = 0;
    TV_TRY(settle_end(file, offset, *text, footer, err));
    text->size = file->end - offset;
    return TV_OK;
}
