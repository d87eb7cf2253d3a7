#include "format/text/profile.h"

#include "format/text/alike.h"
#include "format/text/amount.h"
#include "value/currency.h"
#include "value/parse.h"

#define MIN_PROSE_VALUES 256
#define SURE_PROSE_VALUES 1024
#define PROSE_VALUES_PER_NUMBER 16

static void note_witness(struct tv_profile *profile, size_t kind, struct tv_text text, uint64_t place)
{
    struct tv_witness *const witness = &profile->witnesses[kind];
    if (witness->place) return;
    const bool is_cut = text.size > sizeof witness->text;
    const size_t n_kept = is_cut ? tv_utf8_valid_prefix(text.bytes, sizeof witness->text - 3) : text.size;
    memcpy(witness->text, text.bytes, n_kept);
    if (is_cut) memset(witness->text + n_kept, '.', 3);
    witness->size = (uint8_t)(n_kept + (is_cut ? 3 : 0));
    witness->place = place;
}

bool tv_profile_allows_mark(const struct tv_profile *profile, size_t mark)
{
    return !profile->witnesses[TV_NOT_POINT_NUMBER + mark].place &&
           (!profile->decimal_mark || profile->decimal_mark == TV_DECIMAL_MARKS[mark]);
}

bool tv_profile_allows_order(const struct tv_profile *profile, enum tv_date_order order)
{
    return !profile->witnesses[TV_NOT_DATE + order].place && !profile->witnesses[TV_OTHER_FAMILY].place;
}

static bool may_be_dates(const struct tv_profile *profile)
{
    return tv_profile_allows_order(profile, TV_YMD) || tv_profile_allows_order(profile, TV_DMY) ||
           tv_profile_allows_order(profile, TV_MDY);
}

bool tv_profile_is_text(const struct tv_profile *profile)
{
    if (profile->declared != TV_NULL) return profile->declared == TV_STR;
    return (profile->bool_styles & TV_NOT_BOOL) && !tv_profile_allows_mark(profile, 0) &&
           !tv_profile_allows_mark(profile, 1) && !may_be_dates(profile) &&
           !tv_profile_allows_clocks(profile);
}

static void add_bool(struct tv_profile *profile, struct tv_text text)
{
    bool value = false;
    if (!tv_parse_bool(text.bytes, text.size, &value))
        profile->bool_styles |= TV_NOT_BOOL;
    else if (text.bytes[0] >= 'a')
        profile->bool_styles |= TV_BOOL_LOWER;
    else
        profile->bool_styles |= text.bytes[1] >= 'a' ? TV_BOOL_TITLE : TV_BOOL_UPPER;
}

/* `amount` is NULL for a value that is none. */
static void add_number(struct tv_profile *profile, size_t mark, struct tv_text text,
                       const struct tv_amount *amount, uint64_t place)
{
    struct tv_number number;
    enum tv_number_verdict verdict =
        tv_number_scan(amount ? amount->digits : text, TV_DECIMAL_MARKS[mark], &number);
    if (amount && mark == 1 && number.digits.most_decimals == 3 && !(number.digits.signs & TV_HAS_GROUPS) &&
        tv_unit_groups_by_comma(amount->unit))
        verdict = TV_NOT_A_NUMBER;
    if (verdict == TV_NOT_A_NUMBER || (verdict != TV_SOUND_NUMBER && profile->declared == TV_NULL)) {
        note_witness(profile, TV_NOT_POINT_NUMBER + mark, text, place);
        return;
    }
    tv_digits_merge(&profile->numbers[mark], &number.digits);
    if (number.has_mark) note_witness(profile, TV_FIRST_MARKED, text, place);
    if (number.float_changes) note_witness(profile, TV_FLOAT_CHANGES, text, place);
}

static void add_numbers(struct tv_profile *profile, struct tv_text text, uint64_t place)
{
    struct tv_amount amount;
    const bool is_amount = profile->declared == TV_NULL && tv_amount_split(text, &amount);
    if (is_amount) note_witness(profile, TV_FIRST_AMOUNT, text, place);
    if (is_amount && amount.unit) {
        if (!profile->unit) profile->unit = amount.unit;
        note_witness(profile, amount.unit == profile->unit ? TV_FIRST_UNIT : TV_OTHER_UNIT, text, place);
    }
    for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++)
        if (tv_profile_allows_mark(profile, mark))
            add_number(profile, mark, text, is_amount ? &amount : NULL, place);
}

static void add_style(struct tv_profile *profile, const struct tv_stamp_form *form, const char *text)
{
    profile->stamp_style |= form->style | tv_stamp_padding(text, form);
    profile->lacking_style |= ~form->style & TV_STAMP_OF_LAYOUT;
    const uint8_t n_decimals = form->fraction.count;
    const bool is_padded = n_decimals > 0 && text[form->fraction.at + n_decimals - 1] == '0';
    tv_digits_merge(&profile->fractions, &(struct tv_digits){.any = true,
                                                             .fewest_decimals = n_decimals,
                                                             .most_decimals = n_decimals,
                                                             .padded_decimals = is_padded ? n_decimals : 0});
}

static void add_clock(struct tv_profile *profile, struct tv_text text, uint64_t place)
{
    struct tv_stamp_form form;
    struct tv_parsed_time parsed;
    if (tv_clock_match(text, &form) && tv_clock_read(text.bytes, &form, &parsed))
        add_style(profile, &form, text.bytes);
    else
        note_witness(profile, TV_NOT_CLOCK, text, place);
}

static bool same_family(const struct tv_stamp_family *a, const struct tv_stamp_family *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void add_stamp(struct tv_profile *profile, struct tv_stamp_form *form, struct tv_text text,
                      uint64_t place)
{
    const bool has_form = tv_stamp_match(text, form);
    const bool is_first = !profile->witnesses[TV_FIRST_VALUE].place;
    if (has_form && is_first) profile->family = form->family;
    if (has_form && !same_family(&profile->family, &form->family)) {
        note_witness(profile, TV_OTHER_FAMILY, text, place);
        return;
    }

    struct tv_parsed_time parsed = {0};
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++)
        if (tv_profile_allows_order(profile, order) &&
            !(has_form && tv_stamp_read(text.bytes, form, order, &parsed)))
            note_witness(profile, TV_NOT_DATE + order, text, place);
    if (!has_form) return;

    if (is_first) profile->offset_minutes = parsed.offset_minutes;
    profile->offsets_differ |= parsed.offset_minutes != profile->offset_minutes;
    if (form->is_west && parsed.offset_minutes == 0) profile->stamp_style |= TV_STAMP_ODD_FORM;
    add_style(profile, form, text.bytes);
}

static bool may_be_numbers(const struct tv_profile *profile)
{
    return tv_profile_allows_mark(profile, 0) || tv_profile_allows_mark(profile, 1);
}

/* `form` carries the last date's form to the next. */
static void add_value(struct tv_profile *profile, struct tv_stamp_form *form, struct tv_text text,
                      uint64_t place)
{
    profile->has_na |= tv_text_is(text, "NA");
    text = tv_text_trim(text);
    if (tv_text_is_null_word(text)) {
        profile->has_null_word = true;
        profile->has_other_null_word |= text.size > 0;
        return;
    }
    tv_text_stats_add(&profile->stats, text);
    if (!(profile->bool_styles & TV_NOT_BOOL)) add_bool(profile, text);
    if (may_be_numbers(profile)) add_numbers(profile, text, place);
    if (tv_profile_allows_clocks(profile)) add_clock(profile, text, place);
    if (may_be_dates(profile)) add_stamp(profile, form, text, place);
    note_witness(profile, TV_FIRST_VALUE, text, place);
    if (profile->stats.n_values == SURE_PROSE_VALUES && profile->will_be_probed)
        profile->is_prose = tv_profile_is_text(profile) && tv_text_stats_is_varied_text(&profile->stats);
}

void tv_profile_add_some(struct tv_profile *profile, const struct tv_cells *cells,
                         const struct tv_cell_set *some)
{
    struct tv_stamp_form form;
    form.size = 0;
    TV_FOR_CELLS(i, some)
    {
        if (tv_cells_is_null(cells, i))
            profile->has_null = true;
        else
            add_value(profile, &form, tv_cells_text(cells, i), tv_cells_place(cells, i));
    }
}

static void find_nulls(struct tv_profile *profile, const struct tv_cells *cells)
{
    unsigned n_short = 0;
    for (size_t i = 0; i < cells->count; i++)
        n_short += ((cells->spans[i].end - cells->spans[i].start) & ~2U) == 0;
    for (size_t i = 0; n_short > 0 && i < cells->count; i++) {
        profile->has_null |= tv_cells_is_null(cells, i);
        profile->has_na |= tv_text_is(tv_cells_text(cells, i), "NA");
    }
}

/* In a column that is text for good, a value that needs no trimming and is no null word only counts. */
static void count_words(struct tv_text_stats *stats, const struct tv_cells *cells, struct tv_cell_set *left)
{
    for (size_t i = 0; i < cells->count; i++) {
        const struct tv_text text = tv_cells_text(cells, i);
        if (text.size <= strlen("null") || !tv_is_letter(text.bytes[0]) ||
            (uint8_t)text.bytes[text.size - 1] <= ' ')
            continue;
        tv_text_stats_add(stats, text);
        left->words[i / 64] &= ~((uint64_t)1 << i % 64);
    }
}

/* Whether plain numbers could only add to the counts, or else settle the decimal mark. */
static bool takes_plain_numbers(const struct tv_profile *profile)
{
    return (profile->bool_styles & TV_NOT_BOOL) && !may_be_dates(profile) &&
           !tv_profile_allows_clocks(profile) && tv_text_stats_has_many_numbers(&profile->stats);
}

void tv_profile_add_plain(struct tv_profile *profile, const struct tv_cells *cells, char decimal_mark,
                          const struct tv_plain_result *plain)
{
    const size_t mark = decimal_mark == ',', other = !mark;
    const bool is_open = tv_profile_allows_mark(profile, other);
    const bool makes_witness =
        plain->digits.most_decimals > 0 && may_be_numbers(profile) &&
        (!profile->witnesses[TV_FIRST_MARKED].place || (is_open && plain->mark_is_decimal));
    if (!takes_plain_numbers(profile) || makes_witness) {
        const struct tv_cell_set all = tv_cell_set_all(cells->count);
        tv_profile_add_some(profile, cells, &all);
        return;
    }

    tv_text_stats_add_plain(&profile->stats, cells->count - tv_cell_set_count(&plain->left), &plain->digits);
    tv_digits_merge(&profile->numbers[mark], &plain->digits);
    if (is_open) {
        const unsigned groups = plain->digits.most_decimals > 0 ? TV_HAS_GROUPS : 0;
        tv_digits_merge(&profile->numbers[other],
                        &(struct tv_digits){.any = plain->digits.any,
                                            .most_whole = plain->digits.most_whole,
                                            .signs = (uint16_t)(plain->digits.signs | groups)});
    }
    tv_profile_add_some(profile, cells, &plain->left);
}

unsigned tv_profile_count_orders(const struct tv_profile *profile)
{
    unsigned count = 0;
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++)
        count += tv_profile_allows_order(profile, order);
    return count;
}

size_t tv_profile_best_mark(const struct tv_profile *profile)
{
    if (profile->decimal_mark) return profile->decimal_mark == ',';
    return tv_witness_reach(&profile->witnesses[TV_NOT_COMMA_NUMBER]) >
           tv_witness_reach(&profile->witnesses[TV_NOT_POINT_NUMBER]);
}

enum tv_date_order tv_profile_best_order(const struct tv_profile *profile)
{
    const struct tv_witness *const misfits = &profile->witnesses[TV_NOT_DATE];
    enum tv_date_order best = TV_YMD;
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++)
        if (tv_witness_reach(&misfits[order]) > tv_witness_reach(&misfits[best])) best = order;
    return best;
}

void tv_profile_add_cells(struct tv_profile *profile, const struct tv_cells *cells, enum tv_simd_level simd)
{
    if (tv_profile_is_done(profile)) {
        find_nulls(profile, cells);
        return;
    }
    if (takes_plain_numbers(profile)) {
        const char mark = TV_DECIMAL_MARKS[!tv_profile_allows_mark(profile, 0) && may_be_numbers(profile)];
        const bool has_marks = profile->witnesses[TV_FIRST_MARKED].place != 0 || !may_be_numbers(profile);
        const struct tv_plain_request request = {
            .decimal_mark = has_marks ? mark : (char)0,
            .checks_digits = may_be_numbers(profile) && tv_profile_checks_digits(profile),
            .allows_extra_digits = tv_profile_has_extra_digits(profile, mark)};
        struct tv_plain_result plain;
        tv_plain_read(simd, cells, &request, &plain);
        tv_profile_add_plain(profile, cells, mark, &plain);
        return;
    }
    struct tv_cell_set left = tv_cell_set_all(cells->count);
    if (tv_profile_count_orders(profile) == 1) {
        enum tv_date_order order = 0;
        while (!tv_profile_allows_order(profile, order))
            order++;
        tv_alike_read_stamps(cells, order, NULL, NULL, &left);
        tv_text_stats_add_dates(&profile->stats, cells->count - tv_cell_set_count(&left));
    } else if (profile->bool_styles && !(profile->bool_styles & TV_NOT_BOOL)) {
        uint8_t unused[TV_MAX_CELLS];
        tv_alike_read_bools(cells, unused, &left);
        profile->stats.n_values += cells->count - tv_cell_set_count(&left);
    } else if (profile->stats.n_values > SURE_PROSE_VALUES && tv_text_stats_is_varied_text(&profile->stats) &&
               tv_profile_is_text(profile)) {
        count_words(&profile->stats, cells, &left);
    }
    tv_profile_add_some(profile, cells, &left);
}

enum tv_likeness tv_text_likeness(struct tv_text text)
{
    text = tv_text_trim(text);
    if (tv_text_is_null_word(text)) return TV_LIKE_NULL;
    struct tv_number number;
    for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++)
        if (tv_number_scan(text, TV_DECIMAL_MARKS[mark], &number) != TV_NOT_A_NUMBER) return TV_LIKE_NUMBER;
    struct tv_stamp_form form = {0};
    if (tv_stamp_match(text, &form)) return TV_LIKE_DATE;
    bool unused = false;
    const bool is_value =
        tv_amount_hint(text) || tv_clock_match(text, &form) || tv_parse_bool(text.bytes, text.size, &unused);
    return is_value ? TV_LIKE_OTHER_VALUE : TV_LIKE_TEXT;
}

bool tv_text_has_words(struct tv_text text)
{
    size_t n_signs = 0;
    while (n_signs < text.size && strchr("-. ", text.bytes[n_signs]))
        n_signs++;
    return n_signs < text.size && tv_text_likeness(text) == TV_LIKE_TEXT;
}

void tv_profile_end_sample(struct tv_profile *profile)
{
    const struct tv_text_stats *const stats = &profile->stats;
    profile->will_be_probed = false;
    profile->is_prose |=
        tv_profile_is_text(profile) && stats->n_values >= MIN_PROSE_VALUES &&
        PROSE_VALUES_PER_NUMBER * (stats->n_numbers + stats->n_dates) < tv_text_stats_weight(stats);
}

static bool is_earlier(const struct tv_witness *a, const struct tv_witness *b)
{
    return a->place && (!b->place || a->place < b->place);
}

static void keep_earlier(struct tv_witness *into, const struct tv_witness *other)
{
    if (is_earlier(other, into)) *into = *other;
}

/* Some things are measured against the first value, which only one of the two has seen. */
static void merge_first_values(struct tv_profile *into, const struct tv_profile *other)
{
    const struct tv_witness *const ours = &into->witnesses[TV_FIRST_VALUE];
    const struct tv_witness *const theirs = &other->witnesses[TV_FIRST_VALUE];
    const bool theirs_is_first = is_earlier(theirs, ours);
    if (ours->place && theirs->place) {
        if (!same_family(&into->family, &other->family))
            keep_earlier(&into->witnesses[TV_OTHER_FAMILY], theirs_is_first ? ours : theirs);
        into->offsets_differ |= into->offset_minutes != other->offset_minutes;
    }
    if (theirs_is_first) {
        into->family = other->family;
        into->offset_minutes = other->offset_minutes;
    }
}

static void merge_units(struct tv_profile *into, const struct tv_profile *other)
{
    const struct tv_witness *const ours = &into->witnesses[TV_FIRST_UNIT];
    const struct tv_witness *const theirs = &other->witnesses[TV_FIRST_UNIT];
    const bool theirs_is_first = is_earlier(theirs, ours);
    if (into->unit && other->unit && into->unit != other->unit)
        keep_earlier(&into->witnesses[TV_OTHER_UNIT], theirs_is_first ? ours : theirs);
    if (theirs_is_first) into->unit = other->unit;
}

void tv_profile_merge(struct tv_profile *into, const struct tv_profile *other)
{
    merge_first_values(into, other);
    merge_units(into, other);
    tv_text_stats_merge(&into->stats, &other->stats);
    into->has_null |= other->has_null;
    into->has_null_word |= other->has_null_word;
    into->has_other_null_word |= other->has_other_null_word;
    into->has_na |= other->has_na;
    into->has_lookalikes |= other->has_lookalikes;
    into->is_of_cells |= other->is_of_cells;
    into->na_is_null |= other->na_is_null;
    into->is_prose &= other->is_prose;
    into->lacking_style |= other->lacking_style;
    into->bool_styles |= other->bool_styles;
    into->stamp_style |= other->stamp_style;
    into->offsets_differ |= other->offsets_differ;
    tv_digits_merge(&into->fractions, &other->fractions);
    for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++)
        tv_digits_merge(&into->numbers[mark], &other->numbers[mark]);
    for (size_t kind = 0; kind < TV_N_WITNESSES; kind++)
        keep_earlier(&into->witnesses[kind], &other->witnesses[kind]);
}
