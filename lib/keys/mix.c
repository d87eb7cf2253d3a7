#include "keys/mix.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tv_hash_long_text(const tv_str *text)
{
    return XXH3_64bits(text->pointer, tv_str_size(text));
}
