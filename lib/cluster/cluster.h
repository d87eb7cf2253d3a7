/* One plan as rounds of jobs for GNU parallel or Slurm, which meet in a shared folder. See tv-cluster(7). */
#ifndef TV_CLUSTER_CLUSTER_H
#define TV_CLUSTER_CLUSTER_H

#include "shell/pipeline.h"

#define TV_MAX_SHARDS 512

/* The options of tv-plan, as typed. */
struct tv_cluster_options {
    const char *on;
    const char *hosts;
    const char *work_dir;
    const char *small;
    struct tv_count shards;
    const char *job;
};

/* Every job finds its own work by planning the same pipeline again. */
struct tv_cluster {
    const struct tv_cluster_options *options;
    const struct tv_common *settings; /* -j and --memory, for each job */
    const char *program;              /* the path of tv-plan */
    struct tv_plan *plan;
    const struct tv_pipeline *pipeline; /* lowered into the plan */
    const struct tv_node *root;         /* optimized */
};

TV_MUST_CHECK tv_status tv_cluster_check(const struct tv_cluster_options *options, struct tv_error *err);

/* Runs the jobs that are not finished, and then the rest of the plan here. Appends a line for each round to
 * `report`. With options->job, it runs that one job. The caller blames the stage. */
TV_MUST_CHECK tv_status tv_cluster_run(const struct tv_cluster *cluster, struct tv_bytes *report,
                                       struct tv_error *err);

/* These append the jobs as a shell script, or an account of the rounds. They write no file. */
TV_MUST_CHECK tv_status tv_cluster_print(const struct tv_cluster *cluster, struct tv_bytes *out,
                                         struct tv_error *err);
TV_MUST_CHECK tv_status tv_cluster_explain(const struct tv_cluster *cluster, struct tv_bytes *out,
                                           struct tv_error *err);

#endif
