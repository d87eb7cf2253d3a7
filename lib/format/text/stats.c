#include "format/text/stats.h"

#include "format/text/amount.h"
#include "value/currency.h"

#define MANY_SHAPES 3 /* for a value that bytes may misplace even among its like */
#define SHORTEST_PHONE_NUMBER 8

static uint64_t shape_of_width(size_t width)
{
    return (uint64_t)1 << TV_MIN(width, 63);
}

static void add_number(struct tv_text_stats *stats, struct tv_text text, double value, uint64_t shape)
{
    if (stats->n_numbers < TV_FEW_NUMBERS) {
        uint64_t bytes = 0;
        memcpy(&bytes, text.bytes, TV_MIN(text.size, sizeof bytes));
        stats->few[stats->n_numbers] = (struct tv_ranked){value, __builtin_bswap64(bytes)};
    }
    stats->n_numbers++;
    stats->number_shapes |= shape;
}

static bool try_number(struct tv_text_stats *stats, struct tv_text text)
{
    const size_t n_bound = text.size > 1 && (text.bytes[0] == '<' || text.bytes[0] == '>'); /* as in <5 */
    const struct tv_text bare = {text.bytes + n_bound, text.size - n_bound};
    struct tv_amount amount;
    if (!tv_amount_split(bare, &amount)) amount = (struct tv_amount){.digits = bare};
    struct tv_number number;
    char mark = '.';
    enum tv_number_verdict verdict = tv_number_scan(amount.digits, mark, &number);
    if (verdict == TV_NOT_A_NUMBER) verdict = tv_number_scan(amount.digits, mark = ',', &number);
    const unsigned signs = number.digits.signs;
    const bool is_phone =
        verdict == TV_LEADING_PLUS && !number.has_mark && number.digits.most_whole >= SHORTEST_PHONE_NUMBER;
    if (verdict == TV_NOT_A_NUMBER || is_phone || (signs & TV_HAS_WORD)) return false;

    union tv_cell cell = {.f64 = 0};
    if (stats->n_numbers < TV_FEW_NUMBERS)
        tv_number_value(amount.digits, mark, &number, &(struct tv_type){.id = TV_FLOAT}, &cell);
    const bool is_signed =
        n_bound || amount.is_negative || verdict == TV_LEADING_PLUS || (signs & TV_HAS_MINUS);
    const size_t width = (size_t)(amount.digits.bytes - text.bytes) + number.n_whole_bytes;
    add_number(stats, text, amount.is_negative ? -cell.f64 : cell.f64,
               is_signed || (signs & TV_HAS_EXPONENT) ? MANY_SHAPES : shape_of_width(width));
    return true;
}

/* Also a duration, such as 45:10. */
static bool try_clock(struct tv_text_stats *stats, struct tv_text text)
{
    struct tv_stamp_form form;
    if (!tv_clock_match(text, &form)) return false;
    const size_t width = text.bytes[1] == ':' ? 1 : 2;
    double hours = width == 1 ? text.bytes[0] - '0' : text.bytes[0] * 10 + text.bytes[1] - '0' * 11;
    const bool has_halves = form.style & TV_STAMP_12_HOURS;
    if (has_halves) hours = (hours == 12 ? 0 : hours) + (form.is_afternoon ? 12 : 0);
    add_number(stats, text, hours, has_halves ? MANY_SHAPES : shape_of_width(width));
    return true;
}

static bool try_date(struct tv_text_stats *stats, struct tv_text text)
{
    struct tv_stamp_form form;
    form.size = 0;
    const bool has_form = tv_is_digit(text.bytes[0]) && tv_stamp_match(text, &form);
    if (!has_form && !tv_stamp_resembles(text)) return false;
    stats->n_dates++;
    struct tv_parsed_time parsed;
    if (!has_form || !form.is_iso || (form.style & (TV_STAMP_12_HOURS | TV_STAMP_UNPADDED << 3)))
        stats->date_shapes |= MANY_SHAPES;
    else if (tv_stamp_read(text.bytes, &form, TV_YMD, &parsed))
        stats->date_shapes |= shape_of_width((size_t)(parsed.offset_minutes / 15 + form.family.gap) % 64);
    return true;
}

static bool try_value(struct tv_text_stats *stats, struct tv_text text)
{
    if (!tv_is_letter(text.bytes[0]))
        return try_number(stats, text) || try_clock(stats, text) || try_date(stats, text);
    /* Codes such as A17 and id042 are common, and only a quarter or an amount starts so. */
    if (text.size > 2 && text.bytes[0] != 'Q' && (tv_is_digit(text.bytes[1]) || tv_is_digit(text.bytes[2])))
        return tv_is_digit(text.bytes[text.size - 1]) && tv_currency_size(text.bytes, text.size) &&
               try_number(stats, text);
    /* A value that starts with a word ends in a digit, or else has a time of day. */
    if (tv_is_digit(text.bytes[text.size - 1]))
        return (tv_currency_size(text.bytes, text.size) && try_number(stats, text)) || try_date(stats, text);
    return text.size > strlen("May 1 9:00") && memchr(text.bytes, ':', text.size) && try_date(stats, text);
}

static void add_word(struct tv_text_stats *stats, uint64_t word)
{
    for (size_t i = 0; i < TV_COUNT(stats->words) && word; i++) {
        if (!stats->words[i]) stats->words[i] = word;
        if (stats->words[i] == word) return;
    }
}

static bool has_many_words(const struct tv_text_stats *stats)
{
    return stats->words[TV_FEW_WORDS] != 0;
}

void tv_text_stats_add(struct tv_text_stats *stats, struct tv_text text)
{
    stats->n_values++;
    if (try_value(stats, text) || has_many_words(stats)) return;
    uint64_t word = 1;
    for (size_t i = 0; i < TV_MIN(text.size, 64); i++)
        word = word * 131 + (uint8_t)text.bytes[i];
    add_word(stats, word);
}

void tv_text_stats_restart(struct tv_text_stats *stats, uint64_t n_words)
{
    struct tv_text_stats fresh = {.n_values = n_words};
    memcpy(fresh.words, stats->words, sizeof fresh.words);
    *stats = fresh;
}

uint64_t tv_text_stats_weight(const struct tv_text_stats *stats)
{
    if (has_many_words(stats)) return stats->n_values;
    return stats->n_numbers + stats->n_dates + (stats->words[0] != 0) + (stats->words[1] != 0);
}

void tv_text_stats_add_plain(struct tv_text_stats *stats, size_t count, const struct tv_digits *digits)
{
    stats->n_values += count;
    stats->n_numbers += count;
    if (digits->any)
        stats->number_shapes |= shape_of_width(digits->fewest_whole) | shape_of_width(digits->most_whole) |
                                (digits->signs & TV_HAS_MINUS ? MANY_SHAPES : 0);
}

void tv_text_stats_add_dates(struct tv_text_stats *stats, size_t count)
{
    stats->n_values += count;
    stats->n_dates += count;
}

void tv_text_stats_merge(struct tv_text_stats *into, const struct tv_text_stats *other)
{
    if (into->n_numbers + other->n_numbers <= TV_FEW_NUMBERS)
        memcpy(into->few + into->n_numbers, other->few, other->n_numbers * sizeof *other->few);
    for (size_t i = 0; i < TV_COUNT(other->words); i++)
        add_word(into, other->words[i]);
    into->n_values += other->n_values;
    into->n_numbers += other->n_numbers;
    into->n_dates += other->n_dates;
    into->number_shapes |= other->number_shapes;
    into->date_shapes |= other->date_shapes;
}

static bool numbers_are_in_disorder(const struct tv_text_stats *stats)
{
    if (__builtin_popcountll(stats->number_shapes) < 2) return false;
    if (tv_text_stats_has_many_numbers(stats)) return true;
    const struct tv_ranked *const end = stats->few + stats->n_numbers;
    for (const struct tv_ranked *a = stats->few; a < end; a++)
        for (const struct tv_ranked *b = stats->few; b < end; b++)
            if (a->value < b->value && a->bytes >= b->bytes) return true;
    return false;
}

static bool has_disorder(const struct tv_text_stats *stats)
{
    return numbers_are_in_disorder(stats) ||
           (stats->n_dates > 1 && __builtin_popcountll(stats->date_shapes) > 1);
}

bool tv_text_stats_is_varied_text(const struct tv_text_stats *stats)
{
    return has_many_words(stats) && stats->n_numbers + stats->n_dates == 0;
}

bool tv_text_stats_is_mostly_values(const struct tv_text_stats *stats)
{
    return 2 * (stats->n_numbers + stats->n_dates) > tv_text_stats_weight(stats);
}

bool tv_text_stats_misleads(const struct tv_text_stats *stats)
{
    return tv_text_stats_is_mostly_values(stats) && has_disorder(stats);
}

uint8_t tv_text_stats_common_width(const struct tv_text_stats *stats)
{
    if (2 * stats->n_numbers <= stats->n_values || __builtin_popcountll(stats->number_shapes) != 1) return 0;
    const int width = __builtin_ctzll(stats->number_shapes);
    return width <= TV_DEC_MAX_DIGITS ? (uint8_t)width : 0;
}

bool tv_text_stats_is_close(const struct tv_text_stats *stats)
{
    return has_disorder(stats) || (stats->n_numbers > 0 && 4 * stats->n_numbers < 3 * stats->n_values);
}
