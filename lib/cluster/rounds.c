/* A run's settings, and the rounds and their folders. */
#include "cluster/cutter.h"
#include "cluster/folder.h"
#include "cluster/steps.h"
#include "plan/explain.h"

#include <inttypes.h>
#include <limits.h>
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
    return TV_OK;
}

void tv_rounds_command(struct tv_bytes *out, const struct tv_rounds *rounds)
{
    const struct tv_cluster *const cluster = rounds->cluster;
    tv_shell_quote(out, cluster->program);
    tv_bytes_add_char(out, ' ');
    tv_shell_quote(out, rounds->text);
    tv_bytes_printf(out, " --shards %zu", rounds->n_shards);
    tv_shell_option(out, "--small", cluster->options->small);
    tv_shell_option(out, "--work-dir", rounds->work_dir);
    tv_shell_option(out, "-j", cluster->settings->threads ? cluster->settings->threads : "1");
    tv_shell_option(out, "--memory", cluster->settings->memory);
    tv_bytes_add_text(out, " --job ");
}

uint64_t tv_path_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

uint64_t tv_node_input_bytes(const struct tv_node *node)
{
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < node->n_inputs; i++)
        n_bytes += tv_node_input_bytes(node->inputs[i]);
    const struct tv_read_spec *const read = node->class == &tv_read_node ? node->spec : NULL;
    for (size_t i = 0; read && i < read->paths.count; i++)
        n_bytes += tv_path_bytes(read->paths.at[i]);
    return n_bytes;
}

static void add_file_facts(struct tv_bytes *facts, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        tv_bytes_printf(facts, "%jd %jd.%ld\n", (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec);
}

static void add_node_facts(struct tv_bytes *facts, const struct tv_node *node)
{
    tv_node_describe(facts, node);
    for (size_t i = 0; i < node->n_inputs; i++)
        add_node_facts(facts, node->inputs[i]);
    if (node->class != &tv_read_node) return;
    const struct tv_read_spec *const read = node->spec;
    for (size_t i = 0; i < read->paths.count; i++)
        add_file_facts(facts, read->paths.at[i]);
    add_file_facts(facts, read->options.schema_path);
}

/* Only the files below the round count, so a change to one side of a join leaves the other side's work. */
static tv_status add_round(const struct tv_cutter *cutter, const struct tv_spread *table,
                           const struct tv_schema *names, struct tv_round round, const struct tv_round **out)
{
    struct tv_rounds *const rounds = cutter->rounds;
    round.number = ++rounds->count;
    TV_AUTO_BYTES struct tv_bytes facts = {0};
    tv_bytes_printf(&facts, "%s\n%s\n%s\n%zu %" PRIu64 " %d %d\n", TV_VERSION, rounds->folder, rounds->text,
                    rounds->n_shards, rounds->small_bytes, (int)rounds->caution, (int)round.yield);
    add_node_facts(&facts, table->original);
    if (names && table->wanted) tv_bytes_add(&facts, table->wanted, names->n_fields);
    for (size_t i = 0; i < round.keys.count; i++)
        tv_item_print(&facts, &round.keys.at[i]);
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
                          struct tv_items keys, const struct tv_round **out)
{
    const struct tv_rounds *const rounds = cutter->rounds;
    struct tv_round round = {.n_jobs = table->is_sharded ? rounds->n_shards : 1,
                             .root = table->node,
                             .yield = yield,
                             .keys = keys,
                             .share = table->text ? table->share : NULL};
    const struct tv_schema *names = NULL;
    TV_TRY(
        tv_rewrite_names(&(struct tv_rewrite){.plan = cutter->plan}, table->original, &names, cutter->err));
    if (names && table->wanted && !table->is_states) {
        struct tv_keep_spec *const keep = TV_NEW(cutter->arena, struct tv_keep_spec);
        TV_NEED(keep, cutter->err);
        *keep = (struct tv_keep_spec){names, table->wanted, keys};
        round.root = tv_node_new(cutter->arena, &tv_keep_node, keep, table->node->stage, &table->node, 1);
        TV_NEED(round.root, cutter->err);
    }
    if (!table->text) return add_round(cutter, table, names, round, out);

    const struct tv_read_spec *const read = table->text->spec;
    round.tests_cuts = rounds->caution != TV_KEEP_TEXT_WHOLE;
    if (read->options.infer.given || read->options.schema_path) { /* the first rows decide the types */
        round.guesses_types = rounds->caution == TV_GUESS_TYPES;
    } else if (rounds->caution == TV_GUESS_TYPES && read->paths.count == 1) {
        round.guesses_types = true;
    } else {
        struct tv_round survey = round;
        survey.yield = TV_YIELDS_FINDINGS;
        TV_TRY(add_round(cutter, table, names, survey, &round.survey));
        round.share->typing = TV_SHARE_SETTLED;
        round.tests_cuts = false;
    }
    return add_round(cutter, table, names, round, out);
}

tv_status tv_cutter_read(const struct tv_cutter *cutter, const struct tv_round *round, size_t first_job,
                         size_t n_jobs, const struct tv_node **out)
{
    struct tv_read_spec *const read = TV_NEW(cutter->arena, struct tv_read_spec);
    TV_NEED(read, cutter->err);
    read->paths = (struct tv_strings){n_jobs, tv_arena_array(cutter->arena, n_jobs, sizeof(char *))};
    TV_NEED(read->paths.at, cutter->err);
    for (size_t i = 0; i < n_jobs; i++) {
        read->paths.at[i] = round->yield == TV_YIELDS_TABLE
                                ? tv_job_file(cutter->arena, round, first_job + i, "tv")
                                : tv_job_part(cutter->arena, round, first_job + i, cutter->rounds->shard);
        TV_NEED(read->paths.at[i], cutter->err);
    }
    TV_NEED(*out = tv_node_new(cutter->arena, &tv_read_node, read, round->root->stage, NULL, 0), cutter->err);
    return TV_OK;
}
