#include "dataset/formats.h"

#include "base/compressor.h"
#include "base/member.h"

#include <strings.h>

const struct tv_format tv_formats[] = {
    {"csv", {"csv"}, tv_csv_open_reader, tv_csv_open_writer, false, false},
    {"tsv", {"tsv", "tab"}, tv_tsv_open_reader, tv_tsv_open_writer, false, false},
    {"json", {"json"}, tv_json_open_reader, tv_json_open_writer, false, false},
    {"ndjson", {"ndjson", "jsonl"}, tv_json_open_reader, tv_ndjson_open_writer, false, false},
    {"logfmt", {NULL}, tv_lines_open_reader, tv_logfmt_open_writer, false, false},
    {"lines", {NULL}, tv_lines_open_reader, tv_lines_open_writer, false, false},
    {"nul", {NULL}, NULL, tv_nul_open_writer, false, false},
    {"markdown", {"md", "markdown"}, NULL, tv_markdown_open_writer, false, false},
    {"html", {"html", "htm"}, NULL, tv_html_open_writer, false, false},
    {"table", {NULL}, NULL, tv_terminal_open_writer, false, false},
    {"parquet", {"parquet", "pq"}, tv_parquet_open_reader, tv_parquet_open_writer, true, true},
    {"arrow", {"arrow", "feather", "ipc"}, tv_arrow_open_reader, tv_arrow_open_writer, true, false},
    {"arrows", {"arrows"}, tv_arrow_open_reader, tv_arrow_stream_open_writer, true, false},
    {"xlsx", {"xlsx", "xlsm"}, tv_xlsx_open_reader, tv_xlsx_open_writer, true, true},
    {"tv", {"tv"}, tv_stream_open_reader, tv_stream_open_writer, true, false},
};
const size_t tv_n_formats = TV_COUNT(tv_formats);

tv_status tv_format_named(const char *name, const struct tv_format **out, struct tv_error *err)
{
    for (*out = tv_formats; *out < tv_formats + tv_n_formats; ++*out)
        if (strcmp((*out)->name, name) == 0) return TV_OK;

    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (size_t i = 0; i < tv_n_formats; i++)
        tv_bytes_printf(&names, "%s%s", i ? ", " : "", tv_formats[i].name);
    TV_NEED(!names.failed, err);
    tv_fail(err, TV_ERR_USAGE, "there is no format %s", tv_quote_text(name).text);
    return tv_hint(err, "the formats are %.*s", (int)names.size, names.data);
}

static bool has_extension(const char *path, size_t n_bytes, const char *extension)
{
    const size_t size = strlen(extension);
    return n_bytes > size && path[n_bytes - size - 1] == '.' &&
           strncasecmp(path + n_bytes - size, extension, size) == 0;
}

const struct tv_format *tv_format_of_path(const char *path)
{
    size_t n_bytes = strlen(path);
    const char *const member = tv_path_member(path);
    if (member && !tv_path_is_zip(path)) n_bytes = (size_t)(member - 1 - path);
    const char *const dot = memrchr(path, '.', n_bytes);
    if (dot && tv_compression_of_extension(dot + 1, (size_t)(path + n_bytes - dot - 1)) != TV_UNCOMPRESSED)
        n_bytes = (size_t)(dot - path);
    for (const struct tv_format *format = tv_formats; format < tv_formats + tv_n_formats; format++)
        for (size_t i = 0; i < TV_COUNT(format->extensions) && format->extensions[i]; i++)
            if (has_extension(path, n_bytes, format->extensions[i])) return format;
    return NULL;
}

tv_status tv_format_check_compression(const struct tv_format *format, const char *compression,
                                      struct tv_error *err)
{
    if (!compression || format->open_reader == tv_parquet_open_reader ||
        format->open_reader == tv_arrow_open_reader)
        return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "--compression has no meaning for writing %s", format->name);
    return tv_hint(err, "it is for Parquet and Arrow; to compress a whole file, end its name in .gz or .zst");
}

bool tv_format_takes_values(const struct tv_format *format)
{
    return format->typed && format->open_writer != tv_stream_open_writer;
}
