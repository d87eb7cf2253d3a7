/* As much of FlatBuffers as Arrow's metadata needs. Tables and lists are known by their position. */
#ifndef TV_FORMAT_ARROW_FLAT_H
#define TV_FORMAT_ARROW_FLAT_H

#include "base/bytes.h"

/* After a fault `failed` stays set, and reads give zero: read freely, then check once. A table at 0 is
 * absent, and has only absent slots. */
struct tv_flat {
    const char *bytes;
    size_t size;
    bool failed;
};

struct tv_flat_list {
    size_t at;
    size_t count;
};

size_t tv_flat_root(struct tv_flat *in);
/* A signed number of 1, 2, 4 or 8 bytes. */
int64_t tv_flat_int(struct tv_flat *in, size_t table, int slot, size_t width, int64_t if_absent);
size_t tv_flat_table(struct tv_flat *in, size_t table, int slot);
/* A string is a list of bytes. All items lie within the buffer. */
struct tv_flat_list tv_flat_list(struct tv_flat *in, size_t table, int slot, size_t item_bytes);
struct tv_flat_list tv_flat_tables(struct tv_flat *in, size_t table, int slot);
size_t tv_flat_table_at(struct tv_flat *in, struct tv_flat_list tables, size_t index);

/* Writing goes from the root down: each object is appended, and linked from a position written earlier. The
 * buffer starts at a multiple of 8. After `out` has failed, nothing is stored. */
size_t tv_flat_add_root(struct tv_bytes *out, size_t n_slots);
size_t tv_flat_add_table(struct tv_bytes *out, size_t link, size_t n_slots);
/* Returns the position of the first item. The items are zeroed; those of a list of tables are links. */
size_t tv_flat_add_list(struct tv_bytes *out, size_t link, size_t count, size_t item_bytes);
void tv_flat_add_string(struct tv_bytes *out, size_t link, const char *text, size_t n_bytes);
/* Marks a slot as present, and returns its position. It has room for 8 bytes. */
size_t tv_flat_slot(struct tv_bytes *out, size_t table, int slot);
void tv_flat_store(struct tv_bytes *out, size_t at, uint64_t value, size_t width);
void tv_flat_set(struct tv_bytes *out, size_t table, int slot, uint64_t value);
/* Appends zeros until n_ahead more bytes would end on a multiple. */
void tv_flat_pad(struct tv_bytes *out, size_t multiple, size_t n_ahead);

#define TV_FLAT_LINK_BYTES sizeof(uint32_t)

#endif
