/* Sorted runs of rows on disk, and their merge. Ties go to the earlier run, which keeps a sort stable. */
#ifndef TV_EXEC_SPILL_RUNS_H
#define TV_EXEC_SPILL_RUNS_H

#include "exec/sort/order.h"

struct tv_runs;

/* They go with the arena, where the keys live too. */
TV_MUST_CHECK tv_status tv_runs_new(const struct tv_exec *exec, const struct tv_schema *schema,
                                    struct tv_sort_columns keys, struct tv_runs **out, struct tv_error *err);

/* Threads may call these two at once. The batch is unpacked and has no selection; its position gives its
 * place in the run. */
size_t tv_runs_start(struct tv_runs *runs);
TV_MUST_CHECK tv_status tv_runs_add(struct tv_runs *runs, size_t run, const struct tv_batch *batch,
                                    struct tv_error *err);

uint64_t tv_runs_rows(const struct tv_runs *runs);

/* Makes a run of a flow that is sorted. */
TV_MUST_CHECK tv_status tv_runs_add_flow(struct tv_runs *runs, struct tv_flow *flow, struct tv_error *err);

TV_MUST_CHECK tv_status tv_runs_merge(struct tv_runs *runs, struct tv_flow **out, struct tv_error *err);

#endif
