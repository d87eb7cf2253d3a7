#include "base/zip_records.h"

#define VERSION_DEFLATE 20
#define VERSION_ZIP64 45
#define FLAG_DESCRIPTOR 0x8
#define FLAG_UTF8 0x800
#define FIRST_OF_1980 0x21
#define ZIP64_EXTRA_ID 1
#define ZIP64_END_BYTES 44 /* after its size */
#define MADE_ON_UNIX 0x300
#define FILE_MODE 0100644U

static void add(struct tv_bytes *out, uint64_t value, size_t n_bytes)
{
    tv_bytes_add(out, &value, n_bytes);
}

static bool is_large(const struct tv_zip_entry *entry)
{
    return TV_MAX(entry->n_bytes, entry->n_packed_bytes) >= UINT32_MAX;
}

/* The fields that both kinds of header have. With n_wide, that many values follow in an extra field. */
static void add_common(struct tv_bytes *out, const struct tv_zip_entry *entry, bool is_streamed,
                       size_t n_wide)
{
    add(out, n_wide ? VERSION_ZIP64 : VERSION_DEFLATE, 2);
    add(out, FLAG_UTF8 | (is_streamed ? FLAG_DESCRIPTOR : 0), 2);
    add(out, TV_ZIP_DEFLATED, 2);
    add(out, 0, 2);
    add(out, FIRST_OF_1980, 2);
    add(out, entry->crc, 4);
    add(out, n_wide ? UINT32_MAX : entry->n_packed_bytes, 4);
    add(out, n_wide ? UINT32_MAX : entry->n_bytes, 4);
    add(out, strlen(entry->name), 2);
    add(out, n_wide ? 4 + 8 * n_wide : 0, 2);
}

static void add_name_and_extra(struct tv_bytes *out, const struct tv_zip_entry *entry, size_t n_wide)
{
    const uint64_t values[] = {entry->n_bytes, entry->n_packed_bytes, entry->offset};
    tv_bytes_add_text(out, entry->name);
    if (n_wide == 0) return;
    add(out, ZIP64_EXTRA_ID, 2);
    add(out, 8 * n_wide, 2);
    tv_bytes_add(out, values, 8 * n_wide);
}

void tv_zip_add_header(struct tv_bytes *out, const struct tv_zip_entry *entry, bool is_streamed)
{
    const size_t n_wide = is_large(entry) ? 2 : 0;
    tv_bytes_add_text(out, TV_ZIP_MAGIC);
    add_common(out, entry, is_streamed, n_wide);
    add_name_and_extra(out, entry, n_wide);
}

void tv_zip_add_descriptor(struct tv_bytes *out, const struct tv_zip_entry *entry)
{
    tv_bytes_add_text(out, "PK\7\10");
    add(out, entry->crc, 4);
    add(out, entry->n_packed_bytes, is_large(entry) ? 8 : 4);
    add(out, entry->n_bytes, is_large(entry) ? 8 : 4);
}

static void add_zip64_end(struct tv_bytes *out, size_t count, uint64_t offset, uint64_t n_bytes)
{
    tv_bytes_add_text(out, "PK\6\6");
    add(out, ZIP64_END_BYTES, 8);
    add(out, VERSION_ZIP64, 2);
    add(out, VERSION_ZIP64, 2);
    add(out, 0, 8); /* two numbers of disks */
    add(out, count, 8);
    add(out, count, 8);
    add(out, n_bytes, 8);
    add(out, offset, 8);
    tv_bytes_add_text(out, "PK\6\7");
    add(out, 0, 4);
    add(out, offset + n_bytes, 8);
    add(out, 1, 4);
}

void tv_zip_add_directory(struct tv_bytes *out, const struct tv_zip *zip, bool are_streamed, uint64_t offset)
{
    const size_t start = out->size;
    for (const struct tv_zip_entry *entry = zip->at; entry < zip->at + zip->count; entry++) {
        const size_t n_wide = is_large(entry) || entry->offset >= UINT32_MAX ? 3 : 0;
        tv_bytes_add_text(out, "PK\1\2");
        add(out, MADE_ON_UNIX | VERSION_ZIP64, 2);
        add_common(out, entry, are_streamed, n_wide);
        add(out, 0, 6); /* no comment, disk 0, no internal attributes */
        add(out, FILE_MODE << 16, 4);
        add(out, n_wide ? UINT32_MAX : entry->offset, 4);
        add_name_and_extra(out, entry, n_wide);
    }
    const size_t n_bytes = out->size - start;
    if (offset >= UINT32_MAX) add_zip64_end(out, zip->count, offset, n_bytes);
    tv_bytes_add_text(out, "PK\5\6");
    add(out, 0, 4);
    add(out, zip->count, 2);
    add(out, zip->count, 2);
    add(out, n_bytes, 4);
    add(out, TV_MIN(offset, UINT32_MAX), 4);
    add(out, 0, 2);
}

void tv_deflate_add_stored(struct tv_bytes *out, const char *bytes, size_t n_bytes, bool are_last)
{
    for (size_t at = 0, size = 0; at < n_bytes; at += size) {
        size = TV_MIN(n_bytes - at, UINT16_MAX);
        add(out, are_last && at + size == n_bytes, 1);
        add(out, size, 2);
        add(out, ~size, 2);
        tv_bytes_add(out, bytes + at, size);
    }
}
