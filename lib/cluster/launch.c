#include "cluster/launch.h"

#include "base/file.h"
#include "cluster/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 200
#define LONGEST_PAUSE_MS 10000
#define MAX_WORDS (TV_MAX_SHARDS + 16)

struct launcher {
    const struct tv_rounds *rounds;
    struct tv_arena *arena;
    const char *name;   /* the same for all the jobs of a run */
    const char *script; /* takes a job's caution and round, then its shard unless Slurm gives that */
    const char *log;
    size_t n_threads; /* of a job */
    struct tv_error *err;
};

struct command {
    size_t n_words;
    const char *words[MAX_WORDS + 1];
    bool lacks_memory;
    int exit_status;
    char answer[64]; /* the start of what it printed */
};

static void add(struct command *command, const char *word)
{
    command->words[command->n_words++] = word;
    command->lacks_memory |= !word;
}

/* Gives 0 or an error number. */
static int spawn(const struct command *command, int answer_fd, const char *log, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawn_file_actions_adddup2(&actions, answer_fd, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_APPEND,
                                                 0666);
    if (!error)
        error = posix_spawnp(child, command->words[0], &actions, &attributes, (char *const *)command->words,
                             environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static tv_status run(const struct launcher *launcher, struct command *command)
{
    TV_NEED(!command->lacks_memory, launcher->err);
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) return tv_fail_errno(launcher->err, "cannot run %s", command->words[0]);
    const int error = spawn(command, ends[1], launcher->log, &child);
    close(ends[1]);
    char bytes[sizeof command->answer];
    size_t n_kept = 0;
    for (ssize_t n_read; (n_read = tv_file_read_some(ends[0], bytes, sizeof bytes)) > 0;) {
        const size_t n_taken = TV_MIN((size_t)n_read, sizeof command->answer - 1 - n_kept);
        memcpy(command->answer + n_kept, bytes, n_taken);
        n_kept += n_taken;
    }
    command->answer[n_kept] = '\0';
    close(ends[0]);
    errno = error;
    if (error) return tv_fail_errno(launcher->err, "cannot run %s", command->words[0]);
    while (waitpid(child, &command->exit_status, 0) < 0 && errno == EINTR) {
    }
    return TV_OK;
}

const char *tv_rounds_last_message(const struct tv_rounds *rounds)
{
    const struct tv_plan *const plan = rounds->cluster->plan;
    const char *const path = tv_arena_printf(plan->arena, "%s/" TV_CLUSTER_LOG, rounds->work_dir);
    TV_AUTO_BYTES struct tv_bytes log = {0};
    struct tv_error ignored;
    if (!path || tv_input_read_file(plan->context, path, &log, &ignored) != TV_OK) return "";
    while (log.size > 0 && (log.data[log.size - 1] == '\n' || log.data[log.size - 1] == '\r'))
        log.size--;
    const char *const text = tv_bytes_keep(&log, plan->arena);
    return text && strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
}

size_t tv_round_count_unfinished(const struct tv_round *round)
{
    size_t count = 0;
    for (size_t job = 0; job < round->n_jobs; job++)
        count += !tv_job_has(round, job, "done");
    return count;
}

static const char *name_round(const struct launcher *launcher, const struct tv_round *round)
{
    return tv_arena_printf(launcher->arena, "%d.%zu", (int)launcher->rounds->caution, round->number);
}

/* The script's path is an argument, which GNU parallel quotes, so that no {} in it is replaced. */
static tv_status launch_parallel(const struct launcher *launcher)
{
    const char *const hosts = launcher->rounds->cluster->options->hosts;
    for (const struct tv_round *round = launcher->rounds->first; round; round = round->next) {
        if (tv_round_count_unfinished(round) == 0) continue;
        struct command command = {.n_words = 3, .words = {"parallel", "--null", "--ungroup"}};
        add(&command, tv_arena_printf(launcher->arena, "--jobs=%zu%%", TV_MAX(100 / launcher->n_threads, 1)));
        if (hosts) add(&command, tv_arena_printf(launcher->arena, "--sshlogin=%s", hosts));
        const char *const words[] = {"sh", ":::", launcher->script, ":::", name_round(launcher, round),
                                     ":::"};
        for (size_t i = 0; i < TV_COUNT(words); i++)
            add(&command, words[i]);
        for (size_t job = 0; job < round->n_jobs; job++)
            if (!tv_job_has(round, job, "done")) add(&command, tv_arena_printf(launcher->arena, "%zu", job));
        TV_TRY(run(launcher, &command));
        if (tv_round_count_unfinished(round) > 0) break;
    }
    return TV_OK;
}

static tv_status run_slurm_command(const struct launcher *launcher, struct command *command)
{
    TV_TRY(run(launcher, command));
    if (command->exit_status == 0) return TV_OK;
    const char *const message = tv_rounds_last_message(launcher->rounds);
    TV_NEED(message, launcher->err);
    return tv_fail(launcher->err, TV_ERR_IO, "%s failed: %s", command->words[0], message);
}

/* *before is the id of the array that this one waits for, or NULL, and becomes this one's. */
static tv_status submit_array(const struct launcher *launcher, const struct tv_round *round,
                              const char **before)
{
    struct tv_arena *const arena = launcher->arena;
    struct command command = {.n_words = 4,
                              .words = {"sbatch", "--parsable", "--output=/dev/null", "--chdir=/"}};
    TV_AUTO_BYTES struct tv_bytes array = {0};
    for (size_t job = 0; job < round->n_jobs; job++)
        if (!tv_job_has(round, job, "done"))
            tv_bytes_printf(&array, "%s%zu", array.size ? "," : "--array=", job);
    add(&command, tv_bytes_keep(&array, arena));
    add(&command, tv_arena_printf(arena, "--job-name=%s", launcher->name));
    add(&command, tv_arena_printf(arena, "--cpus-per-task=%zu", launcher->n_threads));
    if (*before) add(&command, tv_arena_printf(arena, "--dependency=afterok:%s", *before));
    if (*before) add(&command, "--kill-on-invalid-dep=yes");
    add(&command, launcher->script);
    add(&command, name_round(launcher, round));
    TV_TRY(run_slurm_command(launcher, &command));
    TV_NEED(*before = tv_arena_text(arena, command.answer, strspn(command.answer, "0123456789")),
            launcher->err);
    return TV_OK;
}

/* sbatch --wait would sleep for up to 32 s between looks. */
static tv_status wait_for_queue(const struct launcher *launcher)
{
    struct command command = {.n_words = 4, .words = {"squeue", "--noheader", "--me", "--format=%i"}};
    add(&command, tv_arena_printf(launcher->arena, "--name=%s", launcher->name));
    for (long pause_ms = FIRST_PAUSE_MS;; pause_ms = TV_MIN(pause_ms + pause_ms / 8, LONGEST_PAUSE_MS)) {
        TV_TRY(run_slurm_command(launcher, &command));
        if (!command.answer[0]) return TV_OK;
        nanosleep(&(struct timespec){pause_ms / 1000, pause_ms % 1000 * 1000000}, NULL);
    }
}

/* The jobs of an interrupted run may still be queued, and are given their turn first. */
static tv_status launch_slurm(const struct launcher *launcher)
{
    TV_TRY(wait_for_queue(launcher));
    const char *before = NULL;
    for (const struct tv_round *round = launcher->rounds->first; round; round = round->next)
        if (tv_round_count_unfinished(round) > 0) TV_TRY(submit_array(launcher, round, &before));
    return wait_for_queue(launcher);
}

tv_status tv_rounds_launch(const struct tv_rounds *rounds, struct tv_error *err)
{
    const struct tv_cluster *const cluster = rounds->cluster;
    struct tv_arena *const arena = cluster->plan->arena;
    TV_AUTO_BYTES struct tv_bytes script = {0};
    /* The script opens the log itself, as Slurm would expand a % in its path. */
    tv_bytes_add_text(&script, "#!/bin/sh\nexec 2>> ");
    tv_shell_quote(&script, rounds->work_dir);
    tv_bytes_add_text(&script, "/" TV_CLUSTER_LOG "\ncd ");
    tv_shell_quote(&script, rounds->folder);
    tv_bytes_add_text(&script, " &&\nexec ");
    tv_rounds_command(&script, rounds);
    tv_bytes_add_text(&script, "\"$1.${2-$SLURM_ARRAY_TASK_ID}\"\n");
    const char *const stamp = tv_stamp_of(arena, &script);
    TV_NEED(stamp, err);

    struct tv_settings settings = {.n_threads = 1};
    TV_TRY(tv_invocation_settings(&(struct tv_invocation){.common = *cluster->settings}, &settings, err));
    const struct launcher launcher = {.rounds = rounds,
                                      .arena = arena,
                                      .name = tv_arena_printf(arena, "tv-plan-%s", stamp),
                                      .script =
                                          tv_arena_printf(arena, "%s/job-%s.sh", rounds->work_dir, stamp),
                                      .log = tv_arena_printf(arena, "%s/" TV_CLUSTER_LOG, rounds->work_dir),
                                      .n_threads = settings.n_threads,
                                      .err = err};
    TV_NEED(launcher.name && launcher.log, err);
    TV_TRY(tv_folder_make(rounds->work_dir, err));
    TV_TRY(tv_folder_save(cluster->plan->context, launcher.script, script.data, script.size, err));
    TV_TRY(tv_folder_save(cluster->plan->context, launcher.log, NULL, 0, err));
    return strcmp(cluster->options->on, "slurm") == 0 ? launch_slurm(&launcher) : launch_parallel(&launcher);
}
