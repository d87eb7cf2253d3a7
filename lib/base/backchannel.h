/* A socket beside a pipe, on which the pipe's reader can answer its writer. The writer shows the socket's
 * address in a lock on the pipe, and each side takes only the process that holds the other's lock. So no
 * third process can speak on it or listen. Any doubt gives no socket, which is -1. */
#ifndef TV_BASE_BACKCHANNEL_H
#define TV_BASE_BACKCHANNEL_H

#include "base/bytes.h"

#define TV_MAX_MESSAGE_BYTES ((size_t)4 << 20)

/* The writer calls the first before its greeting, and the second, which closes the listener, once that is
 * taken. */
int tv_backchannel_listen(int pipe);
int tv_backchannel_accept(int pipe, int listener);
/* The reader calls this after tv_handshake_announce, and before it takes the greeting. */
int tv_backchannel_connect(int pipe);

enum tv_delivery { TV_DELIVERED, TV_PEER_LEFT, TV_NOT_DELIVERED };

/* Each takes no longer than so many milliseconds in all, unless that is TV_WAIT_FOREVER. A lack of memory
 * sets out->failed. */
enum tv_delivery tv_backchannel_send(int socket, const struct tv_bytes *message, int milliseconds);
enum tv_delivery tv_backchannel_receive(int socket, struct tv_bytes *out, int milliseconds);

#endif
