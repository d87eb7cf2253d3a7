/* Progress on standard error, for work that lasts over a second. */
#ifndef TV_CLI_PROGRESS_H
#define TV_CLI_PROGRESS_H

/* Does nothing unless standard error is a terminal. The name outlives the stop. */
void tv_progress_start(const char *tool_name);
/* Erases the line. It is safe without a start. */
void tv_progress_stop(void);

#endif
