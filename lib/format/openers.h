/* The way into each format. dataset/formats.c gives them their names. */
#ifndef TV_FORMAT_OPENERS_H
#define TV_FORMAT_OPENERS_H

#include "format/writer.h"

tv_reader_opener tv_csv_open_reader, tv_tsv_open_reader, tv_json_open_reader, tv_parquet_open_reader,
    tv_arrow_open_reader, tv_stream_open_reader, tv_xlsx_open_reader, tv_lines_open_reader;
tv_writer_opener tv_csv_open_writer, tv_tsv_open_writer, tv_json_open_writer, tv_ndjson_open_writer,
    tv_parquet_open_writer, tv_arrow_open_writer, tv_arrow_stream_open_writer, tv_stream_open_writer,
    tv_xlsx_open_writer, tv_lines_open_writer, tv_nul_open_writer, tv_logfmt_open_writer;

#endif
