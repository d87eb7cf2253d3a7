#include "base/loan.h"

#include "base/file.h"

#include <sys/ioctl.h>

#define MAX_LOANS 64
/* Fewer bytes are copied sooner than their pages are pinned. */
#define MIN_LOAN_BYTES ((size_t)16 << 10)

/* A ring, oldest first. */
static struct {
    struct tv_bytes bytes;
    uint64_t end; /* the sum of all loans up to this one */
} loans[MAX_LOANS];
static size_t n_made, n_returned;
static uint64_t n_bytes_lent;

/* Bytes that were copied count as unread too, which only delays a return. */
static struct tv_bytes take_back(int fd)
{
    int n_unread = 0;
    struct tv_bytes spare = {0};
    if (ioctl(fd, FIONREAD, &n_unread)) return spare;
    if (n_returned < n_made && n_bytes_lent - loans[n_returned % MAX_LOANS].end >= (uint64_t)n_unread)
        spare = loans[n_returned++ % MAX_LOANS].bytes;
    spare.size = 0;
    return spare;
}

bool tv_pipe_lend(int fd, struct tv_bytes *bytes)
{
    struct tv_bytes spare = take_back(fd);
    if (bytes->size < MIN_LOAN_BYTES || n_made - n_returned == MAX_LOANS) {
        tv_bytes_release(&spare);
        return tv_file_write(fd, TV_FILE_IN_SEQUENCE, bytes->data, bytes->size);
    }
    const struct tv_bytes lent = *bytes;
    *bytes = spare;
    loans[n_made % MAX_LOANS].bytes = lent;
    loans[n_made++ % MAX_LOANS].end = n_bytes_lent += lent.size;
    return tv_file_write(fd, TV_FILE_BY_LOAN, lent.data, lent.size);
}
