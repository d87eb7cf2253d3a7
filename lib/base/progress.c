/* The stages of a pipeline know nothing of each other, so they agree through locks on the terminal device. */
#include "base/progress.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

/* The cursor rests at the start of the line, so erasing never harms what another program has written. */
#define ERASE "\033[K"

/* Each is a byte of the device to lock. */
enum claim { SHOWS_PROGRESS, WRITES_OUTPUT };

static _Atomic uint64_t n_stored, n_read;
static pthread_mutex_t line_lock = PTHREAD_MUTEX_INITIALIZER;
static bool drawn, gave_way;

void tv_progress_expect(uint64_t n_bytes)
{
    atomic_fetch_add_explicit(&n_stored, n_bytes, memory_order_relaxed);
}

void tv_progress_advance(uint64_t n_bytes)
{
    atomic_fetch_add_explicit(&n_read, n_bytes, memory_order_relaxed);
}

struct tv_bytes_read tv_progress_so_far(void)
{
    return (struct tv_bytes_read){n_stored, n_read};
}

static struct flock lock_for(enum claim claim)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = claim, .l_len = 1};
}

static bool take(int terminal, enum claim claim)
{
    struct flock lock = lock_for(claim);
    return fcntl(terminal, F_SETLK, &lock) == 0;
}

static bool another_has(int terminal, enum claim claim)
{
    struct flock lock = lock_for(claim);
    return fcntl(terminal, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* A pager or an editor turns line editing off, and a job in the background has no business drawing. */
static bool is_free(int terminal)
{
    struct termios modes;
    const pid_t foreground = tcgetpgrp(terminal);
    return tcgetattr(terminal, &modes) == 0 && (modes.c_lflag & ICANON) &&
           (foreground < 0 || foreground == getpgrp()) && !another_has(terminal, WRITES_OUTPUT);
}

void tv_progress_draw(int terminal, const char *line)
{
    pthread_mutex_lock(&line_lock);
    if (!gave_way && is_free(terminal) && take(terminal, SHOWS_PROGRESS)) {
        dprintf(terminal, "%s" ERASE "\r", line);
        drawn = true;
    }
    pthread_mutex_unlock(&line_lock);
}

void tv_progress_give_way(int fd)
{
    if (!isatty(fd)) return;
    pthread_mutex_lock(&line_lock);
    take(fd, WRITES_OUTPUT);
    if (drawn || another_has(fd, SHOWS_PROGRESS)) dprintf(fd, ERASE);
    drawn = false;
    gave_way = true;
    pthread_mutex_unlock(&line_lock);
}

void tv_progress_erase(int terminal)
{
    pthread_mutex_lock(&line_lock);
    if (drawn) dprintf(terminal, ERASE);
    drawn = false;
    pthread_mutex_unlock(&line_lock);
}
