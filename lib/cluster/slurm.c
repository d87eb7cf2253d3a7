#include "cluster/slurm.h"

#include "cluster/folder.h"
#include "cluster/spawn.h"

#include <stdlib.h>
#include <time.h>

/* sbatch --wait would sleep for up to 32 s between looks. */
#define FIRST_PAUSE_MS 200
#define LONGEST_PAUSE_MS 10000
/* A controller that restarts, or hands over to its backup, is silent for minutes. */
#define OUTAGE_MS 900000
/* Before anything is submitted, sbatch can as well say what is wrong. */
#define FIRST_OUTAGE_MS 1000
/* So many looks in a row must find no trace of jobs that left no result, before they count as lost. */
#define N_DOUBTFUL_LOOKS 5

#define DEFAULT_MAX_ARRAY_SIZE 1001
/* A job is charged for its slurmstepd, of up to 200 MiB, and for what lies outside our own count. */
#define SPARE_MEBIBYTES 256

/* SQUEUE_PARTITION and its kin would hide our jobs. The others would undo an option of ours, or reach a job
 * from the one that tv-plan itself runs in. */
static const char *const withheld[] = {
    "SQUEUE_", "SBATCH_ARRAY_INX=", "SBATCH_WAIT=", "SLURM_MEM_PER_", "SLURM_ARRAY_TASK_ID=", NULL};

struct session {
    const struct tv_launcher *launcher;
    struct tv_arena *arena;
    const char *clusters;  /* or NULL for the usual one */
    size_t max_array_size; /* above the highest index; 0 if the site has no arrays */
    size_t max_array_tasks;
    const char *submitted; /* all ids, with commas; or NULL */
    struct tv_error *err;
};

void tv_slurm_prepare_job(struct tv_bytes *script, const struct tv_rounds *rounds)
{
    tv_bytes_add_text(script, "shard=$(($2 + ${SLURM_ARRAY_TASK_ID:-0}))\n");
    /* A site may enforce its default by polling, and then no control group shows it. */
    if (!rounds->memory.text)
        tv_bytes_add_text(
            script, "granted=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * ${SLURM_CPUS_ON_NODE:-1}))}\n"
                    "[ \"$granted\" -eq 0 ] || export TV_MEMORY=$((granted * 256))K\n");
}

static void begin(const struct session *session, struct tv_spawn *command, const char *program)
{
    command->withheld = withheld;
    tv_spawn_add(command, program);
    if (session->clusters)
        tv_spawn_add(command, tv_arena_printf(session->arena, "--clusters=%s", session->clusters));
}

static tv_status fail_command(const struct session *session, const char *program)
{
    const char *const message = tv_rounds_last_message(session->launcher->rounds);
    TV_NEED(message, session->err);
    return tv_fail(session->err, TV_ERR_IO, "%s failed: %s", program, message);
}

/* The number after a name and an = in scontrol's list, or `otherwise`. */
static size_t read_setting(const char *config, const char *name, size_t otherwise)
{
    const char *const found = strcasestr(config, name);
    if (!found) return otherwise;
    const char *const value = found + strlen(name) + strspn(found + strlen(name), " =");
    return *value >= '0' && *value <= '9' ? strtoul(value, NULL, 10) : otherwise;
}

/* Where scontrol gives no answer, Slurm's defaults stand, and sbatch refuses what is too large. */
static tv_status find_array_limits(struct session *session)
{
    TV_AUTO_SPAWN struct tv_spawn command = {0};
    begin(session, &command, "scontrol");
    tv_spawn_add(&command, "show");
    tv_spawn_add(&command, "config");
    const tv_status status = tv_spawn_run(&command, "/dev/null", session->err);
    if (status == TV_ERR_MEMORY) return status;
    const char *const config = status == TV_OK ? command.answer.data : "";
    session->max_array_size = read_setting(config, "MaxArraySize", DEFAULT_MAX_ARRAY_SIZE);
    session->max_array_tasks = read_setting(config, "max_array_tasks", session->max_array_size);
    if (session->max_array_tasks == 0) session->max_array_size = 0;
    return TV_OK;
}

/* Adds the option for as many unfinished jobs from *job on as one array takes, and moves *job past them.
 * Gives the job that has index 0. */
static size_t add_array(const struct session *session, const struct tv_round *round, size_t *job,
                        struct tv_spawn *command)
{
    if (session->max_array_size == 0) return (*job)++;
    const size_t base = round->n_jobs <= session->max_array_size ? 0 : *job;
    TV_AUTO_BYTES struct tv_bytes option = {0};
    tv_bytes_printf(&option, "--array=%zu", (*job)++ - base);
    for (size_t n_tasks = 1;
         *job < TV_MIN(round->n_jobs, base + session->max_array_size) && n_tasks < session->max_array_tasks;
         ++*job) {
        if (tv_job_has(round, *job, "done")) continue;
        tv_bytes_printf(&option, ",%zu", *job - base);
        n_tasks++;
    }
    tv_spawn_add(command, tv_bytes_keep(&option, session->arena));
    return base;
}

static const char *join(struct tv_arena *arena, const char *list, char separator, const char *item)
{
    return list ? tv_arena_printf(arena, "%s%c%s", list, separator, item) : item;
}

/* The answer is ID or ID;CLUSTER, though a site's wrapper may print other lines before it. */
static tv_status take_id(struct session *session, const char *answer, const char **id)
{
    for (const char *line = answer; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        const size_t n_digits = strspn(line, "0123456789");
        if (n_digits == 0 || !strchr(";\n", line[n_digits])) continue;
        TV_NEED((*id = tv_arena_text(session->arena, line, n_digits)) &&
                    (session->submitted = join(session->arena, session->submitted, ',', *id)),
                session->err);
        /* Ids and dependencies hold only within one cluster. */
        const char *const name = line + n_digits + 1;
        if (name[-1] == ';')
            TV_NEED(session->clusters = tv_arena_text(session->arena, name, strcspn(name, "\n")),
                    session->err);
        return TV_OK;
    }
    return tv_fail(session->err, TV_ERR_IO, "sbatch gave no job id, but %s", tv_quote_text(answer).text);
}

/* `before` has the ids to wait for, with colons, or is NULL. */
static tv_status submit_array(struct session *session, const struct tv_round *round, size_t *job,
                              const char *before, const char **id)
{
    const struct tv_launcher *const launcher = session->launcher;
    struct tv_arena *const arena = session->arena;
    const size_t limit_bytes = launcher->rounds->memory.value;
    TV_AUTO_SPAWN struct tv_spawn command = {0};
    begin(session, &command, "sbatch");
    tv_spawn_add(&command, "--parsable");
    tv_spawn_add(&command, "--output=/dev/null");
    tv_spawn_add(&command, "--chdir=/");
    const size_t base = add_array(session, round, job, &command);
    tv_spawn_add(&command, tv_arena_printf(arena, "--job-name=%s", launcher->name));
    tv_spawn_add(&command, tv_arena_printf(arena, "--cpus-per-task=%zu", launcher->rounds->threads.value));
    if (limit_bytes > 0)
        tv_spawn_add(&command, tv_arena_printf(arena, "--mem=%zuM",
                                               ((limit_bytes + limit_bytes / 4) >> 20) + SPARE_MEBIBYTES));
    if (before) tv_spawn_add(&command, tv_arena_printf(arena, "--dependency=afterok:%s", before));
    if (before) tv_spawn_add(&command, "--kill-on-invalid-dep=yes");
    tv_spawn_add(&command, launcher->script);
    tv_spawn_add(&command, tv_launcher_name_round(launcher, round));
    tv_spawn_add(&command, tv_arena_printf(arena, "%zu", base));
    TV_TRY(tv_spawn_run(&command, launcher->log, session->err));
    return command.status == 0 ? take_id(session, command.answer.data, id) : fail_command(session, "sbatch");
}

static tv_status submit_rounds(struct session *session)
{
    const char *before = NULL;
    for (const struct tv_round *round = session->launcher->rounds->first; round; round = round->next) {
        const char *ids = NULL, *id = NULL;
        for (size_t job = 0; job < round->n_jobs;) {
            if (tv_job_has(round, job, "done")) {
                job++;
                continue;
            }
            TV_TRY(submit_array(session, round, &job, before, &id));
            TV_NEED(ids = join(session->arena, ids, ':', id), session->err);
        }
        if (ids) before = ids;
    }
    return TV_OK;
}

enum sighting { NO_ANSWER, NO_TRACE, ENDED, ACTIVE };

static bool is_final(const char *line, size_t size)
{
    static const char *const states[] = {" BOOT_FAIL", " CANCELLED", " COMPLETED",     " DEADLINE",
                                         " FAILED",    " NODE_FAIL", " OUT_OF_MEMORY", " PREEMPTED",
                                         " REVOKED",   " TIMEOUT"};
    for (size_t i = 0; i < TV_COUNT(states); i++)
        if (memmem(line, size, states[i], strlen(states[i]))) return true;
    return false;
}

/* Asks for the submitted jobs by id, since a site may rename them; before there are any, for those of our
 * name. squeue lists ended jobs only on request, and only until MinJobAge has passed. */
static tv_status look(const struct session *session, bool with_ended, enum sighting *out)
{
    TV_AUTO_SPAWN struct tv_spawn command = {0};
    begin(session, &command, "squeue");
    const char *const words[] = {"--noheader", "--all", "--me",
                                 with_ended ? "--format=%i %T" : "--format=%i"};
    for (size_t i = 0; i < TV_COUNT(words); i++)
        tv_spawn_add(&command, words[i]);
    if (with_ended) tv_spawn_add(&command, "--states=all");
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    tv_spawn_add(&command, session->submitted
                               ? tv_arena_printf(&scratch, "--jobs=%s", session->submitted)
                               : tv_arena_printf(&scratch, "--name=%s", session->launcher->name));
    TV_TRY(tv_spawn_run(&command, session->launcher->log, session->err));
    *out = NO_TRACE;
    if (command.status != 0) {
        /* That is its answer for a single id that the controller has forgotten. */
        const char *const message = tv_rounds_last_message(session->launcher->rounds);
        TV_NEED(message, session->err);
        if (!strstr(message, "Invalid job id")) *out = NO_ANSWER;
        return TV_OK;
    }
    for (const char *line = command.answer.data; *line; line += *line == '\n') {
        const size_t size = strcspn(line, "\n");
        if (*line >= '0' && *line <= '9') *out = TV_MAX(*out, is_final(line, size) ? ENDED : ACTIVE);
        line += size;
    }
    return TV_OK;
}

/* Whether the files show how the run went: every job is done, or each of the first unfinished round is done
 * or has left an error. */
static bool is_decided(const struct tv_rounds *rounds)
{
    const struct tv_round *round = rounds->first;
    while (round && tv_round_count_unfinished(round) == 0)
        round = round->next;
    for (size_t job = 0; round && job < round->n_jobs; job++)
        if (!tv_job_has(round, job, "done") && !tv_job_has(round, job, "failed")) return false;
    return true;
}

/* Sleeps, makes the next pause longer, and gives the length of this one. */
static long rest(long *pause_ms, long growth_divisor)
{
    const long length = *pause_ms;
    nanosleep(&(struct timespec){length / 1000, length % 1000 * 1000000}, NULL);
    *pause_ms = TV_MIN(length + length / growth_divisor, LONGEST_PAUSE_MS);
    return length;
}

/* The jobs of an interrupted run may still be queued, and are given their turn first. One that is missed only
 * does its work twice. */
static tv_status wait_for_earlier_run(const struct session *session)
{
    for (long pause_ms = FIRST_PAUSE_MS, outage_ms = 0; outage_ms < FIRST_OUTAGE_MS;) {
        enum sighting sighting;
        TV_TRY(look(session, false, &sighting));
        if (sighting == NO_TRACE) break;
        const long length = rest(&pause_ms, 8);
        outage_ms = sighting == NO_ANSWER ? outage_ms + length : 0;
    }
    return TV_OK;
}

static tv_status wait_for_jobs(const struct session *session)
{
    int n_doubts = 0;
    for (long pause_ms = FIRST_PAUSE_MS, outage_ms = 0; outage_ms < OUTAGE_MS;) {
        enum sighting sighting;
        TV_TRY(look(session, false, &sighting));
        if (sighting != ACTIVE && is_decided(session->launcher->rounds)) return TV_OK;
        if (sighting == NO_TRACE) TV_TRY(look(session, true, &sighting));
        n_doubts = sighting == NO_TRACE ? n_doubts + 1 : 0;
        if (sighting == ENDED || n_doubts == N_DOUBTFUL_LOOKS) return TV_OK;
        const long length = rest(&pause_ms, sighting == ACTIVE ? 8 : 2);
        outage_ms = sighting == NO_ANSWER ? outage_ms + length : 0;
    }
    fail_command(session, "squeue");
    return tv_hint(session->err, "it has for %d minutes; the jobs go on, and the same command takes them up",
                   OUTAGE_MS / 60000);
}

tv_status tv_slurm_launch(const struct tv_launcher *launcher, struct tv_error *err)
{
    /* squeue and scontrol know SLURM_CLUSTERS, but not this. */
    const char *const clusters = getenv("SBATCH_CLUSTERS");
    struct session session = {.launcher = launcher,
                              .arena = launcher->rounds->cluster->plan->arena,
                              .clusters = clusters && *clusters ? clusters : NULL,
                              .err = err};
    TV_TRY(wait_for_earlier_run(&session));
    TV_TRY(find_array_limits(&session));
    TV_TRY(submit_rounds(&session));
    return session.submitted ? wait_for_jobs(&session) : TV_OK;
}
