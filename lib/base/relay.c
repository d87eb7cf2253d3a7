#include "base/relay.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* A relay writes a byte to this when it has started. */
#define READY_FD (STDERR_FILENO + 1)

static char relay_name[] = "tv (waiting for a reader)";
static const int sources[] = {[TV_PEER_OURS] = STDIN_FILENO, [TV_PEER_FOREIGN] = STDERR_FILENO};
static bool can_start;

static bool pass_some(enum tv_peer peer, uint64_t *n_passed)
{
    struct pollfd ends[] = {{.fd = sources[peer], .events = POLLIN}, {.fd = STDOUT_FILENO}};
    if (poll(ends, TV_COUNT(ends), -1) < 0) return errno == EINTR;
    if (ends[1].revents) return false;
    ends[1].events = POLLOUT; /* the pipe may be non-blocking */
    if (poll(&ends[1], 1, -1) < 0) return errno == EINTR;
    if (peer == TV_PEER_OURS && !tv_handshake_begin_write(STDOUT_FILENO)) return false;
    const ssize_t n_bytes = splice(sources[peer], NULL, STDOUT_FILENO, NULL, TV_LARGE_PIPE_BYTES, 0);
    if (peer == TV_PEER_OURS) tv_handshake_end_write(STDOUT_FILENO);
    if (n_bytes <= 0) return n_bytes < 0 && (errno == EINTR || errno == EAGAIN);
    tv_file_grow_pipe(STDOUT_FILENO, *n_passed, *n_passed + (uint64_t)n_bytes);
    *n_passed += (uint64_t)n_bytes;
    return true;
}

void tv_relay_enter(int argc, char *const *argv)
{
    can_start = true;
    if (argc != 1 || strcmp(argv[0], relay_name) != 0) return;
    if (write(READY_FD, "", 1) != 1) _exit(1);
    /* Someone may be waiting for another inherited pipe to close. */
    closefrom(READY_FD);
    const enum tv_peer peer = tv_handshake_wait(STDOUT_FILENO, TV_WAIT_FOREVER);
    close(sources[peer == TV_PEER_OURS ? TV_PEER_FOREIGN : TV_PEER_OURS]);
    for (uint64_t n_passed = 0; pass_some(peer, &n_passed);) {
    }
    /* The reader finds out for itself if the stream is not whole. */
    _exit(0);
}

/* This program anew, since a fork would keep the writer's memory in use. */
static pid_t spawn(int fd, int pipes[][2], int ready)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions)) return 0;
    int failed = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
    for (size_t peer = 0; peer < TV_COUNT(sources); peer++)
        failed |= posix_spawn_file_actions_adddup2(&actions, pipes[peer][0], sources[peer]);
    failed |= posix_spawn_file_actions_adddup2(&actions, ready, READY_FD);
    pid_t relay = 0;
    if (!failed)
        failed = posix_spawn(&relay, "/proc/self/exe", &actions, NULL, (char *[]){relay_name, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failed ? 0 : relay;
}

/* Under an emulator the spawn can seem to succeed, and yet run nothing or the emulator itself. */
static pid_t spawn_confirmed(int fd, int pipes[][2])
{
    int ready[2];
    if (!tv_file_pipe(ready)) return 0;
    const pid_t relay = spawn(fd, pipes, ready[1]);
    close(ready[1]);
    char byte = 0;
    ssize_t n_read = 0;
    do
        n_read = read(ready[0], &byte, 1);
    while (n_read < 0 && errno == EINTR);
    close(ready[0]);
    if (n_read == 1) return relay;
    if (relay) waitpid(relay, NULL, 0);
    return 0;
}

pid_t tv_relay_start(int fd, int feeds[static TV_PEER_UNKNOWN])
{
    int pipes[TV_COUNT(sources)][2];
    size_t n_made = 0;
    while (can_start && n_made < TV_COUNT(pipes) && tv_file_pipe(pipes[n_made]))
        n_made++;
    const pid_t relay = n_made == TV_COUNT(pipes) ? spawn_confirmed(fd, pipes) : 0;
    for (size_t peer = 0; peer < n_made; peer++) {
        close(pipes[peer][0]);
        feeds[peer] = pipes[peer][1];
        if (!relay) close(feeds[peer]);
    }
    return relay;
}
