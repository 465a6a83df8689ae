#include "grammar/pattern/char_set.h"

#include "grammar/pattern/unicode_table.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint32_t end_of(const lsv_char_set *set) {
    return set->reading == LSV_READ_BYTES ? 256 : LSV_END_OF_CHARACTERS;
}

lsv_status lsv_char_set_add(lsv_char_set *set, uint32_t first, uint32_t end) {
    lsv_ranges *ranges = set->ranges;
    if (ranges->n > set->first && lsv_range_end(ranges->items[ranges->n - 1]) == first) {
        ranges->items[ranges->n - 1] += end - first;
        return LSV_OK;
    }
    LSV_TRY(LSV_ROOM(set->arena, ranges->items, ranges->n + 1));
    ranges->items[ranges->n++] = (uint64_t)first << 32 | end;
    return LSV_OK;
}

/* The bounds are, in turn, where a range starts and where it has ended. */
static lsv_status add_bounds(lsv_char_set *set, const uint32_t *bounds, size_t n) {
    for (size_t i = 0; i < n; i += 2)
        LSV_TRY(lsv_char_set_add(set, bounds[i], bounds[i + 1]));
    return LSV_OK;
}

lsv_status lsv_char_set_finish(lsv_char_set *set, bool negated) {
    lsv_ranges *ranges = set->ranges;
    LSV_TRY(lsv_arena_spend(set->arena, 4 * (uint64_t)(ranges->n - set->first)));
    LSV_TRY(LSV_ROOM(set->arena, ranges->items, ranges->n + 1));
    uint64_t *items = ranges->items + set->first;
    const size_t n = lsv_sort_distinct(items, ranges->n - set->first);
    size_t n_kept = 0;
    uint64_t gap = 0; /* where the last range ended */
    for (size_t i = 0; i < n;) {
        const uint64_t first = lsv_range_first(items[i]);
        uint64_t end = first;
        for (; i < n && lsv_range_first(items[i]) <= end; i++)
            end = lsv_range_end(items[i]) > end ? lsv_range_end(items[i]) : end;
        if (!negated)
            items[n_kept++] = first << 32 | end;
        else if (first > gap)
            items[n_kept++] = gap << 32 | first;
        gap = end;
    }
    if (negated && gap < end_of(set))
        items[n_kept++] = gap << 32 | end_of(set);
    ranges->n = set->first + (uint32_t)n_kept;
    return LSV_OK;
}

/* ---- Unicode properties ---- */

/* `categories` has a bit for each general category. */
static lsv_status add_categories(lsv_char_set *set, uint32_t categories) {
    LSV_TRY(lsv_arena_spend(set->arena, COUNT(lsv_category_runs)));
    for (size_t i = 0; i + 1 < COUNT(lsv_category_runs); i++)
        if (categories >> (lsv_category_runs[i] & 0xff) & 1)
            LSV_TRY(
                lsv_char_set_add(set, lsv_category_runs[i] >> 8, lsv_category_runs[i + 1] >> 8));
    return LSV_OK;
}

/* `names` are separated by spaces. */
static bool is_among(const char *names, const char *name, size_t length) {
    while (*names) {
        const size_t n = strcspn(names, " ");
        if (n == length && memcmp(names, name, n) == 0)
            return true;
        names += n + (names[n] == ' ');
    }
    return false;
}

/* Takes the key off "key=value", if it is one that may be left out. */
static void skip_key(const char **name, size_t *length) {
    const char *equals = memchr(*name, '=', *length);
    if (equals && is_among("gc General_Category sc Script", *name, (size_t)(equals - *name))) {
        *length -= (size_t)(equals + 1 - *name);
        *name = equals + 1;
    }
}

lsv_status lsv_char_set_add_property(lsv_char_set *set, const char *name, size_t length,
                                     bool negated) {
    skip_key(&name, &length);
    for (size_t i = 0; i < COUNT(lsv_properties); i++) {
        const lsv_property *property = &lsv_properties[i];
        if (!is_among(property->names, name, length))
            continue;
        lsv_char_set part = {set->arena, set->ranges, set->ranges->n, set->reading, 0};
        LSV_TRY(add_categories(&part, property->categories));
        LSV_TRY(add_bounds(&part, lsv_property_bounds + property->first, property->n_bounds));
        return lsv_char_set_finish(&part, negated);
    }
    return LSV_ERROR_UNSUPPORTED;
}

/* ---- Shorthands ---- */

static lsv_status add_spaces(lsv_char_set *set) {
    static const uint32_t ascii[] = {'\t', '\r' + 1, ' ', ' ' + 1};
    static const uint32_t agreed[] = {0xA0,   0xA1,   0x1680, 0x1681, 0x2000, 0x200B, 0x2028,
                                      0x202A, 0x202F, 0x2030, 0x205F, 0x2060, 0x3000, 0x3001};
    static const uint32_t disputed[] = {0x1C, 0x20, 0x85, 0x86, 0xFEFF, 0xFF00};
    LSV_TRY(add_bounds(set, ascii, COUNT(ascii)));
    LSV_TRY(add_bounds(set, agreed, set->reading == LSV_READ_BYTES ? 0 : COUNT(agreed)));
    return add_bounds(set, disputed, set->reading == LSV_READ_WIDE ? COUNT(disputed) : 0);
}

static lsv_status add_line_ends(lsv_char_set *set) {
    static const uint32_t ends[] = {'\n', '\n' + 1, '\r', '\r' + 1, 0x2028, 0x202A};
    return add_bounds(set, ends,
                      set->reading == LSV_READ_WIDE    ? 6
                      : set->reading == LSV_READ_BYTES ? 4
                                                       : 2);
}

/* Python's \w takes the letters and numbers of its own Unicode, which may be a later one. Rust's,
 * which pydantic uses, takes marks too. */
static lsv_status add_words(lsv_char_set *set) {
    static const uint32_t ascii[] = {'0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1};
    LSV_TRY(add_bounds(set, ascii, COUNT(ascii)));
    if (set->reading != LSV_READ_WIDE)
        return LSV_OK;
    return add_categories(set, LSV_CATEGORY_L | LSV_CATEGORY_M | LSV_CATEGORY_N | LSV_CATEGORY_CN);
}

lsv_status lsv_char_set_add_shorthand(lsv_char_set *set, int letter) {
    const bool negated = letter < 'a';
    /* However engines read \w, they agree on [\w\W]. */
    set->shorthands |= UINT64_C(1) << letter % 64;
    if (set->shorthands >> (letter ^ 0x20) % 64 & 1)
        return lsv_char_set_add(set, 0, end_of(set));
    lsv_char_set part = {set->arena, set->ranges, set->ranges->n,
                         negated ? lsv_reading_negated(set->reading) : set->reading, 0};
    if (letter == '.')
        LSV_TRY(add_line_ends(&part));
    else if ((letter | 0x20) == 's')
        LSV_TRY(add_spaces(&part));
    else if ((letter | 0x20) == 'w')
        LSV_TRY(add_words(&part));
    else if (part.reading == LSV_READ_WIDE)
        LSV_TRY(add_categories(&part, LSV_CATEGORY_ND));
    else
        LSV_TRY(lsv_char_set_add(&part, '0', '9' + 1));
    return lsv_char_set_finish(&part, negated);
}

/* ---- Case ---- */

lsv_status lsv_char_set_ignore_case(lsv_char_set *set) {
    /* These fold to i, s and k in Unicode, but not in every engine. */
    static const uint32_t disputed[] = {0x130, 0x132, 0x17F, 0x180, 0x212A, 0x212B};
    const uint32_t n = set->ranges->n;
    bool has_letter = false;
    for (uint32_t i = set->first; i < n; i++) {
        const uint64_t range = set->ranges->items[i];
        for (uint32_t a = 'A'; a <= 'a'; a += 'a' - 'A') {
            const uint32_t first = lsv_range_first(range) > a ? lsv_range_first(range) : a;
            const uint32_t end = lsv_range_end(range) < a + 26 ? lsv_range_end(range) : a + 26;
            has_letter = has_letter || first < end;
            if (first < end)
                LSV_TRY(lsv_char_set_add(set, first ^ 0x20, end ^ 0x20));
        }
    }
    return add_bounds(set, disputed,
                      has_letter && set->reading == LSV_READ_WIDE ? COUNT(disputed) : 0);
}
