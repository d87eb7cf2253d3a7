/* One XML part of a workbook, through Expat. Names lose their prefixes, so transitional and strict files read
 * alike. A DOCTYPE is refused, and with it every entity. */
#ifndef TV_FORMAT_XLSX_XML_H
#define TV_FORMAT_XLSX_XML_H

#include "base/zip.h"
#include "format/text/cells.h"

/* The first member of each kind of part. Set the members that it needs, and zero the rest. */
struct tv_xml {
    tv_status (*start)(struct tv_xml *xml, const char *name, const char **attributes, struct tv_error *err);
    tv_status (*end)(struct tv_xml *xml, const char *name, struct tv_error *err);
    /* Takes whole elements from the start of some bytes, which Expat then never sees, and gives their size.
     * It is called only on valid UTF-8 that follows an end tag named `unit`. A NUL and TV_PADDING follow the
     * bytes. */
    tv_status (*skim)(struct tv_xml *xml, const char *bytes, size_t *n_taken, struct tv_error *err);
    const char *unit;

    size_t depth;          /* of the element that starts or ends; the root's is 1 */
    struct tv_bytes *text; /* while set, it is given the character data */
};

TV_MUST_CHECK tv_status tv_xml_parse(const struct tv_context *context, struct tv_input *input,
                                     const struct tv_zip_entry *entry, struct tv_xml *xml,
                                     struct tv_error *err);

/* NULL if there is none. */
const char *tv_xml_attribute(const char **attributes, const char *name);

/* Undoes, in place, the _xHHHH_ by which a workbook's text holds what XML cannot. Returns the new size. */
size_t tv_xml_unescape(char *text, size_t n_bytes);
/* Appends text for an element or an attribute, with those escapes too. */
void tv_xml_add_text(struct tv_bytes *out, struct tv_text text);

#endif
