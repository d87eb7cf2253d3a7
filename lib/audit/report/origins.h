/* Origins for reports: reading so that every row has one, and turning them into columns. */
#ifndef TV_AUDIT_REPORT_ORIGINS_H
#define TV_AUDIT_REPORT_ORIGINS_H

#include "plan/nodes.h"

static inline size_t tv_origin_input(uint64_t origin)
{
    return origin >> TV_ORIGIN_ROW_BITS;
}

static inline uint64_t tv_origin_row(uint64_t origin)
{
    return origin & (((uint64_t)1 << TV_ORIGIN_ROW_BITS) - 1);
}

/* A scan that gives origins whatever the plan asks for. It opens the dataset, which serves one plan. */
TV_MUST_CHECK tv_status tv_read_with_origins(struct tv_context *context, struct tv_arena *arena,
                                             struct tv_dataset *dataset, const struct tv_node **out,
                                             struct tv_error *err);

/* The origins as a flat vector, with 0 where there is none. */
TV_MUST_CHECK tv_status tv_batch_origins(struct tv_batch *batch, struct tv_vector **out,
                                         struct tv_error *err);
/* Adds each row's origin, or 0, as an int column of this name at the end. */
TV_MUST_CHECK tv_status tv_flow_add_origins(const struct tv_exec *exec, struct tv_flow **flow,
                                            const char *name, struct tv_error *err);
/* Adds `source` and `row` at the end, null for a row without an origin. `inputs` may hold NULL. */
TV_MUST_CHECK tv_status tv_flow_add_sources(const struct tv_exec *exec, struct tv_flow **flow,
                                            struct tv_strings inputs, struct tv_error *err);

TV_MUST_CHECK tv_status tv_flow_forget_origins(const struct tv_exec *exec, struct tv_flow **flow,
                                               struct tv_error *err);

#endif
