/* Keys as words, and the mixing of words into hashes. */
#ifndef TV_KEYS_MIX_H
#define TV_KEYS_MIX_H

#include "column/slot.h"

#define TV_MIX_LEFT UINT64_C(0xa0761d6478bd642f)
#define TV_MIX_SEED UINT64_C(0xe7037ed1a0b428db)
#define TV_MIX_SPREAD UINT64_C(0x9e3779b97f4a7c15)

/* Takes two more words into a hash, by folding their 128-bit product. */
static inline uint64_t tv_mix(uint64_t hash, uint64_t first, uint64_t second)
{
    const tv_u128 product = (tv_u128)(first ^ TV_MIX_LEFT) * (second ^ hash);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t tv_hash_long_text(const tv_str *text);

static inline size_t tv_storage_words(enum tv_storage storage)
{
    return (tv_storage_width(storage) + 7) / 8;
}

static inline bool tv_key_is_null(const struct tv_vector *key, size_t row)
{
    return key->valid && !key->valid[key->form == TV_CONSTANT ? 0 : row];
}

#endif
