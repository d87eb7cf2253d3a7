/* The command line of tv-audit. */
#ifndef TV_AUDIT_COMMAND_H
#define TV_AUDIT_COMMAND_H

#include "cli/tool.h"

extern const struct tv_command tv_audit_command;

/* Makes the report that the tool's invocation names. What --tee has for standard error goes to `side_report`.
 */
TV_MUST_CHECK tv_status tv_audit_run(struct tv_tool *tool, struct tv_bytes *side_report,
                                     struct tv_error *err);

#endif
