/* A plan cut into rounds. The jobs of a round are independent, and read what earlier rounds wrote. */
#ifndef TV_CLUSTER_ROUNDS_H
#define TV_CLUSTER_ROUNDS_H

#include "cluster/cluster.h"

/* Where rows change shards, each carries its place in the table: its shard, above its row there. */
#define TV_POSITION_ROW_BITS 40

/* How CSV is read. A run starts with the first, and goes on to the next if a job shows that it must. */
enum tv_caution { TV_GUESS_TYPES, TV_SURVEY_TYPES, TV_KEEP_TEXT_WHOLE, TV_N_CAUTIONS };

/* What each job of a round writes. */
enum tv_yield {
    TV_YIELDS_FINDINGS, /* of the survey of its share */
    TV_YIELDS_TABLE,
    TV_YIELDS_BY_KEYS,     /* a file for each shard, with equal keys in the same one */
    TV_YIELDS_BY_POSITION, /* likewise, for the shard that its one key names */
};

struct tv_round {
    struct tv_round *next;
    size_t number; /* from 1 */
    size_t n_jobs;
    const char *folder; /* named after all that decides its content */
    const struct tv_node *root;
    enum tv_yield yield;
    struct tv_terms keys;
    struct tv_share *share;        /* of the CSV that it reads, or NULL */
    const struct tv_round *survey; /* the round that types that CSV, or NULL */
    bool guesses_types;            /* any failure may come of a wrong guess */
    bool tests_cuts;               /* bad input may come of a cut within a quoted field */
};

/* A step that runs on one node though its input is in shards. */
struct tv_obstacle {
    struct tv_obstacle *next;
    const struct tv_node *node;
    const char *reason;
};

/* The nodes are those that the jobs of one shard run; all else is the same for every shard. */
/* The least that tv-plan or a stage is allowed by an option, or else by the environment. */
struct tv_job_limit {
    const char *text; /* as typed; NULL, with a value of 0, where there is none */
    size_t value;
};

struct tv_rounds {
    struct tv_job_limit threads; /* 1 where there is none */
    struct tv_job_limit memory;
    const struct tv_cluster *cluster;
    const char *text;     /* of the pipeline */
    const char *folder;   /* the current one */
    const char *work_dir; /* absolute */
    size_t n_shards;
    uint64_t small_bytes;
    enum tv_caution caution;
    size_t shard;

    size_t count;
    struct tv_round *first;
    const struct tv_node *root; /* what is left for one node */
    struct tv_obstacle *obstacles;
};

TV_MUST_CHECK tv_status tv_rounds_init(const struct tv_cluster *cluster, enum tv_caution caution,
                                       size_t shard, struct tv_rounds *out, struct tv_error *err);
/* Fills in the last four members. It reads the inputs' headers, and nothing in the work folder. */
TV_MUST_CHECK tv_status tv_rounds_cut(struct tv_rounds *rounds, struct tv_error *err);

/* Appends a job's command, up to the value of --job. */
void tv_rounds_command(struct tv_bytes *out, const struct tv_rounds *rounds);

/* Runs this shard's job of a round, and leaves in its folder how it ended. */
TV_MUST_CHECK tv_status tv_round_run_job(const struct tv_rounds *rounds, const struct tv_round *round,
                                         struct tv_error *err);

#endif
