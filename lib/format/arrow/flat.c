#include "format/arrow/flat.h"

#define SLOT_BYTES sizeof(uint64_t)
#define ENTRY_BYTES sizeof(uint16_t)
/* A vtable starts with its own size and the table's. */
#define ENTRY_OF(slot) (ENTRY_BYTES * (2 + (size_t)(slot)))

static int64_t load(struct tv_flat *in, size_t at, size_t width)
{
    if (at > in->size || width > in->size - at) in->failed = true;
    if (in->failed) return 0;
    uint64_t bits = 0;
    memcpy(&bits, in->bytes + at, width);
    return (int64_t)(bits << (64 - 8 * width)) >> (64 - 8 * width);
}

static size_t follow(struct tv_flat *in, size_t link)
{
    const size_t target = link + (uint32_t)load(in, link, TV_FLAT_LINK_BYTES);
    if (target == link) in->failed = true;
    return in->failed ? 0 : target;
}

size_t tv_flat_root(struct tv_flat *in)
{
    return follow(in, 0);
}

static size_t find_slot(struct tv_flat *in, size_t table, int slot)
{
    if (table == 0) return 0;
    const size_t vtable = table - (size_t)load(in, table, TV_FLAT_LINK_BYTES);
    if (ENTRY_OF(slot) + ENTRY_BYTES > (uint16_t)load(in, vtable, ENTRY_BYTES)) return 0;
    const uint16_t offset = (uint16_t)load(in, vtable + ENTRY_OF(slot), ENTRY_BYTES);
    return offset > 0 ? table + offset : 0;
}

int64_t tv_flat_int(struct tv_flat *in, size_t table, int slot, size_t width, int64_t if_absent)
{
    const size_t at = find_slot(in, table, slot);
    return at > 0 ? load(in, at, width) : if_absent;
}

size_t tv_flat_table(struct tv_flat *in, size_t table, int slot)
{
    const size_t link = find_slot(in, table, slot);
    return link > 0 ? follow(in, link) : 0;
}

struct tv_flat_list tv_flat_list(struct tv_flat *in, size_t table, int slot, size_t item_bytes)
{
    const size_t list = tv_flat_table(in, table, slot), first = list + sizeof(uint32_t);
    if (list == 0) return (struct tv_flat_list){0};
    const size_t count = (uint32_t)load(in, list, sizeof(uint32_t));
    if (!in->failed && count > (in->size - first) / item_bytes) in->failed = true;
    return in->failed ? (struct tv_flat_list){0} : (struct tv_flat_list){first, count};
}

struct tv_flat_list tv_flat_tables(struct tv_flat *in, size_t table, int slot)
{
    return tv_flat_list(in, table, slot, TV_FLAT_LINK_BYTES);
}

size_t tv_flat_table_at(struct tv_flat *in, struct tv_flat_list tables, size_t index)
{
    return follow(in, tables.at + index * TV_FLAT_LINK_BYTES);
}

static size_t add_zeros(struct tv_bytes *out, size_t n_bytes)
{
    char *space = tv_bytes_reserve(out, n_bytes);
    if (!space) return 0;
    memset(space, 0, n_bytes);
    out->size += n_bytes;
    return out->size - n_bytes;
}

void tv_flat_pad(struct tv_bytes *out, size_t multiple, size_t n_ahead)
{
    add_zeros(out, -(out->size + n_ahead) % multiple);
}

void tv_flat_store(struct tv_bytes *out, size_t at, uint64_t value, size_t width)
{
    if (!out->failed) memcpy(out->data + at, &value, width);
}

/* Both tables and lists are 4 bytes and then their content. */
static size_t add_object(struct tv_bytes *out, size_t link, uint32_t first_word, size_t n_bytes)
{
    const size_t object = add_zeros(out, sizeof first_word + n_bytes);
    tv_flat_store(out, object, first_word, sizeof first_word);
    tv_flat_store(out, link, object - link, TV_FLAT_LINK_BYTES);
    return object;
}

size_t tv_flat_add_table(struct tv_bytes *out, size_t link, size_t n_slots)
{
    tv_flat_pad(out, SLOT_BYTES, ENTRY_OF(n_slots) + sizeof(uint32_t));
    const size_t vtable = add_zeros(out, ENTRY_OF(n_slots));
    tv_flat_store(out, vtable, ENTRY_OF(n_slots), ENTRY_BYTES);
    tv_flat_store(out, vtable + ENTRY_BYTES, sizeof(uint32_t) + n_slots * SLOT_BYTES, ENTRY_BYTES);
    return add_object(out, link, (uint32_t)ENTRY_OF(n_slots), n_slots * SLOT_BYTES);
}

size_t tv_flat_add_root(struct tv_bytes *out, size_t n_slots)
{
    return tv_flat_add_table(out, add_zeros(out, TV_FLAT_LINK_BYTES), n_slots);
}

size_t tv_flat_add_list(struct tv_bytes *out, size_t link, size_t count, size_t item_bytes)
{
    tv_flat_pad(out, SLOT_BYTES, sizeof(uint32_t));
    return add_object(out, link, (uint32_t)count, count * item_bytes) + sizeof(uint32_t);
}

void tv_flat_add_string(struct tv_bytes *out, size_t link, const char *text, size_t n_bytes)
{
    tv_flat_add_list(out, link, n_bytes, 0);
    tv_bytes_add(out, text, n_bytes);
    tv_bytes_add_char(out, '\0');
}

size_t tv_flat_slot(struct tv_bytes *out, size_t table, int slot)
{
    if (out->failed) return 0;
    const size_t offset = sizeof(uint32_t) + (size_t)slot * SLOT_BYTES;
    tv_flat_store(out, table - tv_load_u32(out->data + table) + ENTRY_OF(slot), offset, ENTRY_BYTES);
    return table + offset;
}

void tv_flat_set(struct tv_bytes *out, size_t table, int slot, uint64_t value)
{
    tv_flat_store(out, tv_flat_slot(out, table, slot), value, SLOT_BYTES);
}
