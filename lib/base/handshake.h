/* How the writer of a pipe learns whether the reader is one of our tools. No clock decides it.
 *
 * The writer puts a greeting into the empty pipe, and waits until that is taken. A reader of ours that finds
 * a whole greeting locks a byte of the pipe before it reads, so the lock is there by the time that the pipe
 * is empty again. The lock belongs to the process, and says nothing for a program that shares its
 * descriptor. */
#ifndef TV_BASE_HANDSHAKE_H
#define TV_BASE_HANDSHAKE_H

#include "base/compiler.h"

#include <sys/types.h>

#define TV_GREETING_BYTES 64
#define TV_WAIT_FOREVER (-1)

enum tv_peer { TV_PEER_OURS, TV_PEER_FOREIGN, TV_PEER_UNKNOWN };

/* The writer's side */

/* Whether this is a pipe in which a greeting would be the first thing that a reader of ours sees. */
bool tv_handshake_is_possible(int fd);
/* Whether a reader of ours has said that it waits for the greeting. */
bool tv_handshake_is_awaited(int fd);
/* After the greeting is written. Unknown means that it is still unread when the time is up. */
enum tv_peer tv_handshake_wait(int fd, int milliseconds);
/* These go around each write to a reader of ours. The first says false, with EPIPE, once that has left. */
TV_MUST_CHECK bool tv_handshake_begin_write(int fd);
void tv_handshake_end_write(int fd);
/* The process that has announced itself, or 0. */
pid_t tv_handshake_reader(int fd);
/* Lets the reader see a number without reading. */
TV_MUST_CHECK bool tv_handshake_show_number(int fd, uint32_t number);
void tv_handshake_hide_number(int fd);

/* The reader's side */

/* Optional, before the pipe has bytes: spares the writer a look at who its reader is. */
void tv_handshake_await(int fd);
/* The process that shows a number, or 0. */
pid_t tv_handshake_find_number(int fd, uint32_t *number);
/* Call it when a pipe has its first bytes, before reading them. Says whether they may be a greeting. */
bool tv_handshake_announce(int fd);
/* For a reader that has announced itself and stops before the end: stops the writer and empties the pipe, so
 * that the next program to read it gets nothing that was meant for this one. */
void tv_handshake_withdraw(int fd);

#endif
