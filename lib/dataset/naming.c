#include "dataset/naming.h"

#include "base/member.h"
#include "dataset/formats.h"

#include <strings.h>

/* Lists of extensions, each followed by a space. */
#define WRITTEN_COMPRESSIONS "gz zst xz bz2 zip "
#define OTHER_COMPRESSIONS \
    "7z bgz br bz gzip lz lz4 lzma lzo rar snappy svgz sz tar tbz tbz2 tgz txz z zlib zstd "
#define OTHER_FORMATS                                                                                        \
    "accdb avro bmp bson cbor db dbf doc docx dta duckdb eps fods fst geojson gif gpkg h5 hdf5 jpeg jpg "    \
    "mat "                                                                                                   \
    "mdb msgpack nc npy npz numbers ods odt orc pdf pickle pkl png ppt pptx rda rdata rds rtf sas7bdat sav " \
    "shp sqlite sqlite3 svg tif tiff toml webp xls xlsb xml xpt yaml yml "

/* Other programs give these formats these names too, and expect them there. */
static const struct {
    const char *format;
    const char *extensions;
} also_named[] = {{"ndjson", "json "}, {"arrows", "arrow ipc "}, {"svg", "svg xml html htm "}};

struct extension {
    const char *text; /* after the dot */
    int n_bytes;      /* 0 if there is none */
};

static struct extension last_extension(const char *name, const char *end)
{
    const char *const dot = memrchr(name, '.', (size_t)(end - name));
    return dot ? (struct extension){dot + 1, (int)(end - dot - 1)} : (struct extension){end, 0};
}

static bool is_listed(struct extension extension, const char *list)
{
    for (; *list; list = strchr(list, ' ') + 1)
        if (strncasecmp(list, extension.text, (size_t)extension.n_bytes) == 0 &&
            list[extension.n_bytes] == ' ')
            return true;
    return false;
}

static tv_status fail_compression(const char *name, struct extension extension, bool redirected,
                                  struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "\"%s\" is named as compressed by .%.*s, which it would not be", name,
            extension.n_bytes, extension.text);
    if (redirected && is_listed(extension, WRITTEN_COMPRESSIONS))
        return tv_hint(err, "use -o %s in place of >", name);
    return tv_hint(
        err, "-o compresses .gz, .zst, .xz, .bz2 and .zip; for any other, pipe --to FORMAT into its program");
}

tv_status tv_check_file_name(const char *path, const char *format, bool redirected, struct tv_error *err)
{
    const char *const member = tv_path_member(path);
    TV_AUTO_ARENA struct tv_arena arena = {0};
    if (member &&
        (!member[0] || member[0] == '/' || member[strlen(member) - 1] == '/' || strstr(member, "../")))
        return tv_fail(err, TV_ERR_USAGE, "\"%s\" has no plain name after the #", path);
    const bool is_packed = member && tv_path_is_zip(path);
    const char *const whole = is_packed ? member : tv_path_file(&arena, path);
    TV_NEED(whole, err);
    const char *const name = basename(whole);
    struct extension extension = last_extension(name, name + strlen(name));
    if (!redirected && !is_packed && is_listed(extension, WRITTEN_COMPRESSIONS))
        extension = last_extension(name, extension.text - 1);
    if (is_listed(extension, WRITTEN_COMPRESSIONS OTHER_COMPRESSIONS))
        return fail_compression(name, extension, redirected, err);

    if (is_listed(extension, "xlsm ")) {
        tv_fail(err, TV_ERR_USAGE, "\"%s\" is named as a workbook with macros, which is not written", name);
        return tv_hint(err, "end the name in .xlsx");
    }
    for (size_t i = 0; i < TV_COUNT(also_named); i++)
        if (strcmp(also_named[i].format, format) == 0 && is_listed(extension, also_named[i].extensions))
            return TV_OK;
    const struct tv_format *const named = tv_format_of_path(name);
    if (named ? strcmp(named->name, format) == 0 : !is_listed(extension, OTHER_FORMATS)) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "the output is %s, but \"%s\" is named like %.*s",
            strcmp(format, "tv") == 0 ? "the binary stream" : format, name,
            named ? (int)strlen(named->name) : extension.n_bytes, named ? named->name : extension.text);
    if (named && redirected)
        return tv_hint(err, "use -o %s in place of >, or give --to %s", name, named->name);
    return tv_hint(err, named ? "change the name or the format" : "this tool does not write that format");
}
