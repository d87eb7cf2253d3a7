#include "dataset/part_record.h"

#include "base/file.h"
#include "base/input.h"
#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ATTRIBUTE "user.tidyview.part"
#define HEADING "# The parts that tv-split has written here: a hash of each one's name, and of its content.\n"
#define READ_BYTES ((size_t)128 << 10)

uint64_t tv_part_hash_name(const char *pattern, const char *name)
{
    return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(pattern, strlen(pattern)));
}

bool tv_part_mark(const char *path, struct tv_part_entry entry)
{
    return setxattr(path, ATTRIBUTE, &entry, sizeof entry, 0) == 0;
}

const char *tv_part_record_path(struct tv_arena *arena, const char *folder, const char *pattern)
{
    return tv_arena_printf(arena, "%s.tv-split-%016" PRIx64, folder, tv_part_hash_name(pattern, ""));
}

tv_status tv_part_hash_content(const char *path, uint64_t *out, struct tv_error *err)
{
    TV_AUTO_FREE char *buffer = tv_alloc(READ_BYTES, 1);
    TV_NEED(buffer, err);
    const int fd = tv_file_open(path, O_RDONLY, 0);
    ssize_t n_read = fd < 0 ? -1 : (ssize_t)READ_BYTES;
    *out = 0;
    for (uint64_t offset = 0; n_read == READ_BYTES; offset += READ_BYTES) {
        n_read = tv_file_read_at(fd, offset, buffer, READ_BYTES);
        if (n_read > 0) *out = XXH3_64bits_withSeed(buffer, (size_t)n_read, *out);
    }
    const tv_status status = n_read < 0 ? tv_fail_errno(err, "cannot read \"%s\"", path) : TV_OK;
    if (fd >= 0) close(fd);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static int compare_entries(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tv_part_entry));
}

static size_t count_entries(const struct tv_bytes *entries)
{
    return entries->size / sizeof(struct tv_part_entry);
}

static tv_status read_file(struct tv_context *context, const char *path, struct tv_bytes *entries,
                           struct tv_error *err)
{
    if (access(path, F_OK) != 0) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_TRY(tv_input_read_file(context, path, &text, err));
    tv_bytes_add_char(&text, '\0');
    TV_NEED(!text.failed, err);
    /* A damaged line matches no file, and that is the safe side. */
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        struct tv_part_entry entry = {.name = strtoull(line, &line, 16)};
        if (*line != ' ') continue;
        entry.content = strtoull(line, NULL, 16);
        tv_bytes_add(entries, &entry, sizeof entry);
    }
    return TV_OK;
}

tv_status tv_part_record_read(struct tv_context *context, const char *path, const char *const *files,
                              size_t n_files, struct tv_bytes *entries, struct tv_error *err)
{
    TV_TRY(read_file(context, path, entries, err));
    struct tv_part_entry entry;
    for (size_t i = 0; i < n_files; i++)
        if (getxattr(files[i], ATTRIBUTE, &entry, sizeof entry) == sizeof entry)
            tv_bytes_add(entries, &entry, sizeof entry);
    TV_NEED(!entries->failed, err);
    if (entries->size > 0)
        qsort(entries->data, count_entries(entries), sizeof(struct tv_part_entry), compare_entries);
    return TV_OK;
}

tv_status tv_part_record_write(struct tv_output *output, const struct tv_bytes *entries, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_bytes_add_text(&text, HEADING);
    const struct tv_part_entry *const list = (const struct tv_part_entry *)entries->data;
    for (size_t i = 0; i < count_entries(entries); i++)
        tv_bytes_printf(&text, "%016" PRIx64 " %016" PRIx64 "\n", list[i].name, list[i].content);
    TV_NEED(!entries->failed && !text.failed, err);
    TV_TRY(tv_output_write(output, text.data, text.size, err));
    return tv_output_finish(output, err);
}

bool tv_part_record_has_name(const struct tv_bytes *entries, uint64_t name)
{
    return entries->size > 0 &&
           bsearch(&name, entries->data, count_entries(entries), sizeof(struct tv_part_entry), compare_names);
}

bool tv_part_record_has(const struct tv_bytes *entries, struct tv_part_entry entry)
{
    return entries->size > 0 &&
           bsearch(&entry, entries->data, count_entries(entries), sizeof entry, compare_entries);
}
