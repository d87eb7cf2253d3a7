/* What signals do to a tool's process. */
#ifndef TV_BASE_SIGNALS_H
#define TV_BASE_SIGNALS_H

/* For programs, not for the library's callers: ignores SIGPIPE and SIGXFSZ, and makes SIGINT, SIGTERM and
 * SIGHUP remove uncommitted files before they take effect. */
void tv_signals_handle(void);
/* Before an exec, since the next program would inherit what is ignored. */
void tv_signals_restore(void);

#endif
