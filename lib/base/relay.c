#include "base/relay.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <unistd.h>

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
    /* Someone may be waiting for another inherited pipe to close. */
    closefrom(STDERR_FILENO + 1);
    const enum tv_peer peer = tv_handshake_wait(STDOUT_FILENO, TV_WAIT_FOREVER);
    close(sources[peer == TV_PEER_OURS ? TV_PEER_FOREIGN : TV_PEER_OURS]);
    for (uint64_t n_passed = 0; pass_some(peer, &n_passed);) {
    }
    /* The reader finds out for itself if the stream is not whole. */
    _exit(0);
}

/* This program anew, since a fork would keep the writer's memory in use. */
static pid_t spawn(int fd, int pipes[][2])
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions)) return 0;
    int failed = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
    for (size_t peer = 0; peer < TV_COUNT(sources); peer++)
        failed |= posix_spawn_file_actions_adddup2(&actions, pipes[peer][0], sources[peer]);
    pid_t relay = 0;
    if (!failed)
        failed = posix_spawn(&relay, "/proc/self/exe", &actions, NULL, (char *[]){relay_name, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failed ? 0 : relay;
}

pid_t tv_relay_start(int fd, int feeds[static TV_PEER_UNKNOWN])
{
    int pipes[TV_COUNT(sources)][2];
    size_t n_made = 0;
    while (can_start && n_made < TV_COUNT(pipes) && tv_file_pipe(pipes[n_made]))
        n_made++;
    const pid_t relay = n_made == TV_COUNT(pipes) ? spawn(fd, pipes) : 0;
    for (size_t peer = 0; peer < n_made; peer++) {
        close(pipes[peer][0]);
        feeds[peer] = pipes[peer][1];
        if (!relay) close(feeds[peer]);
    }
    return relay;
}
