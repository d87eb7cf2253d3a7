#include "base/zip.h"

#include "base/glob.h"
#include "base/list.h"
#include "base/zlib_memory.h"

#include <minizip/unzip.h>
#include <stdlib.h>

#define WINDOW_BYTES 4096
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

/* The input as a file for minizip, which reads a byte at a time. */
struct stream {
    struct tv_input *input;
    uint64_t position;
    uint64_t window_start;
    size_t n_window_bytes;
    char window[WINDOW_BYTES];
    struct tv_error error;
};

static void *open_stream(void *stream, const void *name, int mode)
{
    (void)name, (void)mode;
    return stream;
}

static uLong read_stream(void *opaque, void *file, void *buffer, uLong n_wanted)
{
    (void)file;
    struct stream *const stream = opaque;
    const uint64_t size = tv_input_size(stream->input);
    uLong n_read = 0;
    for (; n_read < n_wanted && stream->position < size && stream->error.status == TV_OK; n_read++) {
        if (stream->position - stream->window_start >= stream->n_window_bytes) {
            stream->window_start = stream->position;
            stream->n_window_bytes = TV_MIN(WINDOW_BYTES, size - stream->position);
            if (tv_input_read_at(stream->input, stream->position, stream->window, stream->n_window_bytes,
                                 &stream->error) != TV_OK)
                break;
        }
        ((char *)buffer)[n_read] = stream->window[stream->position++ - stream->window_start];
    }
    return n_read;
}

static ZPOS64_T tell_stream(void *stream, void *file)
{
    (void)file;
    return ((struct stream *)stream)->position;
}

static long seek_stream(void *opaque, void *file, ZPOS64_T offset, int origin)
{
    (void)file;
    struct stream *const stream = opaque;
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += stream->position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += tv_input_size(stream->input);
    stream->position = offset;
    return 0;
}

static int close_stream(void *stream, void *file)
{
    (void)stream, (void)file;
    return 0;
}

/* Minizip takes the end of a file for zeros unless this says otherwise. */
static int has_stream_failed(void *stream, void *file)
{
    (void)stream, (void)file;
    return 1;
}

/* Leaves the name NULL if the entry is damaged. */
static tv_status read_entry(struct tv_arena *arena, unzFile file, struct tv_zip_entry *out,
                            struct tv_error *err)
{
    unz_file_info64 info;
    if (unzGetCurrentFileInfo64(file, &info, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK) return TV_OK;
    char *const name = tv_arena_array(arena, info.size_filename + 1, 1);
    TV_NEED(name, err);
    *out = (struct tv_zip_entry){.n_packed_bytes = info.compressed_size,
                                 .n_bytes = info.uncompressed_size,
                                 .crc = (uint32_t)info.crc,
                                 .method = (unsigned)info.compression_method,
                                 .is_encrypted = info.flag & ENCRYPTED_FLAG};
    if (unzGetCurrentFileInfo64(file, NULL, name, info.size_filename, NULL, 0, NULL, 0) != UNZ_OK)
        return TV_OK;
    if (out->method == TV_ZIP_STORED || out->method == TV_ZIP_DEFLATED) {
        if (unzOpenCurrentFile2(file, NULL, NULL, 1) != UNZ_OK) return TV_OK;
        out->offset = unzGetCurrentFileZStreamPos64(file);
        unzCloseCurrentFile(file);
    }
    out->name = name;
    return TV_OK;
}

static tv_status read_entries(struct tv_arena *arena, unzFile file, struct tv_zip *out, bool *is_whole,
                              struct tv_error *err)
{
    int result = unzGoToFirstFile(file);
    for (; result == UNZ_OK; result = unzGoToNextFile(file)) {
        struct tv_zip_entry entry = {0};
        TV_TRY(read_entry(arena, file, &entry, err));
        if (!entry.name) return TV_OK;
        if (entry.name[0] && entry.name[strlen(entry.name) - 1] != '/')
            TV_NEED(TV_PUSH(arena, *out, entry), err);
    }
    /* With exactly 65,535 or more entries, minizip reads on until it meets another record. */
    *is_whole = result == UNZ_END_OF_LIST_OF_FILE || (result == UNZ_BADZIPFILE && out->count >= UINT16_MAX);
    return TV_OK;
}

tv_status tv_zip_list(struct tv_arena *arena, struct tv_input *input, struct tv_zip *out,
                      struct tv_error *err)
{
    TV_TRY(tv_input_hold(input, err));
    struct stream stream = {.input = input};
    zlib_filefunc64_def functions = {open_stream,  read_stream,       NULL,   tell_stream, seek_stream,
                                     close_stream, has_stream_failed, &stream};
    bool is_whole = false;
    *out = (struct tv_zip){0};
    unzFile file = unzOpen2_64("", &functions);
    const tv_status status = file ? read_entries(arena, file, out, &is_whole, err) : TV_OK;
    if (file) unzClose(file);
    TV_TRY(status);
    if (stream.error.status != TV_OK) return (*err = stream.error).status;
    if (!is_whole)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is a zip archive or workbook that is damaged or cut short",
                       tv_input_name(input));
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
    TV_TRY(tv_input_read_at(member->input, member->entry.offset + member->n_taken, buffer, *n_read, err));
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
    struct member *const member = tv_alloc_zeroed(1, sizeof *member);
    TV_NEED(*out = (struct tv_producer *)member, err);
    member->producer = (struct tv_producer){read_member, close_member};
    member->input = input;
    member->entry = *entry;
    member->stream = TV_ZLIB_STREAM;
    TV_NEED(inflateInit2(&member->stream, -MAX_WBITS) == Z_OK, err);
    return TV_OK;
}
