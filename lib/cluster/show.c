/* The rounds as text: a script of their jobs, or an account of them. */
#include "cluster/cutter.h"
#include "plan/explain.h"

static const struct tv_round *round_read_by(const struct tv_rounds *rounds, const struct tv_node *node)
{
    const struct tv_dataset *const read = tv_node_dataset(node);
    const struct tv_round *round = read ? rounds->first : NULL;
    while (round && strncmp(read->paths.at[0], round->folder, strlen(round->folder)) != 0)
        round = round->next;
    return round;
}

static void list_steps(struct tv_bytes *out, const struct tv_rounds *rounds, const struct tv_node *node,
                       int depth)
{
    const size_t n_inputs = node->class == &tv_merge_node ? 1 : node->n_inputs;
    for (size_t i = 0; i < n_inputs; i++)
        list_steps(out, rounds, node->inputs[i], depth + (i > 0));
    tv_bytes_printf(out, "%*s", 2 + 4 * depth, "");
    if (round_read_by(rounds, node))
        tv_bytes_printf(out, "read from round %zu", round_read_by(rounds, node)->number);
    else
        tv_node_describe(out, node);
    tv_bytes_add_char(out, '\n');
}

static const char *describe_yield(const struct tv_round *round)
{
    static const char *const phrases[] = {
        [TV_YIELDS_FINDINGS] = "surveying the types for the next",
        [TV_YIELDS_TABLE] = "writing one file each",
        [TV_YIELDS_BY_KEYS] = "dividing the rows by a hash of their keys",
        [TV_YIELDS_BY_POSITION] = "sending the rows back to their places",
    };
    return phrases[round->yield];
}

tv_status tv_cluster_explain(const struct tv_cluster *cluster, struct tv_bytes *out, struct tv_error *err)
{
    struct tv_rounds rounds;
    TV_TRY(tv_rounds_init(cluster, TV_GUESS_TYPES, 0, &rounds, err));
    TV_TRY(tv_rounds_cut(&rounds, err));
    for (const struct tv_round *round = rounds.first; round; round = round->next) {
        tv_bytes_printf(out, "round %zu, jobs: %zu, %s\n", round->number, round->n_jobs,
                        describe_yield(round));
        if (round->yield != TV_YIELDS_FINDINGS) list_steps(out, &rounds, round->root, 0);
    }
    tv_bytes_add_text(out, "on one node:\n");
    list_steps(out, &rounds, rounds.root, 0);
    for (const struct tv_obstacle *obstacle = rounds.obstacles; obstacle; obstacle = obstacle->next)
        tv_bytes_printf(out, "%s runs on one node: %s\n",
                        obstacle->node ? cluster->pipeline->numbered[obstacle->node->stage - 1]->label
                                       : "all of it",
                        obstacle->reason);
    return TV_OK;
}

/* No one watches these jobs, so they do not guess. */
tv_status tv_cluster_print(const struct tv_cluster *cluster, struct tv_bytes *out, struct tv_error *err)
{
    struct tv_rounds rounds;
    TV_TRY(tv_rounds_init(cluster, TV_SURVEY_TYPES, 0, &rounds, err));
    TV_TRY(tv_rounds_cut(&rounds, err));
    tv_bytes_add_text(out, "job() { ");
    tv_rounds_command(out, &rounds);
    tv_bytes_add_text(out, "\"$1\"; }\nrounds() {\n");
    for (const struct tv_round *round = rounds.first; round; round = round->next) {
        tv_bytes_printf(out, "    # round %zu, in any order, %s\n", round->number, describe_yield(round));
        for (size_t job = 0; job < round->n_jobs; job++)
            tv_bytes_printf(out, "    job \"$1.%zu.%zu\" &&\n", round->number, job);
    }
    tv_bytes_printf(out,
                    "    true\n}\n# The second try cuts no CSV, in case a cut fell within a quoted field.\n"
                    "if rounds %d; then job %d.%zu.0; else rounds %d && job %d.%zu.0; fi\n",
                    TV_SURVEY_TYPES, TV_SURVEY_TYPES, rounds.count + 1, TV_KEEP_TEXT_WHOLE,
                    TV_KEEP_TEXT_WHOLE, rounds.count + 1);
    return TV_OK;
}
