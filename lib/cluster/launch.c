#include "cluster/launch.h"

#include "cluster/folder.h"
#include "cluster/slurm.h"
#include "cluster/spawn.h"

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

const char *tv_launcher_name_round(const struct tv_launcher *launcher, const struct tv_round *round)
{
    return tv_arena_printf(launcher->rounds->cluster->plan->arena, "%d.%zu", (int)launcher->rounds->caution,
                           round->number);
}

/* The script's path is an argument, which GNU parallel quotes, so that no {} in it is replaced. */
static tv_status launch_parallel(const struct tv_launcher *launcher, struct tv_error *err)
{
    const struct tv_rounds *const rounds = launcher->rounds;
    struct tv_arena *const arena = rounds->cluster->plan->arena;
    const char *const hosts = rounds->cluster->options->hosts;
    for (const struct tv_round *round = rounds->first; round; round = round->next) {
        if (tv_round_count_unfinished(round) == 0) continue;
        TV_AUTO_SPAWN struct tv_spawn command = {.n_words = 3, .words = {"parallel", "--null", "--ungroup"}};
        tv_spawn_add(&command,
                     tv_arena_printf(arena, "--jobs=%zu%%", TV_MAX(100 / rounds->threads.value, 1)));
        if (hosts) tv_spawn_add(&command, tv_arena_printf(arena, "--sshlogin=%s", hosts));
        const char *const words[] = {
            "sh", ":::", launcher->script, ":::", tv_launcher_name_round(launcher, round), ":::"};
        for (size_t i = 0; i < TV_COUNT(words); i++)
            tv_spawn_add(&command, words[i]);
        for (size_t job = 0; job < round->n_jobs; job++)
            if (!tv_job_has(round, job, "done")) tv_spawn_add(&command, tv_arena_printf(arena, "%zu", job));
        TV_TRY(tv_spawn_run(&command, launcher->log, err));
        if (tv_round_count_unfinished(round) > 0) break;
    }
    return TV_OK;
}

tv_status tv_rounds_launch(const struct tv_rounds *rounds, struct tv_error *err)
{
    const struct tv_cluster *const cluster = rounds->cluster;
    struct tv_arena *const arena = cluster->plan->arena;
    const bool is_slurm = strcmp(cluster->options->on, "slurm") == 0;
    TV_AUTO_BYTES struct tv_bytes script = {0};
    /* The script opens the log itself, as Slurm would expand a % in its path. */
    tv_bytes_add_text(&script, "#!/bin/sh\nexec 2>> ");
    tv_shell_quote(&script, rounds->work_dir);
    tv_bytes_add_text(&script, "/" TV_CLUSTER_LOG "\n");
    if (is_slurm) tv_slurm_prepare_job(&script, rounds);
    tv_bytes_add_text(&script, "cd ");
    tv_shell_quote(&script, rounds->folder);
    tv_bytes_add_text(&script, " &&\nexec ");
    tv_rounds_command(&script, rounds);
    tv_bytes_add_text(&script, is_slurm ? "\"$1.$shard\"\n" : "\"$1.$2\"\n");
    const char *const stamp = tv_stamp_of(arena, &script);
    TV_NEED(stamp, err);

    const struct tv_launcher launcher = {
        .rounds = rounds,
        .name = tv_arena_printf(arena, "tv-plan-%s", stamp),
        .script = tv_arena_printf(arena, "%s/job-%s.sh", rounds->work_dir, stamp),
        .log = tv_arena_printf(arena, "%s/" TV_CLUSTER_LOG, rounds->work_dir)};
    TV_NEED(launcher.name && launcher.log, err);
    TV_TRY(tv_folder_make(rounds->work_dir, err));
    TV_TRY(tv_folder_save(cluster->plan->context, launcher.script, script.data, script.size, err));
    TV_TRY(tv_folder_save(cluster->plan->context, launcher.log, NULL, 0, err));
    return (is_slurm ? tv_slurm_launch : launch_parallel)(&launcher, err);
}
