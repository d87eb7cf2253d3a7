#include "audit/receipt/verify.h"

#include "audit/receipt/checks.h"
#include "audit/receipt/witness.h"
#include "base/list.h"
#include "base/path.h"

#include <inttypes.h>

#define MAX_NOTES 10

static struct tv_field fields[] = {TV_REPORT_FIELD("part", TV_STR),  TV_REPORT_FIELD("name", TV_STR),
                                   TV_REPORT_FIELD("same", TV_BOOL), TV_REPORT_FIELD("recorded", TV_STR),
                                   TV_REPORT_FIELD("found", TV_STR), TV_REPORT_FIELD("how", TV_STR)};
static const struct tv_schema schema = TV_REPORT_SCHEMA(fields);

struct verifying {
    const struct tv_audit *audit;
    struct tv_findings checks;
    const char *here;    /* the folder from which the chain's paths start */
    bool is_one_receipt; /* which notes then need not name */
    bool blames_release; /* the files are the same, and another release made the receipt */
};

/* Does nothing after a difference, from which all later ones would follow. */
static tv_status check(struct verifying *verifying, const struct tv_recipe *recipe, const char *part,
                       const char *name, const char *recorded, const char *found, struct tv_error *err)
{
    struct tv_arena *const arena = verifying->audit->arena;
    if (verifying->checks.first_failed) return TV_OK;
    TV_NEED(name && found, err);
    return tv_findings_add(arena, &verifying->checks,
                           (struct tv_finding){recipe, part, tv_arena_printf(arena, "%s", name), recorded,
                                               tv_arena_printf(arena, "%s", found), "rerun"},
                           err);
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

/* Whether an error says something of the pipeline and its inputs, and not of this machine. */
static bool is_refusal(tv_status status)
{
    return tv_status_tag(status) && status != TV_ERR_IO && status != TV_ERR_MEMORY &&
           status != TV_ERR_CAPACITY;
}

static bool is_of_other_release(const struct tv_receipt *receipt)
{
    return strcmp(receipt->release, TV_VERSION) != 0;
}

/* A stream's bytes depend on the settings, and those of Parquet name the release, so the table decides. */
static bool may_vary(const struct tv_receipt *receipt, const struct tv_receipt_file *output)
{
    const struct tv_format *const format = tv_format_of_path(output->path);
    return output->varies || (is_of_other_release(receipt) && format && format->typed);
}

static tv_status read_digest(struct tv_context *context, const char *path, struct tv_hex *out,
                             struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_witness witness = {.takes_digest = true};
    const struct tv_node *scan = NULL;
    const char *command = "tv-read";
    TV_TRY(tv_scan_new(&arena,
                       tv_dataset_new(&arena, (struct tv_strings){1, &path}, &(struct tv_read_options){0}), 1,
                       &scan, err));
    TV_TRY(
        tv_witness_rows(&(struct tv_plan){context, &arena, .commands = {1, &command}}, scan, &witness, err));
    *out = witness.digest;
    return TV_OK;
}

static tv_status check_output(struct verifying *verifying, const struct tv_recipe *recipe, size_t index,
                              const struct tv_receipt *found, bool is_part, struct tv_error *err)
{
    struct tv_arena *const arena = verifying->audit->arena;
    const struct tv_receipt_file *const recorded = &recipe->receipt.outputs.at[index];
    const struct tv_receipt_file *const given =
        index < found->outputs.count && strcmp(tv_path_from_here(found->outputs.at[index].path),
                                               tv_path_from_here(recorded->path)) == 0
            ? &found->outputs.at[index]
            : NULL;
    const char *const name = recipe->output_paths.at[index];
    const bool varied = given && may_vary(&recipe->receipt, recorded) &&
                        (recorded->varies || strcmp(given->sha256, recorded->sha256) != 0);
    if (varied && is_part && recipe->receipt.digest) return TV_OK;
    if (!varied || is_part)
        return check(verifying, recipe, "output", name, tv_finding_describe(arena, recorded),
                     tv_finding_describe(arena, given), err);
    struct tv_hex stored;
    /* The file may have been renamed, and the working folder is the recipe's. */
    const char *const now = recipe->outputs[index]->now.path;
    const char *const path = tv_arena_printf(arena, "%s%s", *now == '/' ? "" : verifying->here, now);
    TV_NEED(path, err);
    TV_TRY(read_digest(verifying->audit->context, path, &stored, err));
    return check(verifying, recipe, "output", name, tv_arena_printf(arena, "digest %s", stored.text),
                 tv_arena_printf(arena, "digest %s", found->digest), err);
}

static tv_status check_results(struct verifying *verifying, const struct tv_recipe *recipe,
                               const struct tv_receipt *found, bool are_parts, struct tv_error *err)
{
    struct tv_arena *const arena = verifying->audit->arena;
    const struct tv_receipt *const recorded = &recipe->receipt;
    /* Jobs on a cluster count no stage. */
    const bool is_counted = recorded->version == 1 || recorded->stages[recorded->n_stages - 1].rows_out.given;
    for (size_t i = 0; is_counted && i < found->n_stages; i++)
        TV_TRY(check(verifying, recipe, "stage", recorded->stages[i].command,
                     describe_stage(arena, &recorded->stages[i]), describe_stage(arena, &found->stages[i]),
                     err));
    if (recorded->digest)
        TV_TRY(check(verifying, recipe, "output", "digest", recorded->digest, found->digest, err));
    for (size_t i = 0; i < recorded->outputs.count; i++)
        TV_TRY(check_output(verifying, recipe, i, found, are_parts, err));
    if (recorded->version == 1 || found->outputs.count <= recorded->outputs.count) return TV_OK;
    const struct tv_receipt_file *const extra = &found->outputs.at[recorded->outputs.count];
    if (recorded->outputs.count == 0 && !are_parts && recorded->digest) return TV_OK; /* a pipe or a device */
    return check(verifying, recipe, "output", extra->path, tv_finding_describe(arena, NULL),
                 tv_finding_describe(arena, extra), err);
}

static tv_status run_again(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    struct verifying *const verifying = state;
    const struct tv_receipt *const recorded = &recipe->receipt;
    /* What a run holds open is given back before the next. */
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_rerun rerun;
    struct tv_receipt found = {0};
    struct tv_witness witness = {.takes_digest = recorded->digest != NULL, .log.is_dry = true};
    if (recorded->outputs.count > 0) witness.takes_digest |= may_vary(recorded, recorded->outputs.at);
    TV_TRY(
        tv_recipe_prepare(&(struct tv_audit){verifying->audit->context, &arena, verifying->audit->invocation},
                          recipe, &rerun, err));
    const tv_status status = recorded->version == 1
                                 ? tv_witness_rows(&rerun.plan, rerun.root, &witness, err)
                                 : tv_witness_run(&rerun.plan, &rerun.pipeline, &witness, err);
    if (status != TV_OK) {
        tv_pipeline_blame(&rerun.pipeline, err);
        if (!is_of_other_release(recorded) || !is_refusal(err->status)) return err->status;
        return check(verifying, recipe, "output", recorded->digest ? "digest" : recipe->name,
                     recorded->digest ? recorded->digest : "a table",
                     tv_arena_printf(&arena, "%s [%s]", err->message, tv_status_tag(err->status)), err);
    }
    const char *const redirected =
        rerun.redirected || recorded->outputs.count != 1 ? rerun.redirected : recorded->outputs.at->path;
    TV_TRY(tv_witness_results(&rerun.plan, &witness, redirected, &found, err));
    return check_results(verifying, recipe, &found,
                         tv_pipeline_last(&rerun.pipeline)->verb->place_rows != NULL, err);
}

static const char *title_of(const struct verifying *verifying, const struct tv_recipe *recipe)
{
    return verifying->is_one_receipt ? "the receipt" : recipe->path;
}

static tv_status check_runs(struct verifying *verifying, const struct tv_chain *chain, struct tv_error *err)
{
    struct tv_context *const context = verifying->audit->context;
    verifying->here = chain->makers.here;
    for (size_t i = 0; !verifying->checks.first_failed && i < chain->recipes.count; i++) {
        struct tv_recipe *const recipe = chain->recipes.at[i];
        TV_TRY(tv_recipe_visit(context, recipe, run_again, verifying, err));
        verifying->blames_release = verifying->checks.first_failed && is_of_other_release(&recipe->receipt);
        if (!verifying->blames_release) continue;
        const char *const release = recipe->receipt.release;
        tv_note(
            context,
            "the release changed the result: %s was made by release %s, this is %s, and the inputs are the "
            "same; see tv-changes(7)",
            title_of(verifying, recipe), release, TV_VERSION);
        TV_TRY(tv_findings_add(
            verifying->audit->arena, &verifying->checks,
            (struct tv_finding){recipe, "release", "changed the result", release, TV_VERSION, "rerun"}, err));
    }
    return TV_OK;
}

static tv_status add_row(struct tv_report *report, const struct tv_finding *check, bool is_same,
                         struct tv_error *err)
{
    const struct tv_value row[TV_COUNT(fields)] = {tv_value_text(check->part),
                                                   tv_value_text(check->name),
                                                   tv_value_bool(is_same),
                                                   tv_value_text(check->recorded),
                                                   tv_value_text(is_same ? NULL : check->found),
                                                   tv_value_text(check->how)};
    return tv_report_add(report, row, err);
}

/* The differences come last, where they are seen. */
static tv_status report_checks(const struct verifying *verifying, struct tv_report *report,
                               struct tv_error *err)
{
    const struct tv_findings checks = verifying->checks;
    size_t n_failed = 0;
    for (const struct tv_finding *check = checks.at; check != TV_END(checks); check++)
        if (tv_finding_holds(check)) TV_TRY(add_row(report, check, true, err));
    for (const struct tv_finding *check = checks.at; check != TV_END(checks); check++) {
        if (tv_finding_holds(check)) continue;
        TV_TRY(add_row(report, check, false, err));
        if (check->recipe && !verifying->blames_release && ++n_failed <= MAX_NOTES)
            tv_note(verifying->audit->context, "%s %s %s %s", check->part, tv_quote_text(check->name).text,
                    tv_finding_complaint(check), title_of(verifying, check->recipe));
    }
    return TV_OK;
}

/* A path is a receipt's unless a receipt is kept for it, or its name says that it is a table. */
static tv_status open_chain(struct verifying *verifying, const char *path, struct tv_chain *chain,
                            struct tv_error *err)
{
    struct tv_chain_file *file = NULL;
    TV_TRY(tv_chain_add_file(chain, path, &file, err));
    if (file->maker) {
        verifying->is_one_receipt = false;
        return TV_OK;
    }
    const struct tv_format *const format = tv_format_of_path(path);
    const bool is_table = format && strcmp(format->name, "json") != 0;
    *chain = (struct tv_chain){.audit = chain->audit};
    if (!is_table) return tv_chain_add_receipt(chain, path, err);
    if (tv_chain_fail_unproved(chain, path, err) != TV_ERR_CHECK_FAILED) return err->status;
    tv_note(verifying->audit->context, "%s", err->message);
    return tv_findings_add(chain->audit->arena, &verifying->checks,
                           (struct tv_finding){NULL, "file", path, "no receipt", "unproved", "listing"}, err);
}

static tv_status verify_one(struct verifying *verifying, const char *path, bool only_hashes,
                            struct tv_report *report, struct tv_error *err)
{
    struct tv_chain chain = {.audit = verifying->audit};
    TV_TRY(open_chain(verifying, path, &chain, err));
    TV_TRY(tv_chain_check(&chain, &verifying->checks, err));
    for (size_t i = 0; i < chain.recipes.count; i++)
        if (chain.recipes.at[i]->receipt.version == 1)
            tv_note(verifying->audit->context,
                    "%s is of version 1 and holds no hash of the output, which is not checked",
                    title_of(verifying, chain.recipes.at[i]));
    if (!only_hashes) TV_TRY(check_runs(verifying, &chain, err));
    return report_checks(verifying, report, err);
}

tv_status tv_audit_verify(const struct tv_audit *audit, struct tv_strings paths, bool only_hashes,
                          bool *differs, struct tv_error *err)
{
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    *differs = false;
    for (size_t i = 0; i < paths.count; i++) {
        TV_AUTO_ARENA struct tv_arena arena = {0};
        const struct tv_audit own = {audit->context, &arena, audit->invocation};
        struct verifying verifying = {.audit = &own, .is_one_receipt = paths.count == 1};
        TV_TRY(verify_one(&verifying, paths.at[i], only_hashes, &report, err));
        *differs |= verifying.checks.first_failed != NULL;
        if (paths.count > 1)
            TV_TRY(add_row(&report, &(struct tv_finding){.part = "receipt", .name = paths.at[i]},
                           !verifying.checks.first_failed, err));
    }
    return tv_report_write(&report, audit, err);
}
