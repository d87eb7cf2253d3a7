/* A plan under trace: its run is observed, so that marks on rows can be followed through each node in either
 * direction. Plans that are not traced pay nothing for this. */
#ifndef TV_AUDIT_LINEAGE_TRACE_H
#define TV_AUDIT_LINEAGE_TRACE_H

#include "audit/lineage/links.h"
#include "audit/rerun.h"

/* One node. The rows that it makes, if any, are the table of its own index. */
struct tv_traced {
    const struct tv_node *node;
    struct tv_links links;
};

/* One file as one scan has it: the rows after the first n_before of that scan's table. */
struct tv_traced_file {
    const char *path;
    const struct tv_node *scan;
    size_t table;
    uint64_t n_before;
    uint64_t n_rows; /* UINT64_MAX for the scan's last file */
};

/* Called before a node is built, and may lengthen its inputs; then with its result. */
struct tv_watcher {
    tv_status (*before)(struct tv_watcher *watcher, size_t table, const struct tv_build *build,
                        struct tv_error *err);
    tv_status (*after)(struct tv_watcher *watcher, size_t table, const struct tv_exec *exec,
                       struct tv_flow **flow, struct tv_error *err);
};

struct tv_trace {
    struct tv_observer observer;
    struct tv_rerun rerun;
    const struct tv_node *root;
    /* The scans come first, then the result, and then the other nodes as they are built, inputs first. */
    struct tv_traced *tables;
    size_t n_tables;
    size_t result;
    size_t n_scans_built;
    struct {
        size_t count;
        struct tv_traced_file *at;
    } files;
    struct tv_marks marks;
    bool reads_all; /* no head stops the stages before it */
    struct tv_watcher *watcher;
    /* For a pipeline that deals its rows out to files, or NULL: it is told where each goes. */
    struct tv_row_placer *placer;
    void (*forget_places)(struct tv_row_placer *placer);
};

/* The trace lives in the audit's arena. */
TV_MUST_CHECK tv_status tv_trace_new(const struct tv_audit *audit, const char *pipeline,
                                     struct tv_trace **out, struct tv_error *err);

/* Marks the rows to start from, once a run has counted every table. */
typedef tv_status tv_trace_seed(void *state, struct tv_trace *trace, struct tv_error *err);
/* Runs the pipeline, and marks all that the seed's rows are made of (`backward`) or that is made of them. */
TV_MUST_CHECK tv_status tv_trace_follow(struct tv_trace *trace, tv_trace_seed *seed, void *state,
                                        bool backward, struct tv_error *err);
/* Runs it once more with all its columns, and leaves the marks as they are. */
TV_MUST_CHECK tv_status tv_trace_watch(struct tv_trace *trace, struct tv_watcher *watcher,
                                       struct tv_error *err);

/* A scan of the whole of this file alone, with its options. */
TV_MUST_CHECK tv_status tv_traced_file_scan(struct tv_arena *arena, const struct tv_traced_file *file,
                                            const struct tv_node **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_traced_file_count(struct tv_context *context, const struct tv_traced_file *file,
                                             uint64_t *n_rows, struct tv_error *err);

/* Adds each row's origin as a new column of the plan. */
TV_MUST_CHECK tv_status tv_flow_add_origins_as(struct tv_plan *plan, const struct tv_exec *exec,
                                               struct tv_flow **flow, const struct tv_field **column,
                                               struct tv_error *err);
/* Builds the node with the steps that record its links, as its traits ask. */
TV_MUST_CHECK tv_status tv_traced_build(struct tv_plan *plan, struct tv_traced *traced,
                                        const struct tv_build *build, struct tv_flow **out,
                                        struct tv_error *err);

#endif
