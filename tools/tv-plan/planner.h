/* The program tv-plan. */
#ifndef TV_PLAN_PLANNER_H
#define TV_PLAN_PLANNER_H

#include "cli/tool.h"
#include "cluster/cluster.h"
#include "shell/runs.h"

int tv_plan_main(int argc, char **argv);

/* The rest is what the files of this folder share. */

extern const struct tv_command tv_plan_command;

/* The flags of bash that have a line in the table of options. */
#define TV_SHELL_FLAGS "eux"

struct tv_planner_args {
    const char *file;
    bool explain;
    bool run;
    bool commands;
    bool profile;
    const char *receipt;
    bool shell_flags[sizeof TV_SHELL_FLAGS - 1];
    struct tv_strings shell_options;
    struct tv_strings bash_words; /* any further options of bash, in their order */
    struct tv_count stages;
    struct tv_cluster_options cluster;
    const char *program; /* not an option: the path of tv-plan itself */
};

/* If the command line has -c, gives one for the table of options, in which those of bash follow --bash. False
 * without memory. */
TV_MUST_CHECK bool tv_planner_sort_words(struct tv_arena *arena, int *argc, char ***argv);
bool tv_bash_options_forbid_fusing(struct tv_strings words);

/* If the text is a recipe of several lines from make, takes off what make would have for bash. */
TV_MUST_CHECK tv_status tv_planner_strip_recipe(struct tv_arena *arena, const char **text,
                                                struct tv_error *err);

/* Appends the text with its runs of verbs rewritten, or with --explain their plans. Executes nothing. */
TV_MUST_CHECK tv_status tv_planner_preview(struct tv_tool *tool, const char *text, struct tv_bytes *out,
                                           struct tv_error *err);

/* Runs shell text. `names` are its $0, $1 and so on. It returns only if no shell was needed, or on
 * failure. */
TV_MUST_CHECK tv_status tv_planner_run_text(struct tv_tool *tool, const char *text, struct tv_strings names,
                                            struct tv_error *err);
/* Runs the expanded words that a script hands back with --stages. */
TV_MUST_CHECK tv_status tv_planner_run_words(struct tv_tool *tool, struct tv_strings words,
                                             struct tv_error *err);
/* Runs a pipeline that has been lowered into the plan, in this process. */
TV_MUST_CHECK tv_status tv_planner_run_fused(struct tv_tool *tool, struct tv_plan *plan,
                                             struct tv_pipeline *pipeline, struct tv_error *err);

/* Lets the optimizer rewrite a lowered pipeline, unless that keeps its hidden rows. */
void tv_planner_allow_rewrites(struct tv_plan *plan, const struct tv_pipeline *pipeline);
struct tv_cluster tv_planner_cluster(const struct tv_tool *tool, struct tv_plan *plan,
                                     const struct tv_pipeline *pipeline, const struct tv_node *root);

/* Appends what each node of the last run did. */
void tv_planner_profile(struct tv_bytes *out, const struct tv_plan *plan, const struct tv_pipeline *pipeline);

#endif
