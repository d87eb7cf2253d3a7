#include "dataset/detect.h"

#include "base/zip.h"
#include "format/lines/head.h"
#include "format/parquet/parquet.h"
#include "format/stream/stream.h"

#define SHORTEST_MAGIC_BYTES 4
#define MAX_LEADING_SPACE 4096

/* How a kind of file begins, with ? for any byte. A word that could start a header comes with the byte that
 * follows it. */
struct signature {
    const char *bytes;
    size_t size;
    const char *kind;   /* a format's name, or else what the file is */
    const char *remedy; /* NULL for a format */
};

#define BYTES(literal) literal, sizeof(literal) - 1

static const char export_csv[] = "export the table as CSV with the program that made it";

static const struct signature signatures[] = {
    {BYTES(TV_STREAM_MAGIC " stream"), "tv", NULL},
    {BYTES(TV_PARQUET_MAGIC "\x15"), "parquet", NULL},
    {BYTES("ARROW1\0"), "arrow", NULL},
    {BYTES("\xff\xff\xff\xff"), "arrow", NULL},
    {BYTES(TV_ZIP_MAGIC), "xlsx", NULL},
    {BYTES("\xd0\xcf\x11\xe0"),
     "an old Excel workbook (.xls), an encrypted one or another Office file, which are not read",
     "save it as .xlsx, without a password"},
    {BYTES("\xff\xfe\0\0"), "UTF-32 text", "give --encoding utf-32"},
    {BYTES("\0\0\xfe\xff"), "UTF-32 text", "give --encoding utf-32"},
    {BYTES("\xff\xfe"), "UTF-16 text", "give --encoding utf-16"},
    {BYTES("\xfe\xff"), "UTF-16 text", "give --encoding utf-16"},
    {BYTES("\3757zXZ\0"), "compressed twice", "use xz -dc FILE | tv-read"},
    {BYTES("BZh?1AY&SY"), "compressed twice", "use bzip2 -dc FILE | tv-read"},
    {BYTES("\x04\x22\x4d\x18"), "compressed with lz4", "use lz4 -dc FILE | tv-read"},
    {BYTES("\x1f\x8b"), "compressed twice", "use gzip -dc FILE | tv-read"},
    {BYTES("7z\xbc\xaf"), "a 7-Zip archive", "use 7z e -so FILE | tv-read"},
    {BYTES("SQLite format 3\0"), "an SQLite database",
     "use sqlite3 -csv -header FILE 'select * from TABLE' | tv-read"},
    {BYTES("%PDF-"), "a PDF document", export_csv},
    {BYTES("{\\rtf"), "an RTF document", "save it as plain text"},
    {BYTES("\x89HDF"), "an HDF5 file", export_csv},
    {BYTES("Obj\1"), "an Avro file", export_csv},
    {BYTES("X\n\0\0\0"), "an R data file",
     "write the table from R with write.csv() or arrow::write_parquet()"},
    {BYTES("<?xml v"), "an XML document", export_csv},
    {BYTES("<!DOCTYPE "), "a web page",
     "if it was downloaded, the address may lead to a page about the file"},
    {BYTES("<!doctype "), "a web page",
     "if it was downloaded, the address may lead to a page about the file"},
    {BYTES("<html"), "a web page", export_csv},
};

/* Gives the byte at this offset, or -1 past the end. */
static tv_status byte_at(struct tv_input *input, size_t offset, int *byte, struct tv_error *err)
{
    const char *bytes = NULL;
    size_t n_bytes = 0;
    TV_TRY(tv_input_peek(input, offset + 1, &bytes, &n_bytes, err));
    *byte = offset < n_bytes ? (uint8_t)bytes[offset] : -1;
    return TV_OK;
}

static tv_status count_matching(struct tv_input *input, const char *bytes, size_t size, size_t *count,
                                struct tv_error *err)
{
    for (*count = 0; *count < size; ++*count) {
        int byte = 0;
        TV_TRY(byte_at(input, *count, &byte, err));
        if (byte != (uint8_t)bytes[*count] && (bytes[*count] != '?' || byte < 0)) break;
    }
    return TV_OK;
}

static tv_status find_signature(struct tv_input *input, const struct signature **out, struct tv_error *err)
{
    for (*out = signatures; *out < signatures + TV_COUNT(signatures); ++*out) {
        size_t n_matching = 0;
        TV_TRY(count_matching(input, (*out)->bytes, (*out)->size, &n_matching, err));
        if (n_matching == (*out)->size) return TV_OK;
        /* A stream that is cut anywhere is an error, even after one byte. */
        const bool is_stream = strcmp((*out)->kind, "tv") == 0;
        if (n_matching < (is_stream ? 1 : SHORTEST_MAGIC_BYTES) || (*out)->remedy) continue;
        /* A writer that failed just after its magic has not made a header with no rows. */
        int next = 0;
        TV_TRY(byte_at(input, n_matching, &next, err));
        if (next < 0) return TV_OK;
    }
    *out = NULL;
    return TV_OK;
}

static tv_status next_mark(struct tv_input *input, size_t *offset, int *byte, struct tv_error *err)
{
    do
        TV_TRY(byte_at(input, (*offset)++, byte, err));
    while (*byte > 0 && strchr(" \t\r\n", *byte) && *offset < MAX_LEADING_SPACE);
    return TV_OK;
}

/* A header may start with a bracket too, as `[m],[kg]` does, so the second mark must fit as well. */
static tv_status looks_like_json(struct tv_input *input, bool *is_json, struct tv_error *err)
{
    size_t offset = 0;
    int first = 0, second = 0;
    TV_TRY(count_matching(input, BYTES("\xef\xbb\xbf"), &offset, err));
    TV_TRY(next_mark(input, &offset, &first, err));
    if (first == '{' || first == '[') TV_TRY(next_mark(input, &offset, &second, err));
    *is_json = second > 0 && strchr(first == '{' ? "\"}" : "{[]", second);
    return TV_OK;
}

tv_status tv_refuse_empty(const struct tv_input *input, struct tv_error *err)
{
    const int mark = tv_input_failure_mark(input);
    if (mark) {
        tv_signal(err, TV_UPSTREAM_FAILED);
        err->exit_status = mark;
        return TV_UPSTREAM_FAILED;
    }
    tv_fail(err, TV_ERR_BAD_INPUT, "%s is empty", tv_input_name(input));
    return tv_hint(err, "a table has at least a header: did the command that made it fail?");
}

tv_status tv_detect_format(struct tv_input *input, const char *file_name,
                           const struct tv_read_options *options, const struct tv_format **out,
                           struct tv_error *err)
{
    const char *const from = options->from;
    if (from) TV_TRY(tv_format_named(from, out, err));
    if (from && !(*out)->open_reader)
        return tv_fail(err, TV_ERR_USAGE, "%s is written, but cannot be read", from);
    int first = 0;
    TV_TRY(byte_at(input, 0, &first, err));
    if (first < 0) return tv_refuse_empty(input, err);

    const char *const name = tv_input_name(input);
    const struct signature *signature = NULL;
    TV_TRY(find_signature(input, &signature, err));
    const bool is_lines =
        from ? (*out)->open_reader == tv_lines_open_reader ||
                   ((*out)->open_reader == tv_csv_open_reader && tv_options_name_layout(options))
             : tv_options_name_layout(options);
    /* Markup is lines of text too. */
    if (is_lines && (!signature || signature->bytes[0] == '<')) return tv_format_named("lines", out, err);
    if (signature && signature->remedy) {
        tv_fail(err, TV_ERR_BAD_INPUT, "%s is %s", name, signature->kind);
        return tv_hint(err, "%s", signature->remedy);
    }
    if (from && signature && strcmp(signature->kind, "xlsx") == 0 && strcmp(from, "xlsx") != 0)
        return tv_fail(err, TV_ERR_USAGE, "%s is a workbook, and --from says %s", name, from);
    if (from) return TV_OK;
    if (signature) return tv_format_named(signature->kind, out, err);

    *out = tv_format_of_path(file_name);
    if (*out && !(*out)->open_reader) {
        tv_fail(err, TV_ERR_UNSUPPORTED, "%s is named as %s, which is written but cannot be read", name,
                (*out)->name);
        return tv_hint(err, "if it holds another format, name that with tv-read --from");
    }
    /* Many exports are named as workbooks, and are text. */
    if (*out && (*out)->open_reader != tv_csv_open_reader && (*out)->open_reader != tv_xlsx_open_reader)
        return TV_OK;
    bool is_json = false;
    TV_TRY(looks_like_json(input, &is_json, err));
    return tv_format_named(is_json ? "json" : "csv", out, err);
}
