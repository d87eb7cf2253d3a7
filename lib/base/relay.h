/* A process that finishes a handshake whose reader is late, so that the writer need not wait for it. The
 * writer feeds it a version of the output for each kind of reader. It passes on the right one and closes the
 * other, and ends with that version or with the reader. It holds nothing but those pipes. */
#ifndef TV_BASE_RELAY_H
#define TV_BASE_RELAY_H

#include "base/handshake.h"

#include <sys/types.h>

/* A program's `main` calls this first, and it does not return if the program was started as a relay. */
void tv_relay_enter(int argc, char *const *argv);

/* Takes over a pipe whose greeting is unread, and gives a pipe to feed for each of the two known peers.
 * Returns the process, or 0 if none can be started, as in a program that has not called tv_relay_enter. */
TV_MUST_CHECK pid_t tv_relay_start(int fd, int feeds[static TV_PEER_UNKNOWN]);

#endif
