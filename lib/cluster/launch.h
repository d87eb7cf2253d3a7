/* Hands jobs to GNU parallel or Slurm. */
#ifndef TV_CLUSTER_LAUNCH_H
#define TV_CLUSTER_LAUNCH_H

#include "cluster/rounds.h"

/* The file in the work folder that takes the messages of the jobs and of what runs them. */
#define TV_CLUSTER_LOG "log"

/* Has every job run that is not done, round by round, up to a round that does not finish, and waits for them.
 * How each ended is to be read in its folder. */
TV_MUST_CHECK tv_status tv_rounds_launch(const struct tv_rounds *rounds, struct tv_error *err);

/* What a runner is given. */
struct tv_launcher {
    const struct tv_rounds *rounds;
    const char *name;   /* the same for all the jobs of a run */
    const char *script; /* takes a round's name, then a shard, to which Slurm's index is added */
    const char *log;
};

/* Its caution and number. NULL without memory. */
const char *tv_launcher_name_round(const struct tv_launcher *launcher, const struct tv_round *round);

size_t tv_round_count_unfinished(const struct tv_round *round);

/* The last line of the log, or "". NULL without memory. */
const char *tv_rounds_last_message(const struct tv_rounds *rounds);

#endif
