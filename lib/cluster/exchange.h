/* Writes a job's rows to a stream file for each shard. */
#ifndef TV_CLUSTER_EXCHANGE_H
#define TV_CLUSTER_EXCHANGE_H

#include "cluster/rounds.h"

/* `request` is for every file, but for its output. With TV_YIELDS_BY_KEYS, keys that a join would match go to
 * one file, whatever their types. The caller commits the outputs. */
TV_MUST_CHECK tv_status tv_flow_exchange(const struct tv_exec *exec, struct tv_flow *flow,
                                         const struct tv_round *round, const struct tv_write_request *request,
                                         struct tv_output *const *outputs, size_t n_outputs,
                                         struct tv_error *err);

#endif
