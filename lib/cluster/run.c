/* A whole run: launch, read how the jobs ended, try again where that can help, and finish on this node. */
#include "cluster/folder.h"
#include "cluster/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define N_TRIES 3

static tv_status finish_here(const struct tv_rounds *rounds, struct tv_error *err)
{
    const struct tv_stage *const last = tv_pipeline_last(rounds->cluster->pipeline);
    rounds->cluster->plan->optimizing = (struct tv_optimizing){.reads_all_rows = true, .keeps_columns = true};
    return tv_verb_run(last->verb, &last->lowering, rounds->root, err);
}

/* --job is CAUTION.ROUND.SHARD, and the round after the last is the one that gives the output. */
static tv_status run_one_job(const struct tv_cluster *cluster, struct tv_error *err)
{
    const char *at = cluster->options->job;
    size_t numbers[3] = {0};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < TV_COUNT(numbers); i++) {
        char *end = NULL;
        numbers[i] = strtoul(at, &end, 10);
        is_valid = end > at && *end == (i + 1 < TV_COUNT(numbers) ? '.' : '\0');
        at = end + 1;
    }
    struct tv_rounds rounds;
    TV_TRY(tv_rounds_init(cluster, (enum tv_caution)(numbers[0] % TV_N_CAUTIONS), numbers[2], &rounds, err));
    if (is_valid && numbers[0] < TV_N_CAUTIONS && rounds.shard < rounds.n_shards) {
        TV_TRY(tv_rounds_cut(&rounds, err));
        for (const struct tv_round *round = rounds.first; round; round = round->next)
            if (round->number == numbers[1] && rounds.shard < round->n_jobs)
                return tv_round_run_job(&rounds, round, err);
        if (numbers[1] == rounds.count + 1 && rounds.shard == 0) return finish_here(&rounds, err);
    }
    return tv_fail(err, TV_ERR_USAGE, "this pipeline has no job %s",
                   tv_quote_text(cluster->options->job).text);
}

static tv_status read_job_file(const struct tv_rounds *rounds, const struct tv_round *round, size_t job,
                               const char *ending, struct tv_bytes *out, struct tv_error *err)
{
    const struct tv_plan *const plan = rounds->cluster->plan;
    const char *const path = tv_job_file(plan->arena, round, job, ending);
    TV_NEED(path, err);
    return tv_input_read_file(plan->context, path, out, err);
}

/* Gives the error of the first job that left one, as that of the earliest rows, or else TV_OK. */
static tv_status find_failure(const struct tv_rounds *rounds, const struct tv_round *round,
                              struct tv_error *err)
{
    for (size_t job = 0; job < round->n_jobs; job++) {
        if (!tv_job_has(round, job, "failed")) continue;
        TV_AUTO_BYTES struct tv_bytes saved = {0};
        TV_TRY(read_job_file(rounds, round, job, "failed", &saved, err));
        if (saved.size != sizeof *err) continue;
        memcpy(err, saved.data, sizeof *err);
        err->message[sizeof err->message - 1] = err->hint[sizeof err->hint - 1] = '\0';
        if (err->status > TV_OK && err->status <= TV_ERR_CHECK_FAILED) return err->status;
    }
    return TV_OK;
}

static tv_status forget_failures(const struct tv_rounds *rounds, struct tv_error *err)
{
    for (const struct tv_round *round = rounds->first; round; round = round->next)
        for (size_t job = 0; job < round->n_jobs; job++) {
            const char *const path = tv_job_file(rounds->cluster->plan->arena, round, job, "failed");
            TV_NEED(path, err);
            (void)unlink(path);
        }
    return TV_OK;
}

/* A round's folder is named after its inputs' sizes and times, so a job that saw other ones has used
 * another. */
static tv_status check_inputs_unchanged(const struct tv_rounds *rounds, struct tv_error *err)
{
    struct tv_rounds now;
    TV_TRY(tv_rounds_init(rounds->cluster, rounds->caution, 0, &now, err));
    TV_TRY(tv_rounds_cut(&now, err));
    const struct tv_round *a = rounds->first, *b = now.first;
    for (; a && b && strcmp(a->folder, b->folder) == 0; a = a->next)
        b = b->next;
    if (!a && !b) return TV_OK;
    tv_fail(err, TV_ERR_IO, "an input was changed while the jobs were reading it");
    return tv_hint(err, "run it again when the files are complete");
}

static tv_status fail_lost(const struct tv_rounds *rounds, const struct tv_round *round, struct tv_error *err)
{
    size_t job = 0;
    while (job + 1 < round->n_jobs && tv_job_has(round, job, "done"))
        job++;
    const char *const message = tv_rounds_last_message(rounds);
    TV_NEED(message, err);
    tv_fail(err, TV_ERR_IO, "job %zu of round %zu was lost %d times%s%s", job + 1, round->number, N_TRIES,
            *message ? ": " : "", message);
    return tv_hint(err, "see %s/" TV_CLUSTER_LOG "; the same command goes on from the jobs that finished",
                   rounds->work_dir);
}

static const struct tv_round *first_unfinished(const struct tv_round *round)
{
    while (round && tv_round_count_unfinished(round) == 0)
        round = round->next;
    return round;
}

/* Sets *failed to the round of a job that left an error. */
static tv_status run_rounds(const struct tv_rounds *rounds, const struct tv_round **failed,
                            struct tv_error *err)
{
    int n_tries = 0;
    for (const struct tv_round *round = first_unfinished(rounds->first); round;) {
        if (n_tries++ == N_TRIES) return fail_lost(rounds, round, err);
        TV_TRY(forget_failures(rounds, err));
        TV_TRY(tv_rounds_launch(rounds, err));
        const struct tv_round *const reached = first_unfinished(round);
        if (reached != round) n_tries = 1;
        round = reached;
        if (round) TV_TRY(check_inputs_unchanged(rounds, err));
        if (!round || find_failure(rounds, round, err) == TV_OK) continue;
        *failed = round;
        return err->status;
    }
    return TV_OK;
}

static tv_status take_notes(const struct tv_rounds *rounds, struct tv_error *err)
{
    for (const struct tv_round *round = rounds->first; round; round = round->next)
        for (size_t job = 0; job < round->n_jobs; job++) {
            TV_AUTO_BYTES struct tv_bytes notes = {0};
            TV_TRY(read_job_file(rounds, round, job, "done", &notes, err));
            for (size_t at = 0, length = 0; at < notes.size; at += length + 1) {
                length = strnlen(notes.data + at, notes.size - at);
                tv_note(rounds->cluster->plan->context, "%.*s", (int)length, notes.data + at);
            }
        }
    return TV_OK;
}

static tv_status run_and_report(const struct tv_rounds *rounds, const struct tv_round **failed,
                                struct tv_bytes *report, struct tv_error *err)
{
    size_t *const n_unfinished = tv_arena_array(rounds->cluster->plan->arena, rounds->count, sizeof(size_t));
    TV_NEED(n_unfinished, err);
    for (const struct tv_round *round = rounds->first; round; round = round->next)
        n_unfinished[round->number - 1] = tv_round_count_unfinished(round);
    TV_TRY(run_rounds(rounds, failed, err));
    for (const struct tv_round *round = rounds->first; round; round = round->next)
        tv_bytes_printf(report, "round %zu: %zu of %zu jobs run, %" PRIu64 " bytes written\n", round->number,
                        n_unfinished[round->number - 1], round->n_jobs, tv_folder_bytes(round->folder));
    return take_notes(rounds, err);
}

static enum tv_caution next_caution(const struct tv_round *failed, tv_status status)
{
    if (failed && failed->guesses_types) return TV_SURVEY_TYPES;
    const bool is_in_text = status == TV_ERR_BAD_INPUT || status == TV_ERR_CAPACITY;
    return failed && failed->tests_cuts && is_in_text ? TV_KEEP_TEXT_WHOLE : TV_N_CAUTIONS;
}

tv_status tv_cluster_run(const struct tv_cluster *cluster, struct tv_bytes *report, struct tv_error *err)
{
    if (cluster->options->job) return run_one_job(cluster, err);
    struct tv_rounds rounds;
    const struct tv_round *failed = NULL;
    tv_status status = TV_OK;
    for (enum tv_caution caution = TV_GUESS_TYPES; caution != TV_N_CAUTIONS;
         caution = next_caution(failed, status)) {
        failed = NULL;
        TV_TRY(tv_rounds_init(cluster, caution, 0, &rounds, err));
        TV_TRY(tv_rounds_cut(&rounds, err));
        status = run_and_report(&rounds, &failed, report, err);
    }
    if (status != TV_OK && !failed) return status; /* what is done is kept for the next try */
    if (rounds.count == 0)
        tv_note(cluster->plan->context, "this runs on one node: %s",
                rounds.obstacles ? rounds.obstacles->reason : "it only reads and writes");
    if (status == TV_OK) status = finish_here(&rounds, err);
    if (!cluster->options->work_dir) tv_folder_remove(rounds.work_dir);
    return status;
}
