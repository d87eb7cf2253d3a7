/* A run's settings, and the rounds and their folders. */
#include "base/member.h"
#include "cluster/cutter.h"
#include "cluster/folder.h"
#include "plan/explain.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SMALL_BYTES ((uint64_t)1 << 30)
#define DEFAULT_SLURM_SHARDS 16

tv_status tv_cluster_check(const struct tv_cluster_options *options, struct tv_error *err)
{
    if (!options->on && !options->job)
        return options->hosts || options->work_dir || options->small || options->shards.given
                   ? tv_fail(err, TV_ERR_USAGE, "--hosts, --shards, --small and --work-dir need --on")
                   : TV_OK;
    const bool is_parallel = options->on && strcmp(options->on, "parallel") == 0;
    if (options->on && !is_parallel && strcmp(options->on, "slurm") != 0)
        return tv_fail(err, TV_ERR_USAGE, "--on takes parallel or slurm, not %s",
                       tv_quote_text(options->on).text);
    if (options->hosts && !is_parallel) return tv_fail(err, TV_ERR_USAGE, "--hosts needs --on parallel");
    if (options->shards.given && (options->shards.value < 1 || options->shards.value > TV_MAX_SHARDS))
        return tv_fail(err, TV_ERR_USAGE, "--shards takes a count from 1 to %d", TV_MAX_SHARDS);
    return TV_OK;
}

static size_t default_shards(const struct tv_cluster *cluster)
{
    const struct tv_cluster_options *const options = cluster->options;
    if (options->on && strcmp(options->on, "slurm") == 0) return DEFAULT_SLURM_SHARDS;
    size_t n_hosts = 1;
    for (const char *c = options->hosts; c && *c; c++)
        n_hosts += *c == ',';
    return TV_MIN(n_hosts * (size_t)TV_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), TV_MAX_SHARDS);
}

static tv_status lower_limits(struct tv_rounds *rounds, const char *threads, const char *memory,
                              struct tv_error *err)
{
    struct tv_settings given = {0};
    if (threads && *threads) TV_TRY(tv_settings_threads(&given, "--threads", threads, err));
    if (memory && *memory) TV_TRY(tv_settings_memory(&given, "--memory", memory, err));
    if (given.n_threads > 0 && (!rounds->threads.text || given.n_threads < rounds->threads.value))
        rounds->threads = (struct tv_job_limit){threads, given.n_threads};
    if (given.memory_limit_bytes > 0 &&
        (!rounds->memory.text || given.memory_limit_bytes < rounds->memory.value))
        rounds->memory = (struct tv_job_limit){memory, given.memory_limit_bytes};
    return TV_OK;
}

static tv_status find_limits(struct tv_rounds *rounds, struct tv_error *err)
{
    const struct tv_cluster *const cluster = rounds->cluster;
    TV_TRY(lower_limits(rounds, cluster->settings->threads, cluster->settings->memory, err));
    for (size_t i = 0; i < cluster->pipeline->n_numbered; i++) {
        const struct tv_common *const stage = &cluster->pipeline->numbered[i]->lowering.invocation->common;
        TV_TRY(lower_limits(rounds, stage->threads, stage->memory, err));
    }
    TV_TRY(lower_limits(rounds, rounds->threads.text ? NULL : getenv("TV_THREADS"),
                        rounds->memory.text ? NULL : getenv("TV_MEMORY"), err));
    return lower_limits(rounds, rounds->threads.text ? NULL : "1", NULL, err);
}

tv_status tv_rounds_init(const struct tv_cluster *cluster, enum tv_caution caution, size_t shard,
                         struct tv_rounds *out, struct tv_error *err)
{
    const struct tv_cluster_options *const options = cluster->options;
    struct tv_arena *const arena = cluster->plan->arena;
    struct tv_settings small = {.memory_limit_bytes = DEFAULT_SMALL_BYTES};
    if (options->small) TV_TRY(tv_settings_memory(&small, "--small", options->small, err));
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder)) return tv_fail_errno(err, "cannot name the current folder");
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_pipeline_print(&text, cluster->pipeline);
    *out = (struct tv_rounds){.cluster = cluster,
                              .text = tv_bytes_keep(&text, arena),
                              .folder = tv_arena_text(arena, folder, strlen(folder)),
                              .work_dir = options->work_dir,
                              .n_shards =
                                  options->shards.given ? options->shards.value : default_shards(cluster),
                              .small_bytes = small.memory_limit_bytes,
                              .caution = caution,
                              .shard = shard};
    const char *const stamp = tv_stamp_of(arena, &text);
    TV_NEED(out->text && out->folder && stamp, err);
    if (!out->work_dir)
        out->work_dir = tv_arena_printf(arena, "%s/.tv-work-%s", folder, stamp);
    else if (out->work_dir[0] != '/')
        out->work_dir = tv_arena_printf(arena, "%s/%s", folder, out->work_dir);
    TV_NEED(out->work_dir, err);
    return find_limits(out, err);
}

/* All jobs get the run's clock, and work that was done by another clock is not used. */
static void add_clock(struct tv_bytes *out, const struct tv_cluster *cluster)
{
    const struct tv_context *const context = cluster->plan->context;
    if (context->has_read_clock)
        tv_bytes_printf(out, "env SOURCE_DATE_EPOCH=%" PRId64 " ", context->clock_seconds);
}

void tv_rounds_command(struct tv_bytes *out, const struct tv_rounds *rounds)
{
    const struct tv_cluster *const cluster = rounds->cluster;
    add_clock(out, cluster);
    tv_shell_quote(out, cluster->program);
    tv_bytes_add_char(out, ' ');
    tv_shell_quote(out, rounds->text);
    tv_bytes_printf(out, " --shards %zu", rounds->n_shards);
    tv_shell_option(out, "--small", cluster->options->small);
    tv_shell_option(out, "--work-dir", rounds->work_dir);
    tv_shell_option(out, "-j", rounds->threads.text);
    tv_shell_option(out, "--memory", rounds->memory.text);
    tv_bytes_add_text(out, " --job ");
}

uint64_t tv_node_input_bytes(const struct tv_node *node)
{
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < node->n_inputs; i++)
        n_bytes += tv_node_input_bytes(node->inputs[i]);
    const struct tv_dataset *const read = tv_node_dataset(node);
    for (size_t i = 0; read && i < read->paths.count; i++)
        n_bytes += tv_path_bytes(read->paths.at[i]);
    return n_bytes;
}

static void add_file_facts(struct tv_bytes *facts, const char *path)
{
    struct stat status;
    if (path && tv_path_stat(path, &status) == 0)
        tv_bytes_printf(facts, "%jd %jd.%ld\n", (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec);
}

static void add_node_facts(struct tv_bytes *facts, const struct tv_node *node)
{
    tv_node_describe(facts, node);
    for (size_t i = 0; i < node->n_inputs; i++)
        add_node_facts(facts, node->inputs[i]);
    const struct tv_dataset *const read = tv_node_dataset(node);
    if (!read) return;
    for (size_t i = 0; i < read->paths.count; i++)
        add_file_facts(facts, read->paths.at[i]);
    add_file_facts(facts, read->options.schema_path);
}

/* Only the files below the round count, so a change to one side of a join leaves the other side's work. */
static tv_status add_round(const struct tv_cutter *cutter, const struct tv_spread *table,
                           struct tv_round round, const struct tv_round **out)
{
    struct tv_rounds *const rounds = cutter->rounds;
    round.number = ++rounds->count;
    TV_AUTO_BYTES struct tv_bytes facts = {0};
    tv_bytes_printf(&facts, "%s\n%s\n%s\n%zu %" PRIu64 " %d %d\n", TV_VERSION, rounds->folder, rounds->text,
                    rounds->n_shards, rounds->small_bytes, (int)rounds->caution, (int)round.yield);
    add_clock(&facts, rounds->cluster);
    add_node_facts(&facts, table->original);
    for (size_t i = 0; round.root->schema && i < round.root->schema->n_fields; i++)
        tv_bytes_printf(&facts, "%s\n", round.root->schema->fields[i].name);
    tv_describe_keys(&facts, "by ", round.keys);
    const char *const stamp = tv_stamp_of(cutter->arena, &facts);
    TV_NEED(stamp, cutter->err);
    round.folder = tv_arena_printf(cutter->arena, "%s/round-%zu-%s", rounds->work_dir, round.number, stamp);

    struct tv_round **last = &rounds->first;
    while (*last)
        last = &(*last)->next;
    *out = *last = tv_arena_copy(cutter->arena, &round, 1, sizeof round);
    TV_NEED(*out && round.folder, cutter->err);
    return TV_OK;
}

tv_status tv_cutter_round(const struct tv_cutter *cutter, const struct tv_spread *table, enum tv_yield yield,
                          struct tv_terms keys, const struct tv_round **out)
{
    const struct tv_rounds *const rounds = cutter->rounds;
    struct tv_round round = {.n_jobs = table->is_sharded ? rounds->n_shards : 1,
                             .root = table->node,
                             .yield = yield,
                             .keys = keys,
                             .share = table->text ? table->share : NULL};
    if (!table->text) return add_round(cutter, table, round, out);

    const struct tv_dataset *const read = tv_node_dataset(table->text);
    round.tests_cuts = rounds->caution != TV_KEEP_TEXT_WHOLE;
    if (read->options.infer.given || read->options.schema_path) { /* the first rows decide the types */
        round.guesses_types = rounds->caution == TV_GUESS_TYPES;
    } else if (rounds->caution == TV_GUESS_TYPES && read->paths.count == 1) {
        round.guesses_types = true;
    } else {
        struct tv_round survey = round;
        survey.yield = TV_YIELDS_FINDINGS;
        TV_TRY(add_round(cutter, table, survey, &round.survey));
        round.share->typing = TV_SHARE_SETTLED;
        round.tests_cuts = false;
    }
    return add_round(cutter, table, round, out);
}

tv_status tv_cutter_read(const struct tv_cutter *cutter, const struct tv_round *round, size_t first_job,
                         size_t n_jobs, const struct tv_node **out)
{
    const struct tv_strings paths = {n_jobs, tv_arena_array(cutter->arena, n_jobs, sizeof(char *))};
    TV_NEED(paths.at, cutter->err);
    for (size_t i = 0; i < n_jobs; i++) {
        paths.at[i] = round->yield == TV_YIELDS_TABLE
                          ? tv_job_file(cutter->arena, round, first_job + i, "tv")
                          : tv_job_part(cutter->arena, round, first_job + i, cutter->rounds->shard);
        TV_NEED(paths.at[i], cutter->err);
    }
    /* The files do not exist yet, but their columns will be those of the round's root. */
    const struct tv_schema *const schema = round->root->schema;
    const struct tv_scan_spec spec = {tv_dataset_new(cutter->arena, paths, &(struct tv_read_options){0}),
                                      .all = schema};
    TV_NEED(spec.dataset, cutter->err);
    const struct tv_node scan = {&tv_scan_node, &spec, round->root->stage, .is_bound = schema != NULL,
                                 .schema = schema};
    return tv_node_new(cutter->arena, scan, sizeof spec, out, cutter->err);
}
