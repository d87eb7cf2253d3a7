#include "format/csv/findings.h"

/* Followed by its profiles, whose lines are numbered as if the share came first in the file. */
struct record {
    uint64_t input;
    uint64_t from;
    uint64_t n_lines;
    uint64_t n_rows;
    uint64_t n_profiles;
};

void tv_csv_findings_add(const struct tv_share *share, const struct tv_csv_survey *survey)
{
    struct record record = {.input = survey->input,
                            .from = share->from,
                            .n_rows = survey->n_rows,
                            .n_profiles = survey->columns.count};
    for (size_t i = 0; i < survey->file->n_extents; i++)
        record.n_lines += survey->file->extents[i].n_lines;
    tv_bytes_add(share->findings, &record, sizeof record);
    tv_bytes_add(share->findings, survey->profiles, survey->columns.count * sizeof *survey->profiles);
}

static void merge_profile(struct tv_profile *into, const char *bytes, uint64_t n_lines_before, bool is_first)
{
    struct tv_profile profile;
    memcpy(&profile, bytes, sizeof profile);
    for (size_t kind = 0; kind < TV_N_WITNESSES; kind++)
        if (profile.witnesses[kind].place != 0) profile.witnesses[kind].place += n_lines_before;
    if (is_first) {
        *into = profile;
        return;
    }
    tv_profile_merge(into, &profile);
}

tv_status tv_csv_findings_merge(const struct tv_share *share, struct tv_csv_survey *survey,
                                struct tv_error *err)
{
    const struct tv_bytes *const findings = share->findings;
    uint64_t n_lines = 0;
    bool is_first = true;
    size_t at = 0;
    for (struct record record; findings->size - at >= sizeof record;) {
        memcpy(&record, findings->data + at, sizeof record);
        const char *const profiles = findings->data + at + sizeof record;
        if (record.n_profiles > (findings->size - at - sizeof record) / sizeof *survey->profiles) break;
        if (record.input == survey->input && record.n_profiles != survey->columns.count) break;
        at += sizeof record + record.n_profiles * sizeof *survey->profiles;
        if (record.input != survey->input) continue;
        for (size_t i = 0; i < record.n_profiles; i++)
            merge_profile(&survey->profiles[i], profiles + i * sizeof *survey->profiles, n_lines, is_first);
        is_first = false;
        n_lines += record.n_lines;
        if (record.from >= share->from) continue;
        survey->file->head.first_data_line += record.n_lines;
        survey->file->n_rows_before += record.n_rows;
    }
    if (at == findings->size && !is_first) return TV_OK;
    return tv_fail(err, TV_ERR_IO, "the survey of %s is damaged", tv_input_name(survey->file->input));
}
