/* What the reports of tv-audit share: small tables made row by row, and the way to the output. */
#ifndef TV_AUDIT_REPORT_H
#define TV_AUDIT_REPORT_H

#include "cli/command.h"
#include "column/table.h"

/* One run of tv-audit. */
struct tv_audit {
    struct tv_context *context;
    struct tv_arena *arena;
    const struct tv_invocation *invocation;
};

/* Writes a node's table as any tool's output is written. */
TV_MUST_CHECK tv_status tv_audit_write(const struct tv_audit *audit, const struct tv_node *root,
                                       struct tv_error *err);
/* The same for a new node of the one stage that tv-audit is, with no input if `input` is NULL. */
TV_MUST_CHECK tv_status tv_audit_write_step(const struct tv_audit *audit, const struct tv_node_class *class,
                                            const void *spec, const struct tv_node *input,
                                            struct tv_error *err);
TV_MUST_CHECK tv_status tv_audit_write_batch(const struct tv_audit *audit, const struct tv_schema *schema,
                                             const struct tv_batch *batch, struct tv_error *err);

/* Those of a node that passes on its input's rows, and needs none of its columns. */
struct tv_traits tv_traits_of_counting(const struct tv_node *node);

/* A cell of a report; a zeroed one is null. */
struct tv_value {
    bool present;
    union tv_cell cell;
};

/* NULL gives a null. The text is borrowed, and need not be UTF-8. */
struct tv_value tv_value_text(const char *text);
struct tv_value tv_value_bytes(const char *text, size_t n_bytes);
struct tv_value tv_value_count(bool present, uint64_t count);
struct tv_value tv_value_bool(bool truth);

#define TV_REPORT_MAX_COLUMNS 16
#define TV_REPORT_FIELD(field_name, type_id)                         \
    {                                                                \
        .name = (field_name), .type.id = (type_id), .nullable = true \
    }
#define TV_REPORT_SCHEMA(fields)                     \
    {                                                \
        TV_COUNT(fields), (fields), TV_COUNT(fields) \
    }

/* A zeroed report can be released. */
struct tv_report {
    const struct tv_schema *schema;
    struct tv_table table;
};

TV_MUST_CHECK bool tv_report_init(struct tv_report *report, const struct tv_schema *schema);
void tv_report_release(struct tv_report *report);
#define TV_AUTO_REPORT __attribute__((cleanup(tv_report_release)))

/* Takes a value for each column. In text, a byte that is not UTF-8 becomes a question mark. */
TV_MUST_CHECK tv_status tv_report_add(struct tv_report *report, const struct tv_value *row,
                                      struct tv_error *err);
/* Each takes the rows out of the report. */
TV_MUST_CHECK tv_status tv_report_flow(struct tv_report *report, const struct tv_exec *exec,
                                       struct tv_flow **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_report_write(struct tv_report *report, const struct tv_audit *audit,
                                        struct tv_error *err);

#endif
