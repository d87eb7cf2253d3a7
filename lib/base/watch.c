#include "base/watch.h"

#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_watched;

void tv_watch_stdout(void)
{
    is_watched = true;
}

bool tv_stdout_is_closed(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return is_watched && poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}
