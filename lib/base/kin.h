/* What /proc shows of who will read a pipe, among this process's ancestors and their children. */
#ifndef TV_BASE_KIN_H
#define TV_BASE_KIN_H

#include "base/compiler.h"

/* Whether another program is waiting on the other end, and none of our tools is about to start there. A
 * writer then has no reason to begin before it has rows, and so leaves no bytes if it fails. False in any
 * doubt. */
bool tv_pipe_has_foreign_reader(int fd);

#endif
