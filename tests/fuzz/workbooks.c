/* The targets for archives and workbooks. */
#include "fuzz.h"

#include "base/zip_records.h"
#include "base/zlib_memory.h"
#include "format/xlsx/xml.h"

void fuzz_zip(struct tv_arena *arena, char *input, size_t size)
{
    (void)arena;
    save_input(input, size);
    run_both_ways(plan_of_pipeline, "tv-read " INPUT_FILE " | tv-head -n 300", true);
}

#define RELATION(id, type, target) "<Relationship Id='" id "' Type='" type "' Target='" target "'/>"

/* The first line is a number format, and the rest are rows. They are packed here, so that every change gets
 * past the checksums. A first row lets the skimmer begin. */
void fuzz_sheet(struct tv_arena *arena, char *input, size_t size)
{
    const size_t n_format_bytes = strcspn(input, "\n");
    TV_AUTO_BYTES struct tv_bytes format = {0}, archive = {0};
    tv_xml_add_text(&format, (struct tv_text){input, n_format_bytes});
    const char *const parts[][2] = {
        {"_rels/.rels", "<r>" RELATION("a", "officeDocument", "b") "</r>"},
        {"_rels/b.rels", "<r>" RELATION("a", "worksheet", "c") RELATION("b", "styles", "d")
                             RELATION("c", "sharedStrings", "e") "</r>"},
        {"b", "<workbook><sheet name='s' id='a'/></workbook>"},
        {"c", tv_arena_printf(arena, "<w><sheetData><row></row>%s</sheetData></w>",
                              input + TV_MIN(n_format_bytes + 1, size))},
        {"d", tv_arena_printf(arena,
                              "<s><numFmts><numFmt numFmtId='9' formatCode=\"%s\"/></numFmts>"
                              "<cellXfs><xf/><xf numFmtId='9'/></cellXfs></s>",
                              tv_bytes_keep(&format, arena))},
        {"e", "<sst><si><t>name</t></si><si><t>12</t></si></sst>"},
    };
    struct tv_zip_entry entries[TV_COUNT(parts)];
    for (size_t i = 0; i < TV_COUNT(parts); i++) {
        TV_AUTO_BYTES struct tv_bytes packed = {0};
        const size_t n_bytes = strlen(parts[i][1]);
        tv_deflate_add_stored(&packed, parts[i][1], n_bytes, true);
        entries[i] = (struct tv_zip_entry){parts[i][0], archive.size, packed.size, n_bytes,
                                           .crc = (uint32_t)crc32_z(0, (const Bytef *)parts[i][1], n_bytes)};
        tv_zip_add_header(&archive, &entries[i], false);
        tv_bytes_add(&archive, packed.data, packed.size);
    }
    tv_zip_add_directory(&archive, &(struct tv_zip){TV_COUNT(entries), entries}, false, archive.size);
    save_input(archive.data, archive.size);
    run_both_ways(plan_of_pipeline, "tv-read --range A1:Z99 " INPUT_FILE, false);
}
