/* A plan under trace: each node is wrapped, so that marks on rows can be followed through it in either
 * direction. Plans that are not traced pay nothing for this. */
#ifndef TV_AUDIT_LINEAGE_TRACE_H
#define TV_AUDIT_LINEAGE_TRACE_H

#include "audit/lineage/links.h"
#include "audit/rerun.h"

struct tv_trace;

/* One node. The rows that it makes, if any, are the table of its own index. */
struct tv_traced {
    struct tv_node_class class;
    struct tv_trace *trace;
    size_t index;
    const struct tv_node *original; /* NULL for the last one, which only numbers the rows of the result */
    struct tv_links links;
};

/* One file as one read node has it: the rows after the first n_before of that node's table. */
struct tv_traced_file {
    const char *path;
    const struct tv_node *read;
    size_t table;
    uint64_t n_before;
    uint64_t n_rows; /* UINT64_MAX for the node's last file */
};

/* Called before a node is built, and may lengthen its inputs; then with its result. */
struct tv_watcher {
    tv_status (*before)(struct tv_watcher *watcher, const struct tv_traced *traced,
                        const struct tv_build *build, struct tv_error *err);
    tv_status (*after)(struct tv_watcher *watcher, const struct tv_traced *traced, const struct tv_exec *exec,
                       struct tv_flow **flow, struct tv_error *err);
};

struct tv_trace {
    struct tv_rerun rerun;
    const struct tv_node *root;
    size_t n_nodes;
    struct tv_traced *nodes; /* inputs before the nodes that read them */
    size_t n_files;
    struct tv_traced_file *files;
    struct tv_marks marks;
    bool reads_all; /* no head stops the stages before it */
    struct tv_watcher *watcher;
};

/* The trace lives in the audit's arena. */
TV_MUST_CHECK tv_status tv_trace_new(const struct tv_audit *audit, const char *pipeline,
                                     struct tv_trace **out, struct tv_error *err);

static inline size_t tv_trace_result(const struct tv_trace *trace)
{
    return trace->n_nodes - 1;
}

/* Runs the pipeline, marks these rows, and then all that they are made of (`backward`) or that is made of
 * them. */
TV_MUST_CHECK tv_status tv_trace_follow(struct tv_trace *trace, const uint64_t *ids, size_t n_ids,
                                        bool backward, struct tv_error *err);
/* Runs it once more with all its columns, and leaves the marks as they are. */
TV_MUST_CHECK tv_status tv_trace_watch(struct tv_trace *trace, struct tv_watcher *watcher,
                                       struct tv_error *err);

/* A node that reads the whole of this file alone, with its options. NULL without memory. */
TV_MUST_CHECK const struct tv_node *tv_traced_file_node(struct tv_arena *arena,
                                                        const struct tv_traced_file *file);
TV_MUST_CHECK tv_status tv_traced_file_count(const struct tv_trace *trace, const struct tv_traced_file *file,
                                             uint64_t *n_rows, struct tv_error *err);

/* Builds the original node with the steps that record its links. */
TV_MUST_CHECK tv_status tv_traced_build(struct tv_traced *traced, const struct tv_node *wrapper,
                                        const struct tv_build *build, struct tv_flow **out,
                                        struct tv_error *err);

#endif
