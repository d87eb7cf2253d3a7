/* How far this process has read, and the one line of a terminal that all stages of a pipeline share to say
 * so. Any thread may call these. */
#ifndef TV_BASE_PROGRESS_H
#define TV_BASE_PROGRESS_H

#include "base/compiler.h"

struct tv_bytes_read {
    uint64_t n_stored; /* the size of the files opened */
    uint64_t n_read;   /* from those and from pipes; bytes read twice count twice */
};

void tv_progress_expect(uint64_t n_bytes);
void tv_progress_advance(uint64_t n_bytes);
struct tv_bytes_read tv_progress_so_far(void);

/* Shows a line, unless another process is showing one or something else is using the terminal. */
void tv_progress_draw(int terminal, const char *line);
/* Call this before writing to a descriptor. If that is a terminal, it erases any stage's line, and keeps
 * progress away while this process lives. */
void tv_progress_give_way(int fd);
/* Erases this process's own line. */
void tv_progress_erase(int terminal);

#endif
