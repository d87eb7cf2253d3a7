#include "base/file.h"

#include "base/fault.h"
#include "base/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#define BUSY_PIPE_BYTES (256 << 10)
/* A pipe is born with mode 0600. The mark keeps that, so /dev/stdin can still be opened. */
#define MARK_MODE 0700
#define MARK_STATUS_BITS 03
#define MARK_UNFINISHED 010

static bool raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max) return false;
    limit.rlim_cur = limit.rlim_max;
    return !setrlimit(RLIMIT_NOFILE, &limit);
}

int tv_file_above_standard(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO) return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int tv_file_open(const char *path, int flags, mode_t mode)
{
    int fd = -1;
    do
        fd = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    while (fd < 0 && (errno == EINTR || (errno == EMFILE && raise_descriptor_limit())));
    return tv_file_above_standard(fd);
}

bool tv_file_pipe(int ends[static 2])
{
    if (pipe2(ends, O_CLOEXEC)) return false;
    fcntl(ends[1], F_SETPIPE_SZ, TV_LARGE_PIPE_BYTES);
    ends[0] = tv_file_above_standard(ends[0]);
    ends[1] = tv_file_above_standard(ends[1]);
    if (ends[0] >= 0 && ends[1] >= 0) return true;
    close(TV_MAX(ends[0], ends[1]));
    return false;
}

int tv_file_create_unique(char *path, size_t folder_bytes, mode_t mode)
{
    int fd = -1;
    do {
        snprintf(path + folder_bytes, TV_FILE_NAME_BYTES, ".tv-%d-%" PRIx64 ".tmp", getpid(),
                 tv_clock_nanoseconds());
        fd = tv_file_open(path, O_RDWR | O_CREAT | O_EXCL, mode);
    } while (fd < 0 && errno == EEXIST);
    return fd;
}

/* Another program may have left a shared descriptor non-blocking. */
static bool worth_retrying(int fd, short event)
{
    if (errno != EAGAIN) return errno == EINTR;
    return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
}

static ssize_t read_once(int fd, uint64_t offset, void *buffer, size_t capacity)
{
    if (tv_fault_strikes(TV_FAULT_READ)) {
        errno = EIO;
        return -1;
    }
    const size_t portion = tv_fault_portion(capacity);
    ssize_t n_read = 0;
    do
        n_read = offset == TV_FILE_IN_SEQUENCE ? read(fd, buffer, portion)
                                               : pread(fd, buffer, portion, (off_t)offset);
    while (n_read < 0 && worth_retrying(fd, POLLIN));
    return n_read;
}

ssize_t tv_file_read_some(int fd, void *buffer, size_t capacity)
{
    return read_once(fd, TV_FILE_IN_SEQUENCE, buffer, capacity);
}

ssize_t tv_file_read_at(int fd, uint64_t offset, void *buffer, size_t n_bytes)
{
    size_t n_done = 0;
    while (n_done < n_bytes) {
        const ssize_t n_read = read_once(fd, offset + n_done, (char *)buffer + n_done, n_bytes - n_done);
        if (n_read < 0) return -1;
        if (n_read == 0) break;
        n_done += (size_t)n_read;
    }
    return (ssize_t)n_done;
}

static ssize_t write_once(int fd, uint64_t offset, const char *bytes, size_t n_bytes)
{
    if (offset < TV_FILE_BY_LOAN) return pwrite(fd, bytes, n_bytes, (off_t)offset);
    /* Sandboxes often forbid vmsplice. */
    const ssize_t n_lent =
        offset == TV_FILE_BY_LOAN ? vmsplice(fd, &(struct iovec){(void *)bytes, n_bytes}, 1, 0) : -1;
    return n_lent >= 0 ? n_lent : write(fd, bytes, n_bytes);
}

bool tv_file_write(int fd, uint64_t offset, const void *bytes, size_t n_bytes)
{
    for (size_t n_done = 0; n_done < n_bytes;) {
        if (tv_fault_strikes(TV_FAULT_WRITE)) {
            errno = ENOSPC;
            return false;
        }
        const char *from = (const char *)bytes + n_done;
        const size_t portion = tv_fault_portion(n_bytes - n_done);
        const ssize_t n_written =
            write_once(fd, offset < TV_FILE_BY_LOAN ? offset + n_done : offset, from, portion);
        if (n_written >= 0)
            n_done += (size_t)n_written;
        else if (!worth_retrying(fd, POLLOUT))
            return false;
    }
    return true;
}

void tv_file_grow_pipe(int fd, uint64_t n_before, uint64_t n_after)
{
    if (n_before < BUSY_PIPE_BYTES && n_after >= BUSY_PIPE_BYTES)
        fcntl(fd, F_SETPIPE_SZ, TV_LARGE_PIPE_BYTES);
}

static bool is_anonymous_pipe(int fd)
{
    struct statfs system;
    return !fstatfs(fd, &system) && system.f_type == PIPEFS_MAGIC;
}

bool tv_file_set_mark(int fd, struct tv_pipe_mark mark)
{
    const mode_t status = mark.exit_status == 1 || mark.exit_status == 2 ? (mode_t)mark.exit_status : 0;
    return is_anonymous_pipe(fd) &&
           !fchmod(fd, MARK_MODE | status | (mark.is_unfinished ? MARK_UNFINISHED : 0));
}

struct tv_pipe_mark tv_file_mark(int fd)
{
    struct stat info;
    if (!is_anonymous_pipe(fd) || fstat(fd, &info) ||
        (info.st_mode & ACCESSPERMS & ~(MARK_STATUS_BITS | MARK_UNFINISHED)) != MARK_MODE)
        return (struct tv_pipe_mark){0};
    return (struct tv_pipe_mark){(int)(info.st_mode & MARK_STATUS_BITS), info.st_mode & MARK_UNFINISHED};
}
