/* Lets a wait for input end when standard output, to which the result would go, has lost its reader. */
#ifndef TV_BASE_WATCH_H
#define TV_BASE_WATCH_H

#include <stdbool.h>

/* Says that the process's result goes to standard output. */
void tv_watch_stdout(void);
/* False unless it is watched. */
bool tv_stdout_is_closed(void);

#endif
