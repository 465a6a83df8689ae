#include "grammar/pattern/partial.h"

#include <string.h>

#define REFUSED ((lsv_partial){LSV_BETWEEN, LSV_NEVER})

static lsv_partial after_lead(uint8_t byte, lsv_encoding encoding) {
    if (encoding == LSV_ENCODING_JSON && (byte < ' ' || byte == '"' || byte == '\\'))
        return byte == '\\' ? lsv_partial_at(LSV_BACKSLASH) : REFUSED;
    if (byte < 0xC2 || byte > 0xF4)
        return byte < 0x80 ? (lsv_partial){LSV_BETWEEN, byte} : REFUSED;
    if (byte == 0xE0 || byte == 0xED)
        return lsv_partial_at(byte == 0xE0 ? LSV_LEAD_E0 : LSV_LEAD_ED);
    if (byte == 0xF0 || byte == 0xF4)
        return lsv_partial_at(byte == 0xF0 ? LSV_LEAD_F0 : LSV_LEAD_F4);
    const lsv_char_phase next = byte < 0xE0 ? LSV_TAIL_1 : byte < 0xF0 ? LSV_TAIL_2 : LSV_TAIL_3;
    return (lsv_partial){next, (byte & (0x3FU >> next)) << lsv_blocks[next].bits};
}

static lsv_partial after_continuation(lsv_partial p, uint8_t byte) {
    const bool is_lead = p.phase >= LSV_LEAD_E0;
    const lsv_char_phase next = !is_lead                ? p.phase - 1
                                : p.phase < LSV_LEAD_F0 ? LSV_TAIL_1
                                                        : LSV_TAIL_2;
    const uint32_t bits = lsv_blocks[next].bits;
    const uint32_t first = (p.first >> (bits + 6) << 6 | (byte & 0x3FU)) << bits;
    if (!lsv_utf8_continues(byte) || first < p.first ||
        (is_lead && first > lsv_blocks[p.phase].last))
        return REFUSED;
    return (lsv_partial){next, first};
}

static lsv_partial after_backslash(uint8_t byte) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    if (letter)
        return (lsv_partial){LSV_BETWEEN, (uint32_t)meanings[letter - letters]};
    return byte == 'u' ? lsv_partial_at(LSV_ESCAPE_U) : REFUSED;
}

static lsv_partial after_digit(lsv_partial p, uint32_t digit) {
    switch (p.phase) {
    case LSV_ESCAPE_U:
        return digit == 0xD ? lsv_partial_at(LSV_ESCAPE_UD) : (lsv_partial){LSV_HEX_3, digit << 12};
    case LSV_ESCAPE_UD:
        if (digit < 8)
            return (lsv_partial){LSV_HEX_2, 0xD000 + (digit << 8)};
        return digit < 0xC ? (lsv_partial){LSV_HIGH_2, 0x10000 + ((digit - 8) << 18)} : REFUSED;
    case LSV_LOW_D:
        return digit == 0xD ? (lsv_partial){LSV_LOW_C_TO_F, p.first} : REFUSED;
    case LSV_LOW_C_TO_F:
        return digit >= 0xC ? (lsv_partial){LSV_HEX_2, p.first + ((digit - 0xC) << 8)} : REFUSED;
    default: {
        const lsv_char_phase next = p.phase == LSV_HEX_1    ? LSV_BETWEEN
                                    : p.phase == LSV_HIGH_1 ? LSV_LOW_BACKSLASH
                                                            : p.phase - 1;
        return (lsv_partial){next, p.first + (digit << lsv_blocks[next].bits)};
    }
    }
}

lsv_partial lsv_partial_step(lsv_partial p, lsv_encoding encoding, uint8_t byte) {
    const uint32_t lower = byte | 0x20U;
    if (p.phase < LSV_BACKSLASH)
        return p.phase == LSV_BETWEEN ? after_lead(byte, encoding) : after_continuation(p, byte);
    if (p.phase == LSV_BACKSLASH)
        return after_backslash(byte);
    if (p.phase == LSV_LOW_BACKSLASH || p.phase == LSV_LOW_U)
        return byte == (p.phase == LSV_LOW_U ? 'u' : '\\') ? (lsv_partial){p.phase + 1, p.first}
                                                           : REFUSED;
    if (byte >= '0' && byte <= '9')
        return after_digit(p, byte - (uint32_t)'0');
    return lower >= 'a' && lower <= 'f' ? after_digit(p, lower - 'a' + 10) : REFUSED;
}
