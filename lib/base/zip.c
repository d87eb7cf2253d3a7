#include "base/zip.h"

#include "base/glob.h"
#include "base/list.h"
#include "base/zlib_memory.h"

#include <stdlib.h>

#define END_BYTES 22
#define LOCATOR_BYTES 20
#define ZIP64_END_BYTES 56
#define CENTRAL_BYTES 46
#define LOCAL_BYTES 30
#define ZIP64_EXTRA_ID 1
#define PACKED_BYTES ((size_t)64 << 10)
#define ENCRYPTED_FLAG 1

tv_status tv_input_is_zip(struct tv_input *input, bool *out, struct tv_error *err)
{
    *out = true;
    for (size_t n_wanted = 1; *out && n_wanted <= strlen(TV_ZIP_MAGIC); n_wanted++) {
        const char *bytes = NULL;
        size_t n_bytes = 0;
        TV_TRY(tv_input_peek(input, n_wanted, &bytes, &n_bytes, err));
        *out = n_bytes >= n_wanted && memcmp(bytes, TV_ZIP_MAGIC, n_wanted) == 0;
    }
    return TV_OK;
}

static uint64_t field(const char *record, size_t at, size_t n_bytes)
{
    uint64_t value = 0;
    memcpy(&value, record + at, n_bytes);
    return value;
}

static tv_status fail_archive(const struct tv_input *input, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is a zip archive or workbook that is damaged or cut short",
                   tv_input_name(input));
}

static tv_status read_record(struct tv_input *input, uint64_t offset, const char *magic, char *record,
                             size_t n_bytes, struct tv_error *err)
{
    const uint64_t size = tv_input_size(input);
    if (offset > size || n_bytes > size - offset) return fail_archive(input, err);
    TV_TRY(tv_input_read_at(input, offset, record, n_bytes, err));
    return memcmp(record, magic, strlen(magic)) == 0 ? TV_OK : fail_archive(input, err);
}

struct directory {
    uint64_t offset;
    uint64_t n_bytes;
    uint64_t count;
};

/* A comment may follow the last record. */
static tv_status find_directory(struct tv_input *input, struct directory *out, struct tv_error *err)
{
    const size_t n_bytes = TV_MIN(tv_input_size(input), LOCATOR_BYTES + END_BYTES + UINT16_MAX);
    TV_AUTO_FREE char *tail = tv_alloc(n_bytes, 1);
    TV_NEED(tail, err);
    TV_TRY(tv_input_read_at(input, tv_input_size(input) - n_bytes, tail, n_bytes, err));
    size_t end = n_bytes;
    while (end >= END_BYTES && memcmp(tail + end - END_BYTES, "PK\5\6", 4) != 0)
        end--;
    if (end < END_BYTES) return fail_archive(input, err);
    const char *const last = tail + end - END_BYTES;
    *out = (struct directory){field(last, 16, 4), field(last, 12, 4), field(last, 10, 2)};
    if (end < LOCATOR_BYTES + END_BYTES || memcmp(last - LOCATOR_BYTES, "PK\6\7", 4) != 0) return TV_OK;
    char wide[ZIP64_END_BYTES] = {0};
    TV_TRY(read_record(input, field(last - LOCATOR_BYTES, 8, 8), "PK\6\6", wide, sizeof wide, err));
    *out = (struct directory){field(wide, 48, 8), field(wide, 40, 8), field(wide, 32, 8)};
    return TV_OK;
}

/* An extra field has, in this order, those of the three values that did not fit. */
static void widen(struct tv_zip_entry *entry, const char *extras, size_t n_bytes)
{
    uint64_t *const values[] = {&entry->n_bytes, &entry->n_packed_bytes, &entry->offset};
    for (size_t at = 0; at + 4 <= n_bytes; at += 4 + field(extras, at + 2, 2)) {
        if (field(extras, at, 2) != ZIP64_EXTRA_ID) continue;
        const size_t end = TV_MIN(at + 4 + field(extras, at + 2, 2), n_bytes);
        for (size_t i = 0, next = at + 4; i < TV_COUNT(values) && next + 8 <= end; i++) {
            if (*values[i] != UINT32_MAX) continue;
            *values[i] = field(extras, next, 8);
            next += 8;
        }
    }
}

static tv_status read_entries(struct tv_arena *arena, struct tv_input *input, struct directory directory,
                              struct tv_zip *out, struct tv_error *err)
{
    if (directory.n_bytes > tv_input_size(input)) return fail_archive(input, err);
    TV_AUTO_FREE char *bytes = tv_alloc(directory.n_bytes, 1);
    TV_NEED(bytes, err);
    TV_TRY(read_record(input, directory.offset, "", bytes, directory.n_bytes, err));
    uint64_t count = 0;
    for (size_t at = 0; at < directory.n_bytes; count++) {
        const char *const record = bytes + at;
        if (directory.n_bytes - at < CENTRAL_BYTES || memcmp(record, "PK\1\2", 4) != 0)
            return fail_archive(input, err);
        const size_t name_size = field(record, 28, 2), extras_size = field(record, 30, 2);
        at += CENTRAL_BYTES + name_size + extras_size + field(record, 32, 2);
        if (at > directory.n_bytes) return fail_archive(input, err);
        struct tv_zip_entry entry = {.name = tv_arena_text(arena, record + CENTRAL_BYTES, name_size),
                                     .offset = field(record, 42, 4),
                                     .n_packed_bytes = field(record, 20, 4),
                                     .n_bytes = field(record, 24, 4),
                                     .crc = (uint32_t)field(record, 16, 4),
                                     .method = (unsigned)field(record, 10, 2),
                                     .is_encrypted = field(record, 8, 2) & ENCRYPTED_FLAG};
        TV_NEED(entry.name, err);
        widen(&entry, record + CENTRAL_BYTES + name_size, extras_size);
        if (entry.name[0] && entry.name[strlen(entry.name) - 1] != '/')
            TV_NEED(TV_PUSH(arena, *out, entry), err);
    }
    /* Old writers let the count wrap around. */
    return (uint16_t)count == (uint16_t)directory.count ? TV_OK : fail_archive(input, err);
}

tv_status tv_zip_list(struct tv_arena *arena, struct tv_input *input, struct tv_zip *out,
                      struct tv_error *err)
{
    struct directory directory = {0};
    *out = (struct tv_zip){0};
    TV_TRY(tv_input_hold(input, err));
    TV_TRY(find_directory(input, &directory, err));
    TV_TRY(read_entries(arena, input, directory, out, err));
    if (out->count > 1) qsort(out->at, out->count, sizeof *out->at, tv_compare_paths);
    for (size_t i = 1; i < out->count; i++)
        if (strcmp(out->at[i - 1].name, out->at[i].name) == 0)
            return tv_fail(err, TV_ERR_BAD_INPUT, "%s has two members named %s", tv_input_name(input),
                           tv_quote_text(out->at[i].name).text);
    return TV_OK;
}

const struct tv_zip_entry *tv_zip_find(const struct tv_zip *zip, const char *name)
{
    return zip->count ? bsearch((const void *)&name, zip->at, zip->count, sizeof *zip->at, tv_compare_paths)
                      : NULL;
}

struct member {
    struct tv_producer producer;
    struct tv_input *input;
    struct tv_zip_entry entry;
    uint64_t data_offset;
    z_stream stream;
    uint64_t n_taken;
    uint64_t n_given;
    uint32_t crc;
    bool has_ended;
    Bytef packed[PACKED_BYTES];
};

static tv_status fail_damaged(const struct member *member, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s: the member %s is damaged", tv_input_name(member->input),
                   tv_quote_text(member->entry.name).text);
}

static tv_status take_packed(struct member *member, void *buffer, size_t capacity, size_t *n_read,
                             struct tv_error *err)
{
    *n_read = TV_MIN(capacity, member->entry.n_packed_bytes - member->n_taken);
    TV_TRY(tv_input_read_at(member->input, member->data_offset + member->n_taken, buffer, *n_read, err));
    member->n_taken += *n_read;
    return TV_OK;
}

static tv_status inflate_some(struct member *member, char *buffer, size_t capacity, size_t *n_read,
                              struct tv_error *err)
{
    z_stream *const stream = &member->stream;
    stream->next_out = (Bytef *)buffer;
    stream->avail_out = (uInt)TV_MIN(capacity, UINT32_MAX);
    while (stream->avail_out > 0 && !member->has_ended) {
        if (stream->avail_in == 0) {
            size_t n_packed = 0;
            TV_TRY(take_packed(member, member->packed, sizeof member->packed, &n_packed, err));
            stream->next_in = member->packed;
            stream->avail_in = (uInt)n_packed;
        }
        const int result = inflate(stream, Z_NO_FLUSH);
        TV_NEED(result != Z_MEM_ERROR, err);
        member->has_ended = result == Z_STREAM_END;
        if (result != Z_OK && !member->has_ended) return fail_damaged(member, err);
    }
    *n_read = (size_t)((char *)stream->next_out - buffer);
    return TV_OK;
}

static tv_status read_member(struct tv_producer *producer, char *buffer, size_t capacity, size_t *n_read,
                             struct tv_error *err)
{
    struct member *const member = (struct member *)producer;
    TV_TRY(member->entry.method == TV_ZIP_STORED ? take_packed(member, buffer, capacity, n_read, err)
                                                 : inflate_some(member, buffer, capacity, n_read, err));
    member->crc = (uint32_t)crc32_z(member->crc, (const Bytef *)buffer, *n_read);
    member->n_given += *n_read;
    if (member->n_given > member->entry.n_bytes) return fail_damaged(member, err);
    if (*n_read == capacity) return TV_OK;
    tv_input_rest(member->input);
    return member->n_given == member->entry.n_bytes && member->crc == member->entry.crc
               ? TV_OK
               : fail_damaged(member, err);
}

static void close_member(struct tv_producer *producer)
{
    inflateEnd(&((struct member *)producer)->stream);
    tv_free(producer);
}

tv_status tv_zip_open_member(struct tv_input *input, const struct tv_zip_entry *entry,
                             struct tv_producer **out, struct tv_error *err)
{
    if (entry->is_encrypted || (entry->method != TV_ZIP_STORED && entry->method != TV_ZIP_DEFLATED)) {
        tv_fail(err, TV_ERR_UNSUPPORTED, "%s: the member %s is %s", tv_input_name(input),
                tv_quote_text(entry->name).text,
                entry->is_encrypted ? "encrypted" : "packed by another method than deflate");
        return tv_hint(err, "use 7z e -so FILE MEMBER | tv-read");
    }
    char local[LOCAL_BYTES] = {0};
    TV_TRY(read_record(input, entry->offset, TV_ZIP_MAGIC, local, sizeof local, err));
    struct member *const member = tv_alloc_zeroed(1, sizeof *member);
    TV_NEED(*out = (struct tv_producer *)member, err);
    member->producer = (struct tv_producer){read_member, close_member};
    member->input = input;
    member->entry = *entry;
    member->data_offset = entry->offset + LOCAL_BYTES + field(local, 26, 2) + field(local, 28, 2);
    member->stream = TV_ZLIB_STREAM;
    TV_NEED(inflateInit2(&member->stream, -MAX_WBITS) == Z_OK, err);
    return TV_OK;
}
