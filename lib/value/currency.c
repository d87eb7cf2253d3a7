#include "value/currency.h"

#include <string.h>

size_t tv_currency_size(const char *bytes, size_t n_bytes)
{
    /* The usual ones only, since most words of three capitals are something else. */
    static const char names[][4] = {"AED", "ARS", "AUD", "BRL", "CAD", "CHF", "CLP", "CNY", "CZK",
                                    "DKK", "EUR", "GBP", "HKD", "HUF", "IDR", "ILS", "INR", "JPY",
                                    "KRW", "MXN", "MYR", "NGN", "NOK", "NZD", "PLN", "RMB", "RON",
                                    "RUB", "SAR", "SEK", "SGD", "THB", "TRY", "TWD", "UAH", "USD",
                                    "ZAR", "Fr",  "Ft",  "Kč",  "Kr",  "Rp",  "Rs",  "kr",  "zł"};
    size_t n_capitals = 0;
    while (n_capitals < TV_MIN(n_bytes, 2) && bytes[n_capitals] >= 'A' && bytes[n_capitals] <= 'Z')
        n_capitals++;
    if (n_capitals < n_bytes && bytes[n_capitals] == '$') return n_capitals + 1; /* as R$ or US$ */
    if (n_bytes < 2 || (n_capitals == 0 && bytes[0] != 'k' && bytes[0] != 'z')) return 0;
    const size_t size = n_bytes > 2 && (tv_is_letter(bytes[2]) || (uint8_t)bytes[1] >= 0x80) ? 3 : 2;
    if (size < n_bytes && tv_is_letter(bytes[size])) return 0;
    char word[sizeof *names] = {0};
    memcpy(word, bytes, size);
    for (size_t i = 0; i < TV_COUNT(names); i++)
        if (memcmp(word, names[i], sizeof word) == 0)
            return size + (size == 2 && size < n_bytes && bytes[size] == '.');
    return 0;
}
