/* --sep space below a header. Words are the fields of ps, whose long values push the others aside. Places are
 * those of docker, whose names and values hold spaces and may be empty. The first rows show which it is. */
#include "base/memory.h"
#include "format/lines/places.h"
#include "format/lines/words.h"

/* So many spaces within a value mean that it is two. */
#define WIDE_GAP "   "

struct extent {
    size_t start;
    size_t end;
};

struct aligned {
    struct tv_line_layout layout;
    enum tv_measure measure;
    size_t width;           /* of the header */
    struct extent *labels;  /* the places of each name */
    struct extent *gutters; /* those after each name but the last that no first row fills; or NULL */
    bool goes_by_place;
};

/* A value may have grown into the gutter from either side. A lone space in a wide one may be a value's own.
 */
static bool find_border(const struct tv_placed_line *line, struct extent gutter, size_t *border)
{
    for (size_t place = gutter.end; place-- > gutter.start;) {
        if (tv_place_is_filled(line, place)) continue;
        *border = place;
        return gutter.end - gutter.start == 1 || !tv_place_is_filled(line, place - 1) ||
               !tv_place_is_filled(line, place + 1);
    }
    return false;
}

/* False if a value crosses a gutter. */
static bool cut_by_place(const struct aligned *table, const struct tv_placed_line *line,
                         struct tv_text *fields)
{
    const size_t last = table->layout.n_columns - 1;
    size_t start = 0;
    for (size_t i = 0, border = 0; i < last; i++) {
        if (!find_border(line, table->gutters[i], &border)) return false;
        const size_t end = tv_place_offset(line, border);
        fields[i] = tv_text_trim((struct tv_text){line->text.bytes + start, end - start});
        start = end;
    }
    fields[last] = tv_text_trim((struct tv_text){line->text.bytes + start, line->text.size - start});
    return !memchr(line->text.bytes, '\t', start);
}

/* A program that leaves the last value empty still pads the one before it. */
static bool reaches_last_column(const struct aligned *table, const struct tv_placed_line *line)
{
    return line->width >= table->gutters[table->layout.n_columns - 2].end;
}

static bool are_all_filled(const struct tv_text *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].size == 0) return false;
    return true;
}

static tv_status cut_line(const struct tv_line_layout *layout, struct tv_text line, struct tv_line_cut *cut,
                          struct tv_error *err)
{
    const struct aligned *const table = (const struct aligned *)layout;
    const size_t count = layout->n_columns;
    TV_NEED(cut->state || (cut->state = tv_arena_array(&cut->arena, table->width + 1, sizeof(uint32_t))),
            err);
    const struct tv_placed_line placed =
        tv_line_place(line, cut->is_ascii ? TV_IN_BYTES : table->measure, table->width, cut->state);
    if (table->goes_by_place) {
        if (cut_by_place(table, &placed, cut->fields) &&
            (layout->is_ragged || reaches_last_column(table, &placed)))
            return TV_OK;
        tv_fail(err, TV_ERR_BAD_INPUT, "%s does not line up with the header",
                tv_quote(line.bytes, line.size).text);
        return tv_hint(err,
                       "--ragged fills short rows, and --header --names A,B,C splits at every run of spaces");
    }
    if (tv_words_cut(line, count, cut->fields) < count)
        return layout->is_ragged ? TV_OK : tv_words_fail_short(line, count, err);
    /* Long values push words to the right. One that stands too far left follows a value with a space. */
    const size_t last_start = (size_t)(cut->fields[count - 1].bytes - line.bytes);
    if (last_start < tv_place_offset(&placed, table->gutters[count - 2].start) &&
        !(cut_by_place(table, &placed, cut->fields) && are_all_filled(cut->fields, count)))
        tv_words_cut(line, count, cut->fields);
    return TV_OK;
}

/* A look at the header and the first rows under one measure. */
struct survey {
    struct aligned *table;
    struct tv_text header;
    struct tv_lines rows;
    struct tv_text *names;
    size_t n_words;
    bool ends_in_phrase; /* the last two words are one name */
    bool must_be_flush;

    uint32_t *offsets;
    bool *is_used; /* for each place */
    struct votes {
        size_t n_spanning; /* rows with a value that starts with the word before and runs on below this one */
        size_t n_own;      /* rows with a value that starts elsewhere below either */
    } * votes;
    struct tv_text *by_place, *by_words;
};

static struct tv_placed_line place(const struct survey *survey, struct tv_text line)
{
    return tv_line_place(line, survey->table->measure, survey->table->width, survey->offsets);
}

static bool starts_word(const struct tv_placed_line *line, size_t at)
{
    return tv_place_is_filled(line, at) && (at == 0 || !tv_place_is_filled(line, at - 1));
}

static bool has_filled(const struct tv_placed_line *line, struct extent extent)
{
    for (size_t at = extent.start; at < extent.end; at++)
        if (tv_place_is_filled(line, at)) return true;
    return false;
}

/* Takes each word of the header for a name. False if they cannot be told apart under this measure. */
static bool find_labels(struct survey *survey)
{
    struct aligned *const table = survey->table;
    table->width = 2 * survey->header.size;
    const struct tv_placed_line header = place(survey, survey->header);
    table->width = header.width + 1;
    size_t count = 0;
    for (size_t at = 0; at < header.width; at++) {
        if (starts_word(&header, at)) table->labels[count++].start = at;
        if (tv_place_is_filled(&header, at)) table->labels[count - 1].end = at + 1;
    }
    table->layout.n_columns = tv_words_cut(survey->header, survey->n_words, survey->names);
    return count == survey->n_words;
}

static void count_votes(struct survey *survey)
{
    const struct aligned *const table = survey->table;
    memset(survey->is_used, 0, table->width);
    memset(survey->votes, 0, survey->n_words * sizeof *survey->votes);
    for (size_t row = 0; row < survey->rows.count; row++) {
        const struct tv_placed_line line = place(survey, survey->rows.at[row]);
        for (size_t at = 0; at < line.width; at++)
            survey->is_used[at] |= tv_place_is_filled(&line, at);
        for (size_t i = 1; i < survey->n_words; i++) {
            const struct extent before = table->labels[i - 1], own = table->labels[i];
            const bool is_led = starts_word(&line, before.start);
            if (is_led && tv_place_is_filled(&line, before.end))
                survey->votes[i].n_spanning++;
            else if (has_filled(&line, own))
                survey->votes[i].n_own++;
        }
    }
}

static size_t count_short_rows(struct tv_lines rows, size_t n_words)
{
    size_t count = 0;
    for (size_t row = 0; row < rows.count; row++)
        count += tv_words_count(rows.at[row]) < n_words;
    return count;
}

static bool is_close(const struct aligned *table, size_t word)
{
    return table->labels[word].start == table->labels[word - 1].end + 1;
}

static bool seems_joined(const struct votes *votes)
{
    return votes->n_spanning > 0 || votes->n_own == 0;
}

/* Joins words such as CONTAINER ID. An overlong value of ps spans two names too, so that needs a further
 * sign: rows with too few words, or a table in which no lone space parts columns and all values are flush
 * left. */
static void join_names(struct survey *survey)
{
    struct aligned *const table = survey->table;
    bool all_seem_joined = true;
    for (size_t i = 1; i < survey->n_words; i++)
        all_seem_joined &= !is_close(table, i) || seems_joined(&survey->votes[i]);
    const bool lacks_words = 2 * count_short_rows(survey->rows, survey->n_words) > survey->rows.count;
    size_t count = 1;
    for (size_t i = 1; i < survey->n_words; i++) {
        const struct votes *const votes = &survey->votes[i];
        const bool is_joined = (survey->ends_in_phrase && i + 1 == survey->n_words) ||
                               (table->labels[i].start == table->labels[count - 1].end + 1 &&
                                ((all_seem_joined && survey->rows.count > 0) ||
                                 (lacks_words && votes->n_spanning > votes->n_own)));
        struct tv_text *const name = &survey->names[count - 1];
        if (is_joined) {
            name->size = (size_t)(survey->names[i].bytes - name->bytes) + survey->names[i].size;
            table->labels[count - 1].end = table->labels[i].end;
        } else {
            survey->names[count] = survey->names[i];
            table->labels[count++] = table->labels[i];
        }
    }
    table->layout.n_columns = count;
    survey->must_be_flush = !lacks_words && count + survey->ends_in_phrase < survey->n_words;
}

/* As free(1) and R print them, rows may start with a label that has no name. */
static void add_row_labels(struct survey *survey)
{
    struct aligned *const table = survey->table;
    const struct extent first = table->labels[0];
    if (first.start == 0 || survey->rows.count == 0) return;
    for (size_t row = 0; row < survey->rows.count; row++) {
        const struct tv_placed_line line = place(survey, survey->rows.at[row]);
        size_t end = 0;
        while (tv_place_is_filled(&line, end))
            end++;
        if (end == 0 || end >= first.start || !has_filled(&line, first)) return;
    }
    memmove(table->labels + 1, table->labels, table->layout.n_columns * sizeof *table->labels);
    memmove(survey->names + 1, survey->names, table->layout.n_columns++ * sizeof *survey->names);
    table->labels[0] = (struct extent){0, 1};
    survey->names[0].size = 0;
}

/* A gutter that ends where a value and its name start or end together beats the spaces within a value. */
static size_t rank_gutter(const struct survey *survey, size_t column, struct extent run)
{
    const struct extent *const labels = survey->table->labels + column;
    const bool is_next_empty =
        run.end == labels[1].start && !memchr(survey->is_used + run.end, true, labels[1].end - run.end);
    const bool is_flush = is_next_empty || (run.start == labels[0].end && survey->is_used[run.start - 1]) ||
                          (run.end == labels[1].start && survey->is_used[run.end]);
    return run.start == run.end ? 0 : run.end - run.start + (is_flush ? survey->table->width : 0);
}

/* The best run of unused places between each two names. */
static bool find_gutters(const struct survey *survey)
{
    const struct aligned *const table = survey->table;
    for (size_t i = 0; i + 1 < table->layout.n_columns; i++) {
        size_t best = 0;
        for (struct extent run = {table->labels[i].end, table->labels[i].end};
             run.end < table->labels[i + 1].start;) {
            if (survey->is_used[run.end++]) run.start = run.end;
            const size_t rank = rank_gutter(survey, i, run);
            if (rank >= best) table->gutters[i] = run;
            best = TV_MAX(best, rank);
        }
        if (best == 0) return false;
    }
    return true;
}

/* Whether each value lies below its name. Notes whether words would give other values. */
static bool fits_rows(const struct survey *survey)
{
    struct aligned *const table = survey->table;
    const size_t count = table->layout.n_columns;
    table->goes_by_place = false;
    for (size_t row = 0; row < survey->rows.count; row++) {
        const struct tv_placed_line line = place(survey, survey->rows.at[row]);
        if (!cut_by_place(table, &line, survey->by_place)) return false;
        if (tv_words_cut(line.text, count, survey->by_words) < count && reaches_last_column(table, &line))
            table->goes_by_place = true;
        for (size_t i = 0; i < count; i++) {
            const struct tv_text value = survey->by_place[i];
            if (value.size > 0 && !has_filled(&line, table->labels[i])) return false;
            if (value.size > 0 && survey->must_be_flush &&
                value.bytes != line.text.bytes + tv_place_offset(&line, table->labels[i].start))
                return false;
            if (i + 1 < count && memmem(value.bytes, value.size, WIDE_GAP, strlen(WIDE_GAP))) return false;
            table->goes_by_place |= value.size != survey->by_words[i].size;
        }
    }
    return true;
}

static bool lines_up(struct survey *survey)
{
    struct aligned *const table = survey->table;
    for (table->measure = 0; table->measure < TV_N_MEASURES; table->measure++) {
        if (!find_labels(survey)) continue;
        count_votes(survey);
        join_names(survey);
        add_row_labels(survey);
        if (table->layout.n_columns > 1 && find_gutters(survey) && fits_rows(survey)) return true;
    }
    return false;
}

/* As in df's "Mounted on". */
static bool ends_in_phrase(const struct tv_text *words, size_t count, struct tv_lines rows)
{
    if (count < 3) return false;
    const struct tv_text first = words[count - 2], second = words[count - 1];
    return first.bytes[0] >= 'A' && first.bytes[0] <= 'Z' && second.bytes[0] >= 'a' &&
           second.bytes[0] <= 'z' && second.bytes == first.bytes + first.size + 1 &&
           second.bytes[-1] == ' ' && 2 * count_short_rows(rows, count) >= rows.count;
}

static bool prepare(struct tv_arena *arena, struct tv_arena *scratch, struct survey *survey)
{
    const size_t n_columns = survey->n_words + 1, n_places = 2 * survey->header.size + 2;
    struct aligned *const table = survey->table = TV_NEW(arena, struct aligned);
    return table && (table->labels = tv_arena_array(arena, n_columns, sizeof *table->labels)) &&
           (table->gutters = tv_arena_array(arena, n_columns, sizeof *table->gutters)) &&
           (survey->names = tv_arena_array(arena, n_columns, sizeof *survey->names)) &&
           (survey->offsets = tv_arena_array(scratch, n_places, sizeof *survey->offsets)) &&
           (survey->is_used = tv_arena_array(scratch, n_places, sizeof *survey->is_used)) &&
           (survey->votes = tv_arena_array(scratch, n_columns, sizeof *survey->votes)) &&
           (survey->by_place = tv_arena_array(scratch, n_columns, sizeof *survey->by_place)) &&
           (survey->by_words = tv_arena_array(scratch, n_columns, sizeof *survey->by_words));
}

tv_status tv_aligned_layout(struct tv_arena *arena, struct tv_text header, struct tv_lines rows,
                            struct tv_line_layout **out, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    struct survey survey = {.header = header, .rows = rows, .n_words = tv_words_count(header)};
    TV_NEED(prepare(arena, &scratch, &survey), err);
    struct aligned *const table = survey.table;
    tv_words_cut(header, survey.n_words, survey.names);
    survey.ends_in_phrase = ends_in_phrase(survey.names, survey.n_words, rows);
    const bool is_padded =
        memmem(header.bytes, header.size, "  ", 2) && !memchr(header.bytes, '\t', header.size);
    bool is_aligned = is_padded && lines_up(&survey);
    /* Where the first row needs places, words would damage it, so a row that is out of line is refused. */
    survey.rows.count = 1;
    if (!is_aligned && is_padded && rows.count > 1) is_aligned = lines_up(&survey) && table->goes_by_place;

    table->layout.cut = cut_line;
    *out = &table->layout;
    if (!is_aligned) {
        const size_t count = survey.n_words - survey.ends_in_phrase;
        tv_words_cut(header, count, survey.names);
        TV_TRY(tv_words_layout(arena, count, out, err));
    }
    (*out)->names = survey.names;
    return TV_OK;
}
