/* Types for --live, where one row must do for all that follow. */
#ifndef TV_FORMAT_TEXT_LIVE_H
#define TV_FORMAT_TEXT_LIVE_H

#include "format/text/reading.h"

/* Makes a reading take all that it safely can. Values are held as they were typed, since no spelling can be
 * foreseen. */
void tv_reading_widen(const struct tv_evidence *evidence, struct tv_reading *reading);

#endif
