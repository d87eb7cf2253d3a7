#include "base/kin.h"

#include "base/file.h"
#include "base/handshake.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_GENERATIONS 4
/* A look takes longer than a pause, so there are ever more pauses between two. */
#define PAUSE_MICROSECONDS 50
#define FIRST_PAUSES 8
#define LAST_PAUSES 1024

/* What a process that has the pipe's other end is doing. Among several, the last of these counts. */
enum holder {
    NO_HOLDER,
    BETWEEN_COMMANDS, /* it waits for a child or a timer, and may start a tool next */
    WAITING,          /* for anything else, such as the pipe */
    RUNNING,
    TOOL,
};

struct proc_text {
    char text[1024];
};

/* The start of a file of one thread, or nothing if that has gone. */
static struct proc_text read_proc(long process, long thread, const char *name)
{
    struct proc_text out;
    snprintf(out.text, sizeof out.text, "/proc/%ld/task/%ld/%s", process, thread, name);
    const int fd = tv_file_open(out.text, O_RDONLY, 0);
    const ssize_t size = fd < 0 ? 0 : read(fd, out.text, sizeof out.text - 1);
    if (fd >= 0) close(fd);
    out.text[TV_MAX(size, 0)] = '\0';
    return out;
}

static DIR *open_proc(long process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    return opendir(path);
}

/* The link of a descriptor has the mode in which that was opened. */
static bool holds_for_reading(long process, const char *pipe)
{
    DIR *const descriptors = open_proc(process, "fd");
    if (!descriptors) return false;
    bool holds = false;
    for (const struct dirent *entry = NULL; !holds && (entry = readdir(descriptors));) {
        char target[PATH_MAX];
        struct stat link;
        const ssize_t size = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target);
        holds = size == (ssize_t)strlen(pipe) && memcmp(target, pipe, (size_t)size) == 0 &&
                !fstatat(dirfd(descriptors), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) &&
                link.st_mode & S_IRUSR;
    }
    closedir(descriptors);
    return holds;
}

/* `stat` begins as "12 (name) S 11", with the state and the parent last. */
static const char *after_name(const struct proc_text *stat)
{
    const char *const end = strrchr(stat->text, ')');
    return end && strlen(end) > 4 ? end + 2 : "X 0";
}

static enum holder describe_thread(long process, long thread, bool is_ancestor)
{
    const struct proc_text stat = read_proc(process, thread, "stat");
    if (strstr(stat.text, " (tv-")) return TOOL;
    if (*after_name(&stat) != 'S') return RUNNING;
    /* A thread that has only just gone to sleep does not yet show where, so a child counts too. */
    if (!is_ancestor && read_proc(process, thread, "children").text[0]) return BETWEEN_COMMANDS;
    const struct proc_text place = read_proc(process, thread, "wchan");
    if (strstr(place.text, "do_wait") || strstr(place.text, "nanosleep")) return BETWEEN_COMMANDS;
    /* It may have woken up in between. */
    const struct proc_text again = read_proc(process, thread, "stat");
    return *after_name(&again) == 'S' ? WAITING : RUNNING;
}

/* A parent is looked at before its children, so a pipe that it hands to a new one is not missed. */
static enum holder find_holder(long process, const char *pipe, bool is_ancestor)
{
    const bool holds = process != getpid() && holds_for_reading(process, pipe);
    DIR *const threads = holds || is_ancestor ? open_proc(process, "task") : NULL;
    if (!threads) return NO_HOLDER;
    enum holder found = NO_HOLDER;
    for (const struct dirent *entry = NULL; found < TOOL && (entry = readdir(threads));) {
        const long thread = strtol(entry->d_name, NULL, 10);
        if (thread == 0) continue;
        const enum holder own = holds ? describe_thread(process, thread, is_ancestor) : NO_HOLDER;
        found = TV_MAX(found, own);
        if (!is_ancestor) continue;
        struct proc_text children = read_proc(process, thread, "children");
        char *next = children.text;
        for (long child = 0; found < TOOL && (child = strtol(next, &next, 10)) > 0;) {
            const enum holder of_child = find_holder(child, pipe, false);
            found = TV_MAX(found, of_child);
        }
    }
    closedir(threads);
    return found;
}

static enum holder find_nearest_holder(const char *pipe)
{
    long ancestor = getppid();
    for (int generation = 0; generation < MAX_GENERATIONS && ancestor > 0; generation++) {
        const enum holder found = find_holder(ancestor, pipe, true);
        if (found != NO_HOLDER) return found;
        const struct proc_text stat = read_proc(ancestor, ancestor, "stat");
        ancestor = strtol(after_name(&stat) + 1, NULL, 10);
    }
    return NO_HOLDER;
}

bool tv_pipe_has_foreign_reader(int fd)
{
    if (tv_handshake_is_awaited(fd)) return false;
    char link[32], pipe[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const ssize_t size = readlink(link, pipe, sizeof pipe - 1);
    if (size <= 0) return false;
    pipe[size] = '\0';
    enum holder holder = find_nearest_holder(pipe);
    for (int n_pauses = FIRST_PAUSES; holder == RUNNING && n_pauses <= LAST_PAUSES; n_pauses *= 2) {
        for (int i = 0; i < n_pauses; i++) {
            usleep(PAUSE_MICROSECONDS);
            if (tv_handshake_is_awaited(fd)) return false;
        }
        holder = find_nearest_holder(pipe);
    }
    return holder == WAITING;
}
