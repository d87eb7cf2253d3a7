#include "base/handshake.h"

#include "base/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NANOSECONDS_PER_MILLISECOND 1000000
#define RECHECK_MILLISECONDS 2

/* Each is a byte of the pipe to lock. */
enum claim { READER_IS_OURS, WRITE_UNDER_WAY, READER_WAITS };
/* A number is shown by a lock on the byte that far after this one. */
#define FIRST_NUMBER_BYTE 16

static bool set_lock(int fd, enum claim claim, short type)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = claim, .l_len = 1};
    return fcntl(fd, F_SETLK, &lock) == 0;
}

/* A lock of another process on these bytes, or else one of type F_UNLCK. A length of 0 has no end. */
static struct flock find_lock(int fd, off_t start, off_t length)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock
                                                                    : (struct flock){.l_type = F_UNLCK};
}

static bool another_holds(int fd, enum claim claim)
{
    return find_lock(fd, claim, 1).l_type != F_UNLCK;
}

static size_t count_unread(int fd)
{
    int n_bytes = 0;
    return ioctl(fd, FIONREAD, &n_bytes) == 0 ? (size_t)n_bytes : 0;
}

bool tv_handshake_is_possible(int fd)
{
    /* A FIFO that is open both ways never loses its last reader, so a wait on it might never end. */
    return fcntl(fd, F_GETPIPE_SZ) > 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY &&
           count_unread(fd) == 0 && !another_holds(fd, READER_IS_OURS);
}

/* `wakes` says that the pipe becomes writable only when it is empty. */
static enum tv_peer wait_until_empty(int fd, bool wakes, int milliseconds)
{
    const uint64_t start = tv_clock_nanoseconds();
    while (count_unread(fd) > 0) {
        int n_left = TV_WAIT_FOREVER;
        if (milliseconds != TV_WAIT_FOREVER) {
            n_left = milliseconds - (int)((tv_clock_nanoseconds() - start) / NANOSECONDS_PER_MILLISECOND);
            if (n_left <= 0) return TV_PEER_UNKNOWN;
        }
        struct pollfd pipe = {.fd = fd, .events = wakes ? POLLOUT : 0};
        if (poll(&pipe, 1, wakes ? n_left : RECHECK_MILLISECONDS) <= 0) continue;
        if (pipe.revents & ~POLLOUT) return TV_PEER_FOREIGN;
        wakes = false; /* if bytes are left, someone has enlarged the pipe */
    }
    return another_holds(fd, READER_IS_OURS) ? TV_PEER_OURS : TV_PEER_FOREIGN;
}

enum tv_peer tv_handshake_wait(int fd, int milliseconds)
{
    /* No event says that a pipe is empty. But the greeting fills a pipe of the least size, one page. */
    const int size = count_unread(fd) > 0 ? fcntl(fd, F_GETPIPE_SZ) : 0;
    const bool shrunk = size > 0 && fcntl(fd, F_SETPIPE_SZ, 1) > 0;
    const enum tv_peer peer = wait_until_empty(fd, shrunk, milliseconds);
    if (shrunk) fcntl(fd, F_SETPIPE_SZ, size);
    return peer;
}

/* Each side changes its own lock and then looks at the other's, so no write escapes a reader that leaves. */
bool tv_handshake_begin_write(int fd)
{
    if (!set_lock(fd, WRITE_UNDER_WAY, F_WRLCK)) return false;
    if (another_holds(fd, READER_IS_OURS)) return true;
    tv_handshake_end_write(fd);
    errno = EPIPE;
    return false;
}

void tv_handshake_end_write(int fd)
{
    const int cause = errno;
    set_lock(fd, WRITE_UNDER_WAY, F_UNLCK);
    errno = cause;
}

void tv_handshake_await(int fd)
{
    set_lock(fd, READER_WAITS, F_RDLCK);
}

bool tv_handshake_is_awaited(int fd)
{
    return another_holds(fd, READER_WAITS);
}

pid_t tv_handshake_reader(int fd)
{
    const struct flock lock = find_lock(fd, READER_IS_OURS, 1);
    return lock.l_type == F_RDLCK ? lock.l_pid : 0;
}

bool tv_handshake_show_number(int fd, uint32_t number)
{
    return !fcntl(fd, F_SETLK,
                  &(struct flock){.l_type = F_WRLCK,
                                  .l_whence = SEEK_SET,
                                  .l_start = FIRST_NUMBER_BYTE + (off_t)number,
                                  .l_len = 1});
}

void tv_handshake_hide_number(int fd)
{
    fcntl(fd, F_SETLK,
          &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET, .l_start = FIRST_NUMBER_BYTE});
}

pid_t tv_handshake_find_number(int fd, uint32_t *number)
{
    const struct flock lock = find_lock(fd, FIRST_NUMBER_BYTE, 0);
    *number = (uint32_t)(lock.l_start - FIRST_NUMBER_BYTE);
    return lock.l_type == F_WRLCK ? lock.l_pid : 0;
}

bool tv_handshake_announce(int fd)
{
    return count_unread(fd) == TV_GREETING_BYTES && set_lock(fd, READER_IS_OURS, F_RDLCK);
}

static void discard_unread(int fd)
{
    char bytes[16 << 10];
    for (size_t n_left = count_unread(fd); n_left > 0;) {
        const ssize_t n_read = read(fd, bytes, TV_MIN(n_left, sizeof bytes));
        if (n_read <= 0) return;
        n_left -= (size_t)n_read;
    }
}

void tv_handshake_withdraw(int fd)
{
    set_lock(fd, READER_IS_OURS, F_UNLCK);
    while (another_holds(fd, WRITE_UNDER_WAY))
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 1) > 0) discard_unread(fd);
    discard_unread(fd);
}
