#include "format/csv/typing.h"

#include "base/parallel.h"
#include "column/text_facts.h"
#include "format/csv/ending.h"
#include "format/csv/findings.h"
#include "format/csv/na.h"
#include "format/csv/reader.h"
#include "format/text/joint.h"

#define SAMPLE_ROWS 8192
#define SAMPLE_FIELDS ((size_t)1 << 17)
#define MAX_CODED_COLUMNS 256
#define MIN_CODED_BYTES ((uint64_t)1 << 20)
#define MAX_CODED_INPUTS 16
#define MAX_GUESSED_COLUMNS 1024

static bool needs_no_values(const struct tv_csv_reader *csv, size_t column)
{
    return csv->file.options->schema_path && tv_declaration_is_complete(&csv->declarations[column]);
}

/* How many rows decide the types. */
static uint64_t deciding_rows(const struct tv_csv_reader *csv)
{
    const struct tv_read_options *const options = csv->file.options;
    const uint64_t n_taken = csv->taken.given ? csv->taken.value : UINT64_MAX;
    if (options->infer.given) return TV_MIN(n_taken, options->infer.value);
    if (!options->schema_path) return n_taken;
    for (size_t i = 0; i < csv->survey.columns.count; i++)
        if (!needs_no_values(csv, csv->survey.columns.at[i])) return TV_MIN(n_taken, TV_SCHEMA_GAP_ROWS);
    return 0;
}

static uint64_t sampled_rows(const struct tv_csv_reader *csv)
{
    return TV_MIN(deciding_rows(csv), TV_MIN(SAMPLE_ROWS, 1 + SAMPLE_FIELDS / tv_csv_width(csv)));
}

static void end_survey(struct tv_csv_reader *csv)
{
    tv_free(csv->survey.profiles);
    csv->survey.profiles = NULL;
}

tv_status tv_csv_choose_columns(struct tv_csv_reader *csv, const bool *wanted, struct tv_error *err)
{
    bool *const flags = tv_arena_array(csv->arena, tv_csv_width(csv), sizeof *flags);
    size_t *const at = tv_arena_array(csv->arena, tv_csv_width(csv), sizeof *at);
    TV_NEED(flags && at, err);
    size_t count = 0;
    for (size_t column = 0; column < tv_csv_width(csv); column++) {
        flags[column] = !wanted || wanted[column];
        if (flags[column]) at[count++] = column;
    }
    end_survey(csv);
    csv->survey = (struct tv_csv_survey){.file = &csv->file, .wanted = flags, .columns = {count, at}};
    return TV_OK;
}

/* Whether the last pass, of at most max_rows, saw every row that will be given. */
static bool saw_all(const struct tv_csv_reader *csv, uint64_t max_rows)
{
    return csv->survey.n_rows < max_rows || (csv->taken.given && csv->survey.n_rows == csv->taken.value);
}

static void forget_lexicons(struct tv_csv_reader *csv)
{
    for (size_t i = 0; csv->lexicons && i < tv_csv_width(csv); i++)
        tv_lexicon_release(&csv->lexicons[i]);
}

/* Codes pay only over many rows, and each lexicon takes memory until the end. */
static bool prepare_lexicons(struct tv_csv_reader *csv)
{
    const struct tv_input *const input = csv->file.input;
    forget_lexicons(csv);
    if (csv->is_one_of_many || csv->survey.columns.count > MAX_CODED_COLUMNS ||
        !tv_input_is_seekable(input) || tv_input_size(input) < MIN_CODED_BYTES)
        return true;
    csv->lexicons = csv->survey.lexicons =
        tv_arena_array(csv->arena, tv_csv_width(csv), sizeof *csv->lexicons);
    return csv->lexicons != NULL;
}

tv_status tv_csv_reach_end(struct tv_csv_reader *csv, struct tv_error *err)
{
    if (!tv_csv_may_never_end(csv->file.options)) TV_TRY(tv_input_hold(csv->file.input, err));
    return tv_input_is_seekable(csv->file.input) ? tv_csv_find_end(&csv->file, err) : TV_OK;
}

/* For the columns that have shown an NA since it was last asked. */
static tv_status find_null_na(struct tv_csv_reader *csv, struct tv_error *err)
{
    const struct tv_csv_survey *const survey = &csv->survey;
    TV_AUTO_FREE bool *is_null = tv_alloc_zeroed(tv_csv_width(csv), sizeof *is_null);
    TV_NEED(is_null, err);
    bool any = false;
    for (size_t i = 0; i < survey->columns.count; i++) {
        const struct tv_profile *const profile = &survey->profiles[i];
        const bool may_be_text =
            tv_profile_is_text(profile) || tv_profile_count_orders(profile) > 1 ||
            !(tv_profile_allows_mark(profile, 0) || tv_profile_count_orders(profile) == 1);
        any |= is_null[survey->columns.at[i]] =
            profile->has_na && profile->declared == TV_NULL && may_be_text;
    }
    if (!any) return TV_OK;
    TV_TRY(tv_csv_find_null_na(&csv->file, deciding_rows(csv), is_null, err));
    for (size_t i = 0; i < survey->columns.count; i++)
        survey->profiles[i].na_is_null = is_null[survey->columns.at[i]];
    return TV_OK;
}

/* A share learns from the file's own first rows which columns are prose, so that all shares agree. */
static tv_status sample(struct tv_csv_reader *csv, const struct tv_share *share, struct tv_error *err)
{
    struct tv_csv_survey *const survey = &csv->survey;
    survey->profiles = tv_alloc(survey->columns.count, sizeof *survey->profiles);
    TV_NEED(survey->profiles, err);
    const bool probes = deciding_rows(csv) == UINT64_MAX;
    for (size_t i = 0; i < survey->columns.count; i++) {
        survey->profiles[i] = tv_profile_for(&csv->declarations[survey->columns.at[i]], csv->decimal_mark);
        survey->profiles[i].will_be_probed = probes;
        const struct tv_csv_sheet *const sheet = csv->file.sheet;
        survey->profiles[i].is_of_cells = sheet != NULL;
        survey->profiles[i].has_lookalikes =
            sheet && sheet->last_lookalikes[survey->columns.at[i]] >= csv->file.head.first_data_line;
    }

    csv->file.is_listed = false;
    TV_TRY(tv_csv_reach_end(csv, err));
    TV_NEED(prepare_lexicons(csv), err);
    TV_TRY(tv_csv_sample(survey, sampled_rows(csv), err));
    for (size_t i = 0; i < survey->columns.count; i++)
        tv_profile_end_sample(&survey->profiles[i]);
    csv->file.is_listed = saw_all(csv, sampled_rows(csv));
    if (probes) TV_TRY(tv_csv_probe(survey, err));
    return share ? tv_csv_narrow(&csv->file, share, err) : TV_OK;
}

static tv_status survey_rest(struct tv_csv_reader *csv, struct tv_error *err)
{
    struct tv_csv_file *const file = &csv->file;
    if (!file->is_listed && sampled_rows(csv) < deciding_rows(csv)) {
        TV_TRY(tv_csv_survey(&csv->survey, deciding_rows(csv), err));
        file->is_listed = saw_all(csv, deciding_rows(csv));
    }
    /* For the files that it is stacked with. */
    for (size_t i = 0; i < csv->survey.columns.count; i++)
        if (csv->survey.profiles[i].is_prose)
            tv_text_stats_restart(&csv->survey.profiles[i].stats, csv->survey.n_rows);
    return find_null_na(csv, err);
}

/* One column shows no separator, unless the user names a semicolon. */
static char separator_of(const struct tv_csv_reader *csv)
{
    const char separator = csv->file.head.dialect.separator;
    return tv_csv_width(csv) > 1 || separator == ';' ? separator : (char)0;
}

static struct tv_evidence evidence_for(const struct tv_csv_reader *csv, size_t column,
                                       const struct tv_profile *profile)
{
    return (struct tv_evidence){.profile = profile,
                                .declaration = &csv->declarations[column],
                                .inputs = csv->reader.history.inputs,
                                .doubt = csv->file.head.doubt,
                                .is_partial = !csv->file.is_listed && !csv->has_findings,
                                .separator = separator_of(csv),
                                .quotes_without_need = csv->file.head.quotes_without_need};
}

static struct tv_evidence final_evidence(const struct tv_csv_reader *csv, size_t i)
{
    const size_t column = csv->survey.columns.at[i];
    struct tv_evidence evidence = evidence_for(csv, column, &csv->survey.profiles[i]);
    /* A column that --schema describes in full is read alike whichever other columns needed a look. */
    if (needs_no_values(csv, column)) {
        csv->survey.profiles[i] = tv_profile_for(evidence.declaration, csv->decimal_mark);
        evidence.is_partial = true;
    }
    return evidence;
}

static tv_status settle(struct tv_csv_reader *csv, struct tv_error *err)
{
    TV_TRY(survey_rest(csv, err));
    for (size_t i = 0; i < csv->survey.columns.count; i++) {
        const size_t column = csv->survey.columns.at[i];
        const struct tv_evidence evidence = final_evidence(csv, i);
        TV_NEED(tv_reading_decide(csv->arena, &evidence, &csv->readings[column]), err);
        csv->is_settled[column] = true;
    }
    end_survey(csv);
    return TV_OK;
}

/* Leaves source.guesses NULL if the sample leaves some column too open for a guess to pay. */
static tv_status guess(struct tv_csv_reader *csv, bool ignores_nullable, struct tv_error *err)
{
    const struct tv_csv_survey *const survey = &csv->survey;
    struct tv_evidence *const guesses = tv_arena_array(csv->arena, survey->columns.count, sizeof *guesses);
    TV_NEED(guesses, err);
    TV_TRY(find_null_na(csv, err));
    for (size_t i = 0; i < survey->columns.count; i++) {
        const size_t column = survey->columns.at[i];
        struct tv_field *const field = &csv->readings[column].field;
        guesses[i] = evidence_for(csv, column, &survey->profiles[i]);
        guesses[i].is_partial = false;
        csv->is_settled[column] = false;
        TV_NEED(tv_reading_decide(csv->arena, &guesses[i], &csv->readings[column]), err);
        const bool is_open = field->type.id == TV_STR && !tv_field_has_values(field) &&
                             (!tv_profile_is_text(&survey->profiles[i]) || csv->readings[column].is_close);
        if (field->type.id == TV_NULL || is_open) return TV_OK;
        field->nullable |= ignores_nullable;
    }
    csv->source.guesses = guesses;
    return TV_OK;
}

static bool is_settled(const struct tv_csv_reader *csv)
{
    if (csv->has_findings) return true;
    for (size_t i = 0; i < csv->survey.columns.count; i++)
        if (!csv->is_settled[csv->survey.columns.at[i]]) return false;
    return csv->file.is_listed || csv->survey.columns.count > 0;
}

tv_status tv_csv_find_types(struct tv_csv_reader *csv, const struct tv_read_hints *hints,
                            struct tv_error *err)
{
    if (is_settled(csv)) return TV_OK;
    if (csv->file.is_narrowed && !tv_csv_may_never_end(csv->file.options))
        return tv_signal(err, TV_WRONG_GUESS);
    TV_TRY(sample(csv, NULL, err));
    if (hints->may_guess && !csv->file.is_listed && !tv_csv_may_never_end(csv->file.options) &&
        csv->survey.columns.count <= MAX_GUESSED_COLUMNS)
        TV_TRY(guess(csv, hints->ignores_nullable, err));
    if (csv->source.guesses) return TV_OK;
    if (hints->share && !csv->file.is_listed && !tv_csv_may_never_end(csv->file.options))
        return tv_signal(err, TV_WRONG_GUESS);
    return settle(csv, err);
}

void tv_csv_typing_release(struct tv_csv_reader *csv)
{
    end_survey(csv);
    forget_lexicons(csv);
}

struct tv_reading *tv_csv_readings(struct tv_reader *reader)
{
    return ((struct tv_csv_reader *)reader)->readings;
}

static bool is_typed_in_shares(const struct tv_text_member *member)
{
    return member->share && !tv_csv_may_never_end(((struct tv_csv_reader *)member->reader)->file.options);
}

static tv_status survey_shares(const struct tv_text_member *members, size_t n_members, struct tv_error *err)
{
    for (size_t i = 0; i < n_members; i++) {
        struct tv_csv_reader *const csv = (struct tv_csv_reader *)members[i].reader;
        const struct tv_share *const share = members[i].share;
        if (share->from == share->to) continue;
        csv->survey.input = i;
        TV_TRY(sample(csv, share, err));
        TV_TRY(survey_rest(csv, err));
        tv_csv_findings_add(share, &csv->survey);
        TV_NEED(!share->findings->failed, err);
        end_survey(csv);
        tv_input_rest(csv->file.input);
    }
    return tv_signal(err, TV_ENOUGH);
}

static tv_status take_findings(struct tv_csv_reader *csv, const struct tv_share *share, struct tv_error *err)
{
    TV_NEED(csv->survey.profiles = tv_alloc(csv->survey.columns.count, sizeof *csv->survey.profiles), err);
    TV_TRY(tv_csv_findings_merge(share, &csv->survey, err));
    csv->has_findings = true;
    return TV_OK;
}

static tv_status survey_member(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct tv_text_member *const member = (const struct tv_text_member *)argument + index;
    struct tv_csv_reader *const csv = (struct tv_csv_reader *)member->reader;
    csv->survey.input = index;
    if (is_typed_in_shares(member)) {
        TV_TRY(take_findings(csv, member->share, err));
    } else {
        TV_TRY(sample(csv, NULL, err));
        TV_TRY(survey_rest(csv, err));
    }
    tv_input_rest(csv->file.input);
    return TV_OK;
}

/* Under --rows, each input takes what those before it have left. */
static tv_status survey_members(const struct tv_text_member *members, size_t n_members, struct tv_error *err)
{
    const struct tv_csv_file *const first = &((struct tv_csv_reader *)members[0].reader)->file;
    struct tv_count left = first->options->rows;
    if (!left.given) return tv_parallel_for(first->context, n_members, survey_member, (void *)members, err);
    for (size_t i = 0; i < n_members; i++) {
        struct tv_csv_reader *const csv = (struct tv_csv_reader *)members[i].reader;
        csv->taken = left;
        TV_TRY(survey_member((void *)members, i, 0, err));
        left.value -= csv->survey.n_rows;
    }
    return TV_OK;
}

static tv_status settle_members(const struct tv_text_member *members, size_t n_members, size_t n_positions,
                                const char *const *inputs, struct tv_error *err)
{
    TV_AUTO_JOINT struct tv_joint_columns joint = {0};
    for (const struct tv_text_member *member = members; member < members + n_members; member++) {
        struct tv_csv_reader *const csv = (struct tv_csv_reader *)member->reader;
        for (size_t i = 0; i < csv->survey.columns.count; i++) {
            const size_t column = csv->survey.columns.at[i];
            struct tv_evidence evidence = final_evidence(csv, i);
            evidence.inputs = inputs;
            TV_NEED(tv_joint_add(&joint, member->position[column], &evidence, &csv->readings[column]), err);
        }
    }
    TV_NEED(tv_joint_decide(&joint, ((struct tv_csv_reader *)members->reader)->arena, n_positions), err);
    /* Only now, since a run that fails may start again. */
    for (const struct tv_text_member *member = members; member < members + n_members; member++) {
        struct tv_csv_reader *const csv = (struct tv_csv_reader *)member->reader;
        for (size_t i = 0; i < csv->survey.columns.count; i++)
            csv->is_settled[csv->survey.columns.at[i]] = true;
        if (csv->file.is_listed) member->reader->n_rows = (struct tv_count){true, csv->survey.n_rows};
        end_survey(csv);
    }
    return TV_OK;
}

tv_status tv_csv_type_together(const struct tv_text_member *members, size_t n_members, size_t n_positions,
                               struct tv_error *err)
{
    TV_AUTO_FREE const char **inputs = tv_alloc(n_members, sizeof *inputs);
    TV_NEED(inputs, err);
    bool all_settled = true;
    for (size_t i = 0; i < n_members; i++) {
        struct tv_csv_reader *const csv = (struct tv_csv_reader *)members[i].reader;
        TV_TRY(tv_csv_choose_columns(csv, members[i].wanted, err));
        csv->is_one_of_many = n_members > MAX_CODED_INPUTS;
        all_settled = all_settled && is_settled(csv);
        inputs[i] = tv_input_name(csv->file.input);
    }
    if (all_settled) return TV_OK;
    if (is_typed_in_shares(members) && members->share->typing == TV_SHARE_SURVEY)
        return survey_shares(members, n_members, err);
    TV_TRY(survey_members(members, n_members, err));
    return settle_members(members, n_members, n_positions, inputs, err);
}
