/* Writing into a pipe without a copy: the pipe is lent the very pages. They must stay as they are until they
 * have been read, which may be after this process has ended. So a process lends to only one pipe, whose
 * reader is one of our tools, and the last buffers are never freed. */
#ifndef TV_BASE_LOAN_H
#define TV_BASE_LOAN_H

#include "base/bytes.h"

/* Takes the bytes over, and leaves an empty buffer that may have been read by now. Reports as tv_file_write.
 */
TV_MUST_CHECK bool tv_pipe_lend(int fd, struct tv_bytes *bytes);

#endif
