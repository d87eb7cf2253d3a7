#include "format/json/keys.h"

#include "base/memory.h"
#include "base/meter.h"
#include "column/schema.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS ((size_t)64)

static struct tv_json_key **slot_for(const struct tv_json_keys *keys, const char *name, size_t n_bytes)
{
    for (uint64_t probe = XXH64(name, n_bytes, keys->seed);; probe++) {
        struct tv_json_key **const slot = &keys->slots[probe & (keys->n_slots - 1)];
        if (!*slot || ((*slot)->name_bytes == n_bytes && memcmp((*slot)->name, name, n_bytes) == 0))
            return slot;
    }
}

struct tv_json_key *tv_json_keys_find(const struct tv_json_keys *keys, const char *name, size_t n_bytes)
{
    return keys->count > 0 ? *slot_for(keys, name, n_bytes) : NULL;
}

static bool grow(struct tv_json_keys *keys)
{
    const size_t n_slots = TV_MAX(FIRST_SLOTS, 2 * keys->n_slots);
    struct tv_json_key **const slots = tv_arena_array(&keys->arena, n_slots, sizeof(struct tv_json_key *));
    struct tv_json_key **const at = tv_arena_array(&keys->arena, n_slots / 2, sizeof(struct tv_json_key *));
    if (!slots || !at) return false;
    keys->slots = slots;
    keys->n_slots = n_slots;
    /* No result depends on the slots, so a seed that no file can foresee keeps names from piling up. */
    keys->seed = tv_clock_nanoseconds();
    for (size_t i = 0; i < keys->count; i++) {
        at[i] = keys->at[i];
        *slot_for(keys, at[i]->name, at[i]->name_bytes) = at[i];
    }
    keys->at = at;
    return true;
}

struct tv_json_key *tv_json_keys_add(struct tv_json_keys *keys, const char *name, size_t n_bytes)
{
    if (keys->count == keys->n_slots / 2 && !grow(keys)) return NULL;
    struct tv_json_key *const key = TV_NEW(&keys->arena, struct tv_json_key);
    const char *const copy = tv_arena_text(&keys->arena, name, n_bytes);
    if (!key || !copy) return NULL;
    key->name = copy;
    key->name_bytes = n_bytes;
    key->column = TV_NO_COLUMN;
    *slot_for(keys, name, n_bytes) = keys->at[keys->count++] = key;
    return key;
}

void tv_json_keys_release(struct tv_json_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        tv_free(keys->at[i]->values);
    tv_arena_release(&keys->arena);
    tv_arena_release(&keys->items.arena);
    *keys = (struct tv_json_keys){0};
}

tv_status tv_json_fail_keys(struct tv_error *err)
{
    tv_fail(err, TV_ERR_CAPACITY, "there are more than %zu different keys", TV_JSON_MAX_KEYS);
    return tv_hint(
        err,
        "each key is a column: where keys are data, turn them into values first, as jq's to_entries does");
}
