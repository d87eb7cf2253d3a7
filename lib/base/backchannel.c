#include "base/backchannel.h"

#include "base/file.h"
#include "base/handshake.h"
#include "base/meter.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NANOSECONDS_PER_MILLISECOND 1000000
/* Linux gives a socket that is bound without a name one of a NUL and five hexadecimal digits: see unix(7). */
#define ADDRESS_DIGITS 5
#define BACKLOG 4

static int new_socket(void)
{
    return tv_file_above_standard(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

/* A process of another namespace has the number 0 here. */
static bool is_held_by(int socket, pid_t process)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return process > 0 && !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.pid == process;
}

int tv_backchannel_listen(int pipe)
{
    const int listener = new_socket();
    if (listener < 0) return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    if (!bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) &&
        !listen(listener, BACKLOG) && !getsockname(listener, (struct sockaddr *)&address, &size) &&
        tv_handshake_show_number(pipe, (uint32_t)strtoul(address.sun_path + 1, NULL, 16)))
        return listener;
    close(listener);
    return -1;
}

int tv_backchannel_accept(int pipe, int listener)
{
    if (listener < 0) return -1;
    const pid_t reader = tv_handshake_reader(pipe);
    int socket = -1;
    for (int i = 0; i <= BACKLOG && socket < 0; i++) {
        socket = tv_file_above_standard(accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (socket < 0 || is_held_by(socket, reader)) break;
        close(socket);
        socket = -1;
    }
    tv_handshake_hide_number(pipe);
    close(listener);
    return socket;
}

int tv_backchannel_connect(int pipe)
{
    uint32_t number = 0;
    const pid_t writer = tv_handshake_find_number(pipe, &number);
    const int socket = writer > 0 ? new_socket() : -1;
    if (socket < 0) return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%0*x", ADDRESS_DIGITS, (unsigned)number);
    const socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + ADDRESS_DIGITS;
    if (!connect(socket, (struct sockaddr *)&address, size) && is_held_by(socket, writer)) return socket;
    close(socket);
    return -1;
}

/* One message on its way: a u32 length, and that many bytes. */
struct transfer {
    int socket;
    short direction; /* POLLIN or POLLOUT */
    uint64_t start;
    int milliseconds;
};

static enum tv_delivery move_bytes(const struct transfer *transfer, char *bytes, size_t n_bytes)
{
    while (n_bytes > 0) {
        const ssize_t n_moved = transfer->direction == POLLIN
                                    ? recv(transfer->socket, bytes, n_bytes, 0)
                                    : send(transfer->socket, bytes, n_bytes, MSG_NOSIGNAL);
        if (n_moved > 0) {
            bytes += n_moved;
            n_bytes -= (size_t)n_moved;
            continue;
        }
        if (n_moved == 0 || errno == EPIPE || errno == ECONNRESET) return TV_PEER_LEFT;
        if (errno != EAGAIN && errno != EINTR) return TV_NOT_DELIVERED;
        int n_left = TV_WAIT_FOREVER;
        if (transfer->milliseconds != TV_WAIT_FOREVER) {
            n_left = transfer->milliseconds -
                     (int)((tv_clock_nanoseconds() - transfer->start) / NANOSECONDS_PER_MILLISECOND);
            if (n_left <= 0) return TV_NOT_DELIVERED;
        }
        poll(&(struct pollfd){.fd = transfer->socket, .events = transfer->direction}, 1, n_left);
    }
    return TV_DELIVERED;
}

enum tv_delivery tv_backchannel_send(int socket, const struct tv_bytes *message, int milliseconds)
{
    if (message->size > TV_MAX_MESSAGE_BYTES) return TV_NOT_DELIVERED;
    const struct transfer transfer = {socket, POLLOUT, tv_clock_nanoseconds(), milliseconds};
    uint32_t size = (uint32_t)message->size;
    const enum tv_delivery delivery = move_bytes(&transfer, (char *)&size, sizeof size);
    return delivery == TV_DELIVERED ? move_bytes(&transfer, message->data, size) : delivery;
}

enum tv_delivery tv_backchannel_receive(int socket, struct tv_bytes *out, int milliseconds)
{
    const struct transfer transfer = {socket, POLLIN, tv_clock_nanoseconds(), milliseconds};
    uint32_t size = 0;
    enum tv_delivery delivery = move_bytes(&transfer, (char *)&size, sizeof size);
    if (delivery != TV_DELIVERED) return delivery;
    char *const space = size <= TV_MAX_MESSAGE_BYTES ? tv_bytes_reserve(out, size) : NULL;
    delivery = space ? move_bytes(&transfer, space, size) : TV_NOT_DELIVERED;
    if (delivery == TV_DELIVERED) out->size += size;
    return delivery;
}
