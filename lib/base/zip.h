/* Reads zip archives, as PKWARE's APPNOTE.TXT gives them; zlib unpacks the members. The directory is read
 * here, since Debian 12's minizip fails on zip64 entries. */
#ifndef TV_BASE_ZIP_H
#define TV_BASE_ZIP_H

#include "base/input.h"

#define TV_ZIP_MAGIC "PK\3\4"

enum tv_zip_method { TV_ZIP_STORED = 0, TV_ZIP_DEFLATED = 8 };

struct tv_zip_entry {
    const char *name;
    uint64_t offset; /* of its local header */
    uint64_t n_packed_bytes;
    uint64_t n_bytes;
    uint32_t crc;
    unsigned method;
    bool is_encrypted;
};

/* The members but for folders, in the order of their names' bytes. */
struct tv_zip {
    size_t count;
    struct tv_zip_entry *at;
};

/* Whether the input starts as an archive does. */
TV_MUST_CHECK tv_status tv_input_is_zip(struct tv_input *input, bool *out, struct tv_error *err);
/* Holds the input, and lists it in the arena. */
TV_MUST_CHECK tv_status tv_zip_list(struct tv_arena *arena, struct tv_input *input, struct tv_zip *out,
                                    struct tv_error *err);
/* NULL if there is none of exactly this name. */
const struct tv_zip_entry *tv_zip_find(const struct tv_zip *zip, const char *name);

/* Gives a member's bytes, and checks their size and checksum at the end. The seekable input outlives the
 * producer, which rests it at that end. Close *out if it is set, even on failure. */
TV_MUST_CHECK tv_status tv_zip_open_member(struct tv_input *input, const struct tv_zip_entry *entry,
                                           struct tv_producer **out, struct tv_error *err);

#endif
