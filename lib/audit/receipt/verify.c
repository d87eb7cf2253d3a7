#include "audit/receipt/verify.h"

#include "audit/receipt/witness.h"
#include "audit/rerun.h"

#include <inttypes.h>
#include <unistd.h>

static struct tv_field fields[] = {TV_REPORT_FIELD("part", TV_STR), TV_REPORT_FIELD("name", TV_STR),
                                   TV_REPORT_FIELD("same", TV_BOOL), TV_REPORT_FIELD("recorded", TV_STR),
                                   TV_REPORT_FIELD("found", TV_STR)};
static const struct tv_schema schema = TV_REPORT_SCHEMA(fields);

struct verifying {
    const struct tv_audit *audit;
    const char *path;
    const char *title; /* what notes call the receipt */
    struct tv_receipt recorded;
    struct tv_receipt found;
    struct tv_report *report;
    bool differs;
    bool blames_release; /* the inputs are the same, and another release made the receipt */
};

/* `found` is shown only where it differs. A NULL text means no memory. */
static tv_status check(struct verifying *verifying, const char *part, const char *name, const char *recorded,
                       const char *found, struct tv_error *err)
{
    TV_NEED(recorded && found, err);
    verifying->differs = strcmp(recorded, found) != 0;
    if (verifying->differs && !verifying->blames_release)
        tv_note(verifying->audit->context, "%s %s differs from %s", part, tv_quote_text(name).text,
                verifying->title);
    const struct tv_value row[TV_COUNT(fields)] = {
        tv_value_text(part), tv_value_text(name), tv_value_bool(!verifying->differs), tv_value_text(recorded),
        tv_value_text(verifying->differs ? found : NULL)};
    return tv_report_add(verifying->report, row, err);
}

static const char *describe_input(struct tv_arena *arena, const struct tv_receipt_input *input)
{
    return input->sha256
               ? tv_arena_printf(arena, "%" PRIu64 " bytes, SHA-256 %s", input->n_bytes.value, input->sha256)
               : "no such file";
}

static const char *describe_count(struct tv_arena *arena, struct tv_count count)
{
    return count.given ? tv_arena_printf(arena, "%" PRIu64, count.value) : "uncounted";
}

static const char *describe_stage(struct tv_arena *arena, const struct tv_receipt_stage *stage)
{
    const char *const in = describe_count(arena, stage->rows_in);
    const char *const out = describe_count(arena, stage->rows_out);
    return in && out ? tv_arena_printf(arena, "%s rows in, %s out", in, out) : NULL;
}

static tv_status check_lists(const struct verifying *verifying, struct tv_strings paths,
                             struct tv_strings commands, struct tv_error *err)
{
    const struct tv_receipt *const recorded = &verifying->recorded;
    const char *list = recorded->n_inputs != paths.count ? "inputs" : NULL;
    for (size_t i = 0; !list && i < paths.count; i++)
        if (strcmp(recorded->inputs[i].path, paths.at[i]) != 0) list = "inputs";
    if (recorded->n_stages != commands.count) list = "stages";
    for (size_t i = 0; !list && i < commands.count; i++)
        if (strcmp(recorded->stages[i].command, commands.at[i]) != 0) list = "stages";
    if (!list) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a receipt: its %s are not those of its pipeline",
                   verifying->path, list);
}

static tv_status check_inputs(struct verifying *verifying, struct tv_rerun *rerun, struct tv_error *err)
{
    struct tv_arena *const arena = verifying->audit->arena;
    struct tv_strings paths;
    TV_TRY(tv_plan_files(arena, rerun->root, &paths, err));
    TV_TRY(check_lists(verifying, paths, rerun->plan.commands, err));
    for (size_t i = 0; i < paths.count; i++)
        if (strcmp(paths.at[i], "-") == 0 || access(paths.at[i], F_OK) == 0)
            TV_TRY(tv_check_rereadable((struct tv_strings){1, &paths.at[i]}, err));
    TV_TRY(tv_witness_inputs(&rerun->plan, paths, &verifying->found, err));
    for (size_t i = 0; !verifying->differs && i < paths.count; i++)
        TV_TRY(check(verifying, "input", paths.at[i], describe_input(arena, &verifying->recorded.inputs[i]),
                     describe_input(arena, &verifying->found.inputs[i]), err));
    return TV_OK;
}

/* Whether an error says something of the pipeline and its inputs, and not of this machine. */
static bool is_refusal(tv_status status)
{
    return tv_status_tag(status) && status != TV_ERR_IO && status != TV_ERR_MEMORY &&
           status != TV_ERR_CAPACITY;
}

static tv_status check_run(struct verifying *verifying, struct tv_rerun *rerun, struct tv_error *err)
{
    struct tv_arena *const arena = verifying->audit->arena;
    const struct tv_receipt *const recorded = &verifying->recorded;
    struct tv_receipt *const found = &verifying->found;
    struct tv_witness witness = {0};
    const struct tv_node *root = NULL;
    TV_TRY(tv_witness_plan(&rerun->plan, &witness, rerun->root, &root, err));
    if (tv_plan_exhaust(&rerun->plan, root, NULL, NULL, err) != TV_OK) {
        tv_pipeline_blame(&rerun->pipeline, err);
        if (!verifying->blames_release || !is_refusal(err->status)) return err->status;
        return check(verifying, "output", "digest", recorded->digest,
                     tv_arena_printf(arena, "%s [%s]", err->message, tv_status_tag(err->status)), err);
    }
    TV_TRY(tv_witness_results(&rerun->plan, &witness, found, err));
    for (size_t i = 0; !verifying->differs && i < found->n_stages; i++)
        TV_TRY(check(verifying, "stage", found->stages[i].command,
                     describe_stage(arena, &recorded->stages[i]), describe_stage(arena, &found->stages[i]),
                     err));
    return verifying->differs ? TV_OK
                              : check(verifying, "output", "digest", recorded->digest, found->digest, err);
}

static tv_status verify_one(struct verifying *verifying, struct tv_error *err)
{
    const struct tv_audit *const audit = verifying->audit;
    struct tv_rerun rerun;
    TV_TRY(tv_receipt_load(audit->context, audit->arena, verifying->path, &verifying->recorded, err));
    if (verifying->recorded.clock.given) audit->context->clock_seconds = (int64_t)verifying->recorded.clock.value;
    const char *const release = verifying->recorded.release;
    const bool is_other_release = strcmp(release, TV_VERSION) != 0;
    if (tv_rerun_prepare(audit, verifying->recorded.pipeline, &rerun, err) != TV_OK) {
        if (!is_other_release) return tv_error_prefix(err, "the pipeline of %s: ", verifying->path);
        return tv_error_prefix(err, "the pipeline of %s, which release %s ran, is refused by release %s: ",
                               verifying->path, release, TV_VERSION);
    }
    TV_TRY(check_inputs(verifying, &rerun, err));
    if (verifying->differs) return TV_OK;
    verifying->blames_release = is_other_release;
    TV_TRY(check_run(verifying, &rerun, err));
    if (!verifying->differs || !is_other_release) return TV_OK;
    tv_note(
        audit->context,
        "the release changed the result: %s was made by release %s, this is %s, and the inputs are the same; "
        "see tv-changes(7)",
        verifying->title, release, TV_VERSION);
    return check(verifying, "release", "changed the result", release, TV_VERSION, err);
}

tv_status tv_audit_verify(const struct tv_audit *audit, struct tv_strings paths, bool *differs,
                          struct tv_error *err)
{
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    *differs = false;
    for (size_t i = 0; i < paths.count; i++) {
        /* What a run holds open is given back before the next. */
        TV_AUTO_ARENA struct tv_arena arena = {0};
        struct tv_audit own = *audit;
        own.arena = &arena;
        struct verifying verifying = {.audit = &own,
                                      .path = paths.at[i],
                                      .title = paths.count > 1 ? paths.at[i] : "the receipt",
                                      .report = &report};
        TV_TRY(verify_one(&verifying, err));
        *differs |= verifying.differs;
        const struct tv_value verdict[TV_COUNT(fields)] = {
            tv_value_text("receipt"), tv_value_text(paths.at[i]), tv_value_bool(!verifying.differs),
            tv_value_text(NULL), tv_value_text(NULL)};
        if (paths.count > 1) TV_TRY(tv_report_add(&report, verdict, err));
    }
    return tv_report_write(&report, audit, err);
}
