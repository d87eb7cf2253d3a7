/* Rounds as Slurm's job arrays. */
#ifndef TV_CLUSTER_SLURM_H
#define TV_CLUSTER_SLURM_H

#include "cluster/launch.h"

/* Appends the lines of a job's script that come before its command, and that set $shard. */
void tv_slurm_prepare_job(struct tv_bytes *script, const struct tv_rounds *rounds);
/* As tv_rounds_launch. */
TV_MUST_CHECK tv_status tv_slurm_launch(const struct tv_launcher *launcher, struct tv_error *err);

#endif
