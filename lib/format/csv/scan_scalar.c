#include "format/csv/scan.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

/* A bit for each byte of the word that equals `byte`. */
static uint64_t find_in_word(uint64_t word, char byte)
{
    const uint64_t difference = word ^ EACH_BYTE(byte), low_bits = EACH_BYTE(0x7f);
    const uint64_t equal = ~(((difference & low_bits) + low_bits) | difference | low_bits);
    return (equal >> 7) * 0x0102040810204080 >> 56;
}

TV_INLINE struct tv_csv_masks masks_of(const char *block, char separator, bool is_bare)
{
    (void)is_bare;
    struct tv_csv_masks masks = {0};
    for (unsigned at = 0; at < TV_CSV_BLOCK_BYTES; at += 8) {
        const uint64_t word = tv_load_u64(block + at);
        masks.separators |= find_in_word(word, separator) << at;
        masks.line_feeds |= find_in_word(word, '\n') << at;
        masks.quotes |= find_in_word(word, '"') << at;
        masks.returns |= find_in_word(word, '\r') << at;
        masks.has_high_bytes |= (word & ~EACH_BYTE(0x7f)) != 0;
    }
    return masks;
}

#define SCAN_NAME tv_csv_scan_scalar
#define SCAN_TARGET
#define SCAN_PARITY(bits) tv_running_parity(bits)
#define SCAN_LOWEST(bits) __builtin_ctzll((bits) | (uint64_t)1 << 63)
#include "format/csv/scan_template.h"
