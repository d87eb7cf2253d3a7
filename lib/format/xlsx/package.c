#include "format/xlsx/package.h"

#include "base/list.h"
#include "base/memory_manager.h"
#include "base/zip_records.h"
#include "base/zlib_memory.h"
#include "format/xlsx/book.h"

#include <strings.h>
#include <utf8proc.h>

#define SPOOL_BYTES ((size_t)8 << 20)
#define MAX_NAME_UNITS 31
#define MAX_SHEETS 10000
#define FIRST_CUSTOM_FORMAT 164

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define RELATION_TYPES SCHEMAS "officeDocument/2006/relationships"
#define RELATIONS DECLARATION "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">"
#define SPREADSHEET "xmlns=\"" SCHEMAS "spreadsheetml/2006/main\""
#define CONTENT "ContentType=\"application/vnd.openxmlformats-"

struct extent {
    uint64_t offset;
    size_t n_bytes;
};

struct sheet {
    const char *folded_name;
    struct tv_xlsx_part *part;
};

struct tv_xlsx_package {
    struct tv_arena arena;
    struct tv_spool *spool;
    struct {
        size_t count;
        struct sheet *at;
    } sheets;
    struct {
        size_t count;
        const char **at;
    } codes;
};

struct tv_xlsx_package *tv_xlsx_package_new(const struct tv_context *context)
{
    struct tv_xlsx_package *const package = tv_alloc_zeroed(1, sizeof *package);
    if (package && (package->spool = tv_spool_new(
                        context, TV_MIN(SPOOL_BYTES, tv_memory_grant(context, TV_MEMORY_CACHE)))))
        return package;
    tv_free(package);
    return NULL;
}

void tv_xlsx_package_free(struct tv_xlsx_package *package)
{
    if (!package) return;
    for (size_t i = 0; i < package->sheets.count; i++) {
        tv_bytes_release(&package->sheets.at[i].part->head);
        tv_bytes_release(&package->sheets.at[i].part->extents);
    }
    tv_spool_free(package->spool);
    tv_arena_release(&package->arena);
    tv_free(package);
}

/* Appends the name in capitals, as Excel compares it, and says what is wrong with it, if anything. */
static const char *fold_name(const char *name, struct tv_bytes *folded)
{
    size_t n_units = 0;
    for (const char *at = name; *at;) {
        utf8proc_int32_t point = 0;
        utf8proc_uint8_t bytes[4];
        const utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &point);
        if (size < 0 || point < ' ' || strchr("[]:*?/\\", *at))
            return "has one of [ ] : * ? / \\ or a control character";
        tv_bytes_add(folded, bytes, (size_t)utf8proc_encode_char(utf8proc_toupper(point), bytes));
        n_units += 1 + (point > UINT16_MAX);
        at += size;
    }
    if (n_units == 0 || n_units > MAX_NAME_UNITS) return "is not 1 to 31 characters long";
    if (name[0] == '\'' || name[strlen(name) - 1] == '\'') return "starts or ends with an apostrophe";
    return strcasecmp(name, "History") == 0 ? "is reserved" : NULL;
}

tv_status tv_xlsx_package_add_sheet(struct tv_xlsx_package *package, const char *name, struct tv_error *err)
{
    if (package->sheets.count == MAX_SHEETS)
        return tv_fail(err, TV_ERR_CAPACITY, "the workbook would have more than %d sheets", MAX_SHEETS);
    TV_AUTO_BYTES struct tv_bytes folded = {0};
    const char *fault = fold_name(name, &folded);
    const struct sheet sheet = {tv_bytes_keep(&folded, &package->arena),
                                TV_NEW(&package->arena, struct tv_xlsx_part)};
    TV_NEED(sheet.folded_name && sheet.part, err);
    for (size_t i = 0; !fault && i < package->sheets.count; i++)
        if (strcmp(package->sheets.at[i].folded_name, sheet.folded_name) == 0)
            fault = "is that of another, letter case apart";
    if (fault) {
        tv_fail(err, TV_ERR_BAD_INPUT, "Excel takes no sheet %s, since the name %s", tv_quote_text(name).text,
                fault);
        return tv_hint(
            err, "choose another name or, in tv-split, compute the key, as in --by 'k=substr(name, 1, 31)'");
    }
    *sheet.part = (struct tv_xlsx_part){package, .name = tv_arena_text(&package->arena, name, strlen(name))};
    TV_NEED(sheet.part->name && TV_PUSH(&package->arena, package->sheets, sheet), err);
    return TV_OK;
}

struct tv_xlsx_part *tv_xlsx_package_last_sheet(struct tv_xlsx_package *package)
{
    return package->sheets.count ? package->sheets.at[package->sheets.count - 1].part : NULL;
}

bool tv_xlsx_package_style(struct tv_xlsx_package *package, const char *code, unsigned *out)
{
    size_t index = 0;
    while (index < package->codes.count && strcmp(package->codes.at[index], code) != 0)
        index++;
    *out = TV_XLSX_FIRST_FORMAT_STYLE + (unsigned)index;
    if (index < package->codes.count) return true;
    const char *const kept = tv_arena_text(&package->arena, code, strlen(code));
    return kept && TV_PUSH(&package->arena, package->codes, kept);
}

tv_status tv_xlsx_part_add(struct tv_xlsx_part *part, struct tv_bytes *deflated, struct tv_error *err)
{
    struct extent extent = {0, deflated->size};
    if (extent.n_bytes == 0) return TV_OK;
    TV_TRY(tv_spool_append(part->package->spool, deflated->data, deflated->size, &extent.offset, err));
    deflated->size = 0;
    tv_bytes_add(&part->extents, &extent, sizeof extent);
    TV_NEED(!part->extents.failed, err);
    return TV_OK;
}

/* The parts beside the sheets */

static void add_content_types(struct tv_bytes *out, const struct tv_xlsx_package *package)
{
    tv_bytes_add_text(
        out, DECLARATION
        "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
        "<Default Extension=\"rels\" " CONTENT "package.relationships+xml\"/>"
        "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
        "<Override PartName=\"/docProps/app.xml\" " CONTENT "officedocument.extended-properties+xml\"/>"
        "<Override PartName=\"/xl/workbook.xml\" " CONTENT "officedocument.spreadsheetml.sheet.main+xml\"/>"
        "<Override PartName=\"/xl/styles.xml\" " CONTENT "officedocument.spreadsheetml.styles+xml\"/>");
    for (size_t i = 1; i <= package->sheets.count; i++)
        tv_bytes_printf(out,
                        "<Override PartName=\"/xl/worksheets/sheet%zu.xml\" " CONTENT
                        "officedocument.spreadsheetml.worksheet+xml\"/>",
                        i);
    tv_bytes_add_text(out, "</Types>");
}

static void add_root_relations(struct tv_bytes *out, const struct tv_xlsx_package *package)
{
    (void)package;
    tv_bytes_add_text(out, RELATIONS "<Relationship Id=\"rId1\" Type=\"" RELATION_TYPES
                                     "/officeDocument\" Target=\"xl/workbook.xml\"/>"
                                     "<Relationship Id=\"rId2\" Type=\"" RELATION_TYPES
                                     "/extended-properties\" Target=\"docProps/app.xml\"/>"
                                     "</Relationships>");
}

static void add_properties(struct tv_bytes *out, const struct tv_xlsx_package *package)
{
    (void)package;
    tv_bytes_add_text(out,
                      DECLARATION "<Properties xmlns=\"" SCHEMAS "officeDocument/2006/extended-properties\">"
                                  "<Application>" TV_XLSX_APPLICATION "</Application></Properties>");
}

static void add_listing(struct tv_bytes *out, const struct tv_xlsx_package *package)
{
    tv_bytes_add_text(out, DECLARATION "<workbook " SPREADSHEET " xmlns:r=\"" RELATION_TYPES "\">"
                                       "<bookViews><workbookView/></bookViews><sheets>");
    for (size_t i = 1; i <= package->sheets.count; i++) {
        const char *const name = package->sheets.at[i - 1].part->name;
        tv_bytes_add_text(out, "<sheet name=\"");
        tv_xml_add_text(out, (struct tv_text){name, strlen(name)});
        tv_bytes_printf(out, "\" sheetId=\"%zu\" r:id=\"rId%zu\"/>", i, i);
    }
    tv_bytes_add_text(out, "</sheets></workbook>");
}

static void add_relations(struct tv_bytes *out, const struct tv_xlsx_package *package)
{
    tv_bytes_add_text(out, RELATIONS);
    for (size_t i = 1; i <= package->sheets.count; i++)
        tv_bytes_printf(out,
                        "<Relationship Id=\"rId%zu\" Type=\"" RELATION_TYPES
                        "/worksheet\" Target=\"worksheets/sheet%zu.xml\"/>",
                        i, i);
    tv_bytes_printf(out,
                    "<Relationship Id=\"rId%zu\" Type=\"" RELATION_TYPES
                    "/styles\" Target=\"styles.xml\"/></Relationships>",
                    package->sheets.count + 1);
}

/* The first three are the default, the header's and that of long numbers. Excel expects these two fills. */
static void add_styles(struct tv_bytes *out, const struct tv_xlsx_package *package)
{
    const size_t n_codes = package->codes.count;
    tv_bytes_add_text(out, DECLARATION "<styleSheet " SPREADSHEET ">");
    if (n_codes > 0) tv_bytes_printf(out, "<numFmts count=\"%zu\">", n_codes);
    for (size_t i = 0; i < n_codes; i++) {
        tv_bytes_printf(out, "<numFmt numFmtId=\"%zu\" formatCode=\"", FIRST_CUSTOM_FORMAT + i);
        tv_xml_add_text(out, (struct tv_text){package->codes.at[i], strlen(package->codes.at[i])});
        tv_bytes_add_text(out, i + 1 < n_codes ? "\"/>" : "\"/></numFmts>");
    }
#define FONT "<sz val=\"11\"/><name val=\"Calibri\"/><family val=\"2\"/></font>"
#define PLAIN "fillId=\"0\" borderId=\"0\""
    tv_bytes_printf(
        out,
        "<fonts count=\"2\"><font>" FONT "<font><b/>" FONT "</fonts>"
        "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
        "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
        "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
        "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" " PLAIN "/></cellStyleXfs>"
        "<cellXfs count=\"%zu\"><xf numFmtId=\"0\" fontId=\"0\" " PLAIN " xfId=\"0\"/>"
        "<xf numFmtId=\"0\" fontId=\"1\" " PLAIN " xfId=\"0\" applyFont=\"1\"/>"
        "<xf numFmtId=\"49\" fontId=\"0\" " PLAIN " xfId=\"0\" applyNumberFormat=\"1\" applyAlignment=\"1\">"
        "<alignment horizontal=\"right\"/></xf>",
        TV_XLSX_FIRST_FORMAT_STYLE + n_codes);
    for (size_t i = 0; i < n_codes; i++)
        tv_bytes_printf(out,
                        "<xf numFmtId=\"%zu\" fontId=\"0\" " PLAIN " xfId=\"0\" applyNumberFormat=\"1\"/>",
                        FIRST_CUSTOM_FORMAT + i);
    tv_bytes_add_text(
        out, "</cellXfs><cellStyles count=\"1\"><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/>"
             "</cellStyles></styleSheet>");
}

/* The archive */

struct archive {
    struct tv_xlsx_package *package;
    struct tv_output *output;
    struct tv_zip zip;
    uint64_t n_bytes;
};

static tv_status write_bytes(struct archive *archive, const struct tv_bytes *bytes, struct tv_error *err)
{
    TV_NEED(!bytes->failed, err);
    archive->n_bytes += bytes->size;
    return tv_output_write(archive->output, bytes->data, bytes->size, err);
}

/* A part without extents is all head. */
static tv_status write_part(struct archive *archive, const char *name, const struct tv_xlsx_part *part,
                            struct tv_error *err)
{
    const struct extent *const extents = (const struct extent *)part->extents.data;
    const size_t n_extents = part->extents.size / sizeof *extents;
    TV_AUTO_BYTES struct tv_bytes head = {0}, bytes = {0};
    TV_NEED(name && !part->head.failed, err);
    tv_deflate_add_stored(&head, part->head.data, part->head.size, n_extents == 0);
    const uLong crc = crc32_z(0, (const Bytef *)part->head.data, part->head.size);
    struct tv_zip_entry entry = {name, archive->n_bytes, head.size, part->head.size + part->n_bytes,
                                 .crc = (uint32_t)crc32_combine(crc, part->crc, (z_off_t)part->n_bytes)};
    for (size_t i = 0; i < n_extents; i++)
        entry.n_packed_bytes += extents[i].n_bytes;
    TV_NEED(TV_PUSH(&archive->package->arena, archive->zip, entry), err);
    tv_zip_add_header(&bytes, &entry, false);
    TV_TRY(write_bytes(archive, &bytes, err));
    TV_TRY(write_bytes(archive, &head, err));
    for (size_t i = 0; i < n_extents; i++) {
        bytes.size = 0;
        TV_NEED(tv_bytes_reserve(&bytes, extents[i].n_bytes), err);
        bytes.size = extents[i].n_bytes;
        TV_TRY(tv_spool_read_at(archive->package->spool, extents[i].offset, bytes.data, bytes.size, err));
        TV_TRY(write_bytes(archive, &bytes, err));
    }
    return TV_OK;
}

tv_status tv_xlsx_package_write(struct tv_xlsx_package *package, struct tv_output *output,
                                struct tv_error *err)
{
    static const struct {
        const char *name;
        void (*add)(struct tv_bytes *out, const struct tv_xlsx_package *package);
    } parts[] = {{"[Content_Types].xml", add_content_types},
                 {"_rels/.rels", add_root_relations},
                 {"xl/workbook.xml", add_listing},
                 {"xl/_rels/workbook.xml.rels", add_relations},
                 {"xl/styles.xml", add_styles},
                 {"docProps/app.xml", add_properties}};
    struct archive archive = {package, .output = output};
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    for (size_t i = 0; i < TV_COUNT(parts); i++, bytes.size = 0) {
        parts[i].add(&bytes, package);
        TV_TRY(write_part(&archive, parts[i].name, &(struct tv_xlsx_part){.head = bytes}, err));
    }
    for (size_t i = 0; i < package->sheets.count; i++)
        TV_TRY(write_part(&archive, tv_arena_printf(&package->arena, "xl/worksheets/sheet%zu.xml", i + 1),
                          package->sheets.at[i].part, err));
    tv_zip_add_directory(&bytes, &archive.zip, false, archive.n_bytes);
    return write_bytes(&archive, &bytes, err);
}
