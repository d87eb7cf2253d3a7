/* The records around the deflated members of an archive, as PKWARE's APPNOTE.TXT gives them. They hold no
 * clock. */
#ifndef TV_BASE_ZIP_RECORDS_H
#define TV_BASE_ZIP_RECORDS_H

#include "base/zip.h"

/* A member that `is_streamed` has its sizes and checksum only in the descriptor after its data. */
void tv_zip_add_header(struct tv_bytes *out, const struct tv_zip_entry *entry, bool is_streamed);
void tv_zip_add_descriptor(struct tv_bytes *out, const struct tv_zip_entry *entry);
/* Ends an archive of fewer than 65,535 members, which has `offset` bytes so far. */
void tv_zip_add_directory(struct tv_bytes *out, const struct tv_zip *zip, bool are_streamed, uint64_t offset);

/* Appends bytes as blocks of deflate that store them. Unless they are the last, any other blocks may follow.
 */
void tv_deflate_add_stored(struct tv_bytes *out, const char *bytes, size_t n_bytes, bool are_last);

#endif
