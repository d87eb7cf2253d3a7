/* What a node that makes new rows remembers of how they came about, and the way of marks through it. Links
 * are stores, so they spill. They go with the arena of the run. */
#ifndef TV_AUDIT_LINEAGE_LINKS_H
#define TV_AUDIT_LINEAGE_LINKS_H

#include "audit/lineage/marks.h"
#include "plan/frames.h"

enum tv_link_kind {
    TV_LINK_NONE,   /* rows keep their ids */
    TV_LINK_ROWS,   /* each of `inputs` has, for each row made, the id of the row that it took from there */
    TV_LINK_KEYS,   /* each of `inputs` has keys and an id for each row; `output` the keys of each row made */
    TV_LINK_WINDOW, /* inputs[0] has the keys of a group and of its `frames`, and an id, for each row */
};

struct tv_links {
    enum tv_link_kind kind;
    size_t n_inputs;
    struct tv_store **inputs;
    struct tv_store *output;
    const struct tv_frames *frames;
    bool has_levels; /* after its keys, each row of `output` has the number of them that count */
};

/* Copies these columns of the rows that pass into a new store, followed if asked by their ids. */
TV_MUST_CHECK tv_status tv_flow_record(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_columns columns, bool with_ids, struct tv_store **out,
                                       struct tv_error *err);

/* Marks the rows that the marked rows of `table` are made of or, unless `backward`, the reverse. */
TV_MUST_CHECK tv_status tv_links_follow(const struct tv_exec *exec, const struct tv_links *links,
                                        struct tv_marks *marks, size_t table, bool backward,
                                        struct tv_error *err);

#endif
