#include "format/csv/footer.h"

#include "format/text/profile.h"

enum line_kind {
    BLANK,
    COMMENT,
    BARE,        /* only separators */
    PADDED_NOTE, /* words in the first field, and then only separators, as a spreadsheet saves a note */
    SHORT,
    ROW,
    FULL_ROW, /* with several values, which may be a label and totals */
};

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* The line that ends at `end`, without its line end. */
static struct tv_text line_before(struct tv_text text, size_t end)
{
    end -= text.bytes[end - 1] == '\n';
    end -= end > 0 && text.bytes[end - 1] == '\r';
    size_t start = end;
    while (start > 0 && !is_line_end(text.bytes[start - 1]))
        start--;
    return (struct tv_text){text.bytes + start, end - start};
}

/* Sets *label to the first field that has words. */
static enum line_kind kind_of(const struct tv_csv_dialect *dialect, struct tv_text line,
                              struct tv_text *label)
{
    *label = (struct tv_text){0};
    const size_t comment_size = dialect->comment ? strlen(dialect->comment) : 0;
    if (comment_size > 0 && line.size >= comment_size &&
        memcmp(line.bytes, dialect->comment, comment_size) == 0)
        return COMMENT;
    size_t width = 0, n_filled = 0, start = 0;
    bool is_quoted = false;
    for (size_t i = 0; i <= line.size; i++) {
        if (dialect->escape && i + 1 < line.size && line.bytes[i] == dialect->escape) {
            i++;
            continue;
        }
        is_quoted ^= i < line.size && line.bytes[i] == dialect->quote;
        if (i < line.size && (is_quoted || line.bytes[i] != dialect->separator)) continue;
        const struct tv_text field = tv_text_trim((struct tv_text){line.bytes + start, i - start});
        const size_t n_quotes = field.size > 1 && field.bytes[0] == dialect->quote;
        if (!label->size &&
            tv_text_has_words((struct tv_text){field.bytes + n_quotes, field.size - 2 * n_quotes}))
            *label = field;
        n_filled += field.size > 0;
        width++;
        start = i + 1;
    }
    if (is_quoted) return ROW; /* the end of one that spans lines */
    if (n_filled == 0) return width > 1 ? BARE : BLANK;
    if (width < dialect->n_columns && !dialect->is_ragged) return label->size ? SHORT : ROW;
    if (n_filled > 1) return FULL_ROW;
    return label->bytes == line.bytes && memchr(label->bytes, ' ', label->size) ? PADDED_NOTE : ROW;
}

/* Quotes within a field, as in 3" nail, do not count. */
static bool has_open_quote(const struct tv_csv_dialect *dialect, struct tv_text line)
{
    bool is_open = false;
    for (size_t start = 0, end = 0; start < line.size; start = end + (end == start)) {
        if (dialect->escape && line.bytes[start] == dialect->escape) {
            end = start + 2;
            continue;
        }
        for (end = start; end < line.size && line.bytes[end] == dialect->quote;)
            end++;
        const bool is_at_edge = start == 0 || line.bytes[start - 1] == dialect->separator ||
                                end == line.size || line.bytes[end] == dialect->separator;
        is_open ^= is_at_edge && (end - start) % 2 == 1;
    }
    return is_open;
}

static struct tv_csv_footer count_rows(const struct tv_csv_dialect *dialect, uint64_t n_rows,
                                       struct tv_text text)
{
    size_t at = text.size;
    bool is_quoted = false;
    while (n_rows > 0 && at > 0) {
        const struct tv_text line = line_before(text, at);
        at = (size_t)(line.bytes - text.bytes);
        const enum line_kind kind = kind_of(dialect, line, &(struct tv_text){0});
        if (!is_quoted && (kind == COMMENT || (kind == BLANK && dialect->n_columns > 1))) continue;
        is_quoted ^= has_open_quote(dialect, line);
        n_rows -= !is_quoted;
    }
    return (struct tv_csv_footer){at, at, .may_be_longer = at == 0};
}

struct tv_csv_footer tv_csv_find_footer(const struct tv_csv_head *head, struct tv_count n_rows_given,
                                        struct tv_text text, bool is_all)
{
    const struct tv_csv_dialect *const dialect = &head->dialect;
    struct tv_csv_footer footer = {text.size, text.size, .may_be_longer = false};
    if (n_rows_given.given && n_rows_given.value > 0) footer = count_rows(dialect, n_rows_given.value, text);
    footer.may_be_longer &= !is_all;
    if (n_rows_given.given || dialect->n_columns < 2 || text.size == 0) return footer;

    const bool keeps_whole_rows = !is_line_end(text.bytes[text.size - 1]) && !head->has_returns;
    for (size_t end = text.size; end > 0;) {
        const struct tv_text line = line_before(text, end);
        const size_t start = (size_t)(line.bytes - text.bytes);
        struct tv_text label;
        const enum line_kind kind = kind_of(dialect, line, &label);
        const bool is_only_row = is_all && start == 0 && end == text.size;
        const bool is_last = end == footer.start_with_total;
        if (kind == FULL_ROW && is_last && !footer.total.size &&
            (footer.label = tv_csv_label_of(label, head->names))) {
            footer.total = (struct tv_text){line.bytes, end - start};
        } else if (kind >= ROW || ((kind == BARE || kind == PADDED_NOTE) && keeps_whole_rows) ||
                   (kind == BARE && is_only_row)) {
            return footer;
        }
        if (kind == BLANK || kind == BARE || kind == FULL_ROW || (kind == COMMENT && is_last)) {
            footer.start_with_total = start;
            if (!footer.total.size) footer.start = start;
        }
        end = start;
    }
    footer.may_be_longer = !is_all;
    return footer;
}

bool tv_csv_ends_like_footer(char separator, struct tv_text text, bool was)
{
    const struct tv_csv_dialect dialect = {.separator = separator, .quote = '"'};
    for (size_t end = text.size; end > 0;) {
        const struct tv_text line = line_before(text, end);
        const enum line_kind kind = kind_of(&dialect, line, &(struct tv_text){0});
        if (kind != PADDED_NOTE) return kind == BARE;
        end = (size_t)(line.bytes - text.bytes);
    }
    return was;
}
