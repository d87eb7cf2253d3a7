/* The way of rows through one pipeline, or through a chain of them and the files between. */
#ifndef TV_AUDIT_LINEAGE_ROUTE_H
#define TV_AUDIT_LINEAGE_ROUTE_H

#include "audit/lineage/trace.h"
#include "audit/receipt/chain.h"

/* The table in a file, a sheet or a member, with some of its rows marked. */
struct tv_stop {
    const char *name;
    const struct tv_chain_file *file; /* NULL outside a chain */
    size_t number;
    struct tv_bytes marks; /* a bit for each row, as far as the last that is marked */
    uint64_t asked_row;    /* or 0: one more, which may lie past the end */

    const struct tv_traced_file *reading; /* one of them, or NULL */
    struct tv_leg *reader;                /* whose that is */
    uint64_t n_written;                   /* by its maker, once that has been followed */
    bool may_be_shifted;                  /* an option may make its reader count other rows than its maker */
};

/* One pipeline. */
struct tv_leg {
    struct tv_row_placer placer;
    struct tv_route *route;
    struct tv_recipe *recipe; /* outside a chain, it has only the pipeline */
    struct tv_trace *trace;   /* once it is open */
    struct tv_stop **inputs;  /* for each of the trace's files */
    struct tv_stop *output;   /* NULL if its rows go to several */
    struct tv_bytes places;   /* then each row's stop, by its number as a uint32_t */
    bool is_followed;
    bool passes_marks_on;          /* forwards, to a stop on the way to the target */
    const struct tv_stop *went_to; /* one that is not on the way, or NULL */
};

struct tv_route {
    const struct tv_audit *audit;
    struct tv_chain chain; /* empty for one pipeline */
    size_t n_legs;
    struct tv_leg *legs; /* each after those that write what it reads */
    struct tv_text_set keys;
    struct {
        size_t count;
        struct tv_stop **at;
    } stops;
    struct tv_stop *target;
};

/* A route lives in the audit's arena. That to a file is refused unless all its hashes still hold. */
TV_MUST_CHECK tv_status tv_route_of_pipeline(const struct tv_audit *audit, const char *pipeline,
                                             struct tv_route **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_route_to_file(const struct tv_audit *audit, const char *path,
                                         struct tv_route **out, struct tv_error *err);

/* Marks, at every stop, the rows behind this row of the target. */
TV_MUST_CHECK tv_status tv_route_follow_back(struct tv_route *route, uint64_t row, struct tv_error *err);
/* Marks those that are made of this row of a file, whose stop is left in *start. */
TV_MUST_CHECK tv_status tv_route_follow_on(struct tv_route *route, const char *path, uint64_t row,
                                           struct tv_stop **start, struct tv_error *err);

bool tv_stop_has(const struct tv_stop *stop, uint64_t row);
/* The first marked row from `first` on, or 0. */
uint64_t tv_stop_next(const struct tv_stop *stop, uint64_t first);
/* No later row is marked. */
static inline uint64_t tv_stop_extent(const struct tv_stop *stop)
{
    return (uint64_t)stop->marks.size * 8;
}
/* A scan of all of a stop that has been read, and the number of its rows. */
TV_MUST_CHECK tv_status tv_stop_scan(const struct tv_stop *stop, const struct tv_node **out,
                                     struct tv_error *err);
TV_MUST_CHECK tv_status tv_stop_count(const struct tv_stop *stop, uint64_t *n_rows, struct tv_error *err);

#endif
