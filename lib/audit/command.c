#include "audit/command.h"

#include "audit/lineage/why.h"
#include "audit/receipt/graph.h"
#include "audit/receipt/verify.h"
#include "audit/report/reports.h"
#include "base/member.h"
#include "base/suggest.h"
#include "dataset/options.h"

#include <stdlib.h>
#include <unistd.h>

struct audit_args {
    bool tee;
    bool dropped;
    bool show;
    bool only_hashes;
    const char *by;
};

static const struct tv_option options[] = {
    {0, "tee", TV_OPT_FLAG, offsetof(struct audit_args, tee), NULL,
     "pass the table on, and summarise on standard error"},
    {0, "dropped", TV_OPT_FLAG, offsetof(struct audit_args, dropped), NULL,
     "for rows: list those that are not selected"},
    {'b', "by", TV_OPT_COLUMNS, offsetof(struct audit_args, by), "COLS", "for groups: the keys"},
    {0, "show", TV_OPT_FLAG, offsetof(struct audit_args, show), NULL,
     "for why: give the input rows' values too"},
    {0, "hashes", TV_OPT_FLAG, offsetof(struct audit_args, only_hashes), NULL,
     "for verify: check the files, and run no pipeline again"},
    {0},
};

const struct tv_command tv_audit_command = {
    .name = "tv-audit",
    .summary = "explain a table, trace a row, or verify a file",
    .usage = "[--tee | rows | schema | batches | digest | groups --by COLS]\n"
             "why FILE:ROW | why ROW PIPELINE | why-not SOURCE:ROW FILE|PIPELINE\n"
             "verify FILE|RECEIPT... | graph FILE",
    .example = "tv-audit why 1 'tv-read sales.csv | tv-group --by region'",
    .options = options,
    .args_size = sizeof(struct audit_args),
    .shared = TV_TAKES_TABLE,
    .operands = TV_FILE_OPERANDS,
};

enum report { SUMMARY, ROWS, SCHEMA, BATCHES, GROUPS, DIGEST, WHY, WHY_NOT, VERIFY, GRAPH, N_REPORTS };

static const struct {
    const char *name;
    size_t n_operands; /* at least */
    size_t max_operands;
    const char *operands;
} reports[N_REPORTS] = {
    [SUMMARY] = {.name = "summary"},
    [ROWS] = {.name = "rows"},
    [SCHEMA] = {.name = "schema"},
    [BATCHES] = {.name = "batches"},
    [GROUPS] = {.name = "groups"},
    [DIGEST] = {.name = "digest"},
    [WHY] = {"why", 1, 2, "FILE:ROW, or a row number and a pipeline in quotes"},
    [WHY_NOT] = {"why-not", 2, 2, "SOURCE:ROW, and a file or a pipeline in quotes"},
    [VERIFY] = {"verify", 1, SIZE_MAX, "a file or a receipt"},
    [GRAPH] = {"graph", 1, 1, "a file"},
};

static tv_status hint_at_input(const char *word, struct tv_error *err)
{
    return access(word, F_OK) == 0 ? tv_hint(err, "to read that file, write -i %s", word) : err->status;
}

static tv_status find_report(struct tv_strings words, enum report *out, struct tv_error *err)
{
    *out = SUMMARY;
    if (words.count == 0) return TV_OK;
    struct tv_suggestion suggestion = {.typed = words.at[0]};
    for (; *out < N_REPORTS && strcmp(reports[*out].name, words.at[0]) != 0; ++*out)
        tv_suggestion_offer(&suggestion, reports[*out].name);
    if (*out == N_REPORTS) {
        tv_fail(err, TV_ERR_USAGE, "no report %s", tv_quote_text(words.at[0]).text);
        if (suggestion.best) return tv_hint(err, "did you mean \"%s\"?", suggestion.best);
        tv_hint(err, "there are rows, schema, batches, groups, digest, why, why-not, verify and graph");
        return hint_at_input(words.at[0], err);
    }
    const size_t n_operands = reports[*out].n_operands;
    if (words.count - 1 >= n_operands && words.count - 1 <= reports[*out].max_operands) return TV_OK;
    if (n_operands > 0) return tv_fail(err, TV_ERR_USAGE, "%s takes %s", words.at[0], reports[*out].operands);
    tv_fail(err, TV_ERR_USAGE, "unexpected argument %s", tv_quote_text(words.at[1]).text);
    return hint_at_input(words.at[1], err);
}

static tv_status check_options(const struct tv_invocation *invocation, enum report report,
                               struct tv_error *err)
{
    const struct audit_args *const args = invocation->args;
    const struct tv_common *const common = &invocation->common;
    if (args->tee && report != SUMMARY) return tv_fail(err, TV_ERR_USAGE, "--tee is only for the summary");
    if (args->dropped && report != ROWS) return tv_fail(err, TV_ERR_USAGE, "--dropped is only for rows");
    if (args->show && report != WHY) return tv_fail(err, TV_ERR_USAGE, "--show is only for why");
    if (args->only_hashes && report != VERIFY)
        return tv_fail(err, TV_ERR_USAGE, "--hashes is only for verify");
    if (!args->by != (report != GROUPS))
        return tv_fail(err, TV_ERR_USAGE, args->by ? "--by is only for groups" : "groups needs --by");
    const struct tv_read_options *const read = &common->read;
    const bool reads = common->input || tv_read_options_retype(read) || tv_read_option_unused(read, 0) ||
                       read->infer.given || read->live || read->from || read->source_column;
    if (reads && reports[report].n_operands > 0)
        return tv_fail(err, TV_ERR_USAGE,
                       "%s reads what its pipeline says, so options for input belong there",
                       reports[report].name);
    return TV_OK;
}

static tv_status parse_row(const char *text, uint64_t *row, struct tv_error *err)
{
    char *end = NULL;
    *row = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end)
        return tv_fail(err, TV_ERR_USAGE, "%s is not a row number", tv_quote_text(text).text);
    if (*row > 0 && *row >> TV_ORIGIN_ROW_BITS == 0) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "row %.30s is out of range%s", text,
                   *row == 0 ? ": rows count from 1" : "");
}

static tv_status parse_place(struct tv_arena *arena, const char *place, const char **path, uint64_t *row,
                             struct tv_error *err)
{
    const char *const colon = strrchr(place, ':');
    if (!colon) return tv_fail(err, TV_ERR_USAGE, "%s is not FILE:ROW", tv_quote_text(place).text);
    TV_NEED(*path = tv_arena_text(arena, place, (size_t)(colon - place)), err);
    return parse_row(colon + 1, row, err);
}

static tv_status why(const struct tv_audit *audit, struct tv_strings words, bool show, struct tv_error *err)
{
    struct tv_route *route = NULL;
    const char *path = NULL;
    uint64_t row = 0;
    if (words.count == 1 && !strchr(words.at[0], ':'))
        return tv_fail(err, TV_ERR_USAGE, "why takes %s", reports[WHY].operands);
    TV_TRY(words.count == 1 ? parse_place(audit->arena, words.at[0], &path, &row, err)
                            : parse_row(words.at[0], &row, err));
    TV_TRY(path ? tv_route_to_file(audit, path, &route, err)
                : tv_route_of_pipeline(audit, words.at[1], &route, err));
    return tv_audit_why(route, row, show, err);
}

static tv_status why_not(const struct tv_audit *audit, struct tv_strings words, struct tv_error *err)
{
    struct tv_route *route = NULL;
    const char *path = NULL;
    uint64_t row = 0;
    struct stat info;
    TV_TRY(parse_place(audit->arena, words.at[0], &path, &row, err));
    const bool is_file = tv_path_stat(words.at[1], &info) == 0 || !strstr(words.at[1], "tv-");
    TV_TRY((is_file ? tv_route_to_file : tv_route_of_pipeline)(audit, words.at[1], &route, err));
    return tv_audit_why_not(route, path, row, err);
}

tv_status tv_audit_run(struct tv_tool *tool, struct tv_bytes *side_report, struct tv_error *err)
{
    const struct tv_audit audit = {&tool->context, &tool->arena, &tool->invocation};
    const struct audit_args *const args = tool->invocation.args;
    enum report report = SUMMARY;
    bool differs = false;
    TV_TRY(find_report(tool->invocation.operands, &report, err));
    TV_TRY(check_options(&tool->invocation, report, err));
    struct tv_strings words = tool->invocation.operands; /* after the report's name */
    if (words.count > 0) words = (struct tv_strings){words.count - 1, words.at + 1};
    /* Most cells of these have nothing to say, and read better blank. */
    if (!args->tee && (report == SUMMARY || report == WHY_NOT || report == VERIFY))
        tool->invocation.common.destination.options.null_text = "";
    switch (report) {
    case ROWS:
        return tv_audit_rows(&audit, args->dropped, err);
    case SCHEMA:
        return tv_audit_schema(&audit, err);
    case BATCHES:
        return tv_audit_batches(&audit, err);
    case GROUPS:
        return tv_audit_groups(&audit, args->by, err);
    case DIGEST:
        return tv_audit_digest(&audit, err);
    case WHY:
        return why(&audit, words, args->show, err);
    case WHY_NOT:
        return why_not(&audit, words, err);
    case GRAPH:
        return tv_audit_graph(&audit, words.at[0], err);
    case VERIFY:
        TV_TRY(tv_audit_verify(&audit, words, args->only_hashes, &differs, err));
        tool->exit_status = differs;
        return TV_OK;
    default:
        return args->tee ? tv_audit_tee(&audit, side_report, err) : tv_audit_summary(&audit, err);
    }
}
