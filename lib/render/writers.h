/* Tables drawn for people. dataset/formats.c gives them their names. */
#ifndef TV_RENDER_WRITERS_H
#define TV_RENDER_WRITERS_H

#include "format/writer.h"

tv_writer_opener tv_markdown_open_writer, tv_html_open_writer, tv_terminal_open_writer;

#endif
