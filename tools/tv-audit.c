#include "audit/command.h"

#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

static tv_status audit(struct tv_tool *tool, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes side_report = {0};
    TV_TRY(tv_audit_run(tool, &side_report, err));
    if (side_report.size == 0) return TV_OK;
    tv_progress_give_way(STDERR_FILENO);
    (void)fwrite(side_report.data, 1, side_report.size, stderr);
    return TV_OK;
}

int main(int argc, char **argv)
{
    return tv_tool_main(&tv_audit_command, audit, argc, argv);
}
