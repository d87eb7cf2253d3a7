/* Running a pipeline that is given as text, for its rows alone: no shell, and none of its outputs. */
#ifndef TV_AUDIT_RERUN_H
#define TV_AUDIT_RERUN_H

#include "audit/report.h"
#include "shell/pipeline.h"

struct tv_rerun {
    struct tv_pipeline pipeline;
    struct tv_plan plan;
    const struct tv_node *root;
    const char *redirected; /* the file of `>`, or NULL */
};

/* Parses and lowers. It opens no file. */
TV_MUST_CHECK tv_status tv_rerun_prepare(const struct tv_audit *audit, const char *text,
                                         struct tv_rerun *rerun, struct tv_error *err);

/* The files that a plan reads, each once, in the order of its stages. Standard input is "-". */
TV_MUST_CHECK tv_status tv_plan_files(struct tv_arena *arena, const struct tv_node *root,
                                      struct tv_strings *out, struct tv_error *err);
/* Fails unless each is a regular file, which can be read a second time. */
TV_MUST_CHECK tv_status tv_check_rereadable(struct tv_strings paths, struct tv_error *err);

/* Whether two paths are equal, or lead to one file. */
bool tv_same_file(const char *a, const char *b);

/* What to do once a plan's last row has passed, while its nodes' state is still there. */
typedef tv_status tv_plan_epilogue(void *state, const struct tv_exec *exec, struct tv_error *err);
/* Runs a plan and keeps no row. The epilogue may be NULL. A wrong guess at types repeats both. */
TV_MUST_CHECK tv_status tv_plan_exhaust(struct tv_plan *plan, const struct tv_node *root,
                                        tv_plan_epilogue *epilogue, void *state, struct tv_error *err);

#endif
