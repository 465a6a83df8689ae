/* The name that a key was probably meant to be. */
#include "options/names.h"

#include <string.h>

enum {
    MOST_EDITS = 2,
    LONGEST_NAME = 40
};

/* A name in lower case and without separators, so that topK and top-k are top_k. */
typedef struct folded {
    char letters[LONGEST_NAME];
    int length;
} folded;

static bool fold(const char *name, folded *out) {
    out->length = 0;
    for (; *name; name++) {
        if (*name == '_' || *name == '-' || *name == ' ' || *name == '.')
            continue;
        if (out->length == LONGEST_NAME)
            return false;
        out->letters[out->length++] = lsv_lower(*name);
    }
    return true;
}

static int lesser(int a, int b) {
    return a < b ? a : b;
}

/* How many insertions, deletions, changes and swaps of neighbours turn one into the other, or any
 * greater number once that exceeds `limit`. */
static int count_edits(const folded *a, const folded *b, int limit) {
    int edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    if (a->length - b->length > limit || b->length - a->length > limit)
        return limit + 1;
    for (int j = 0; j <= b->length; j++)
        edits[0][j] = j;
    for (int i = 1; i <= a->length; i++) {
        int least = edits[i][0] = i;
        for (int j = 1; j <= b->length; j++) {
            const char x = a->letters[i - 1];
            const char y = b->letters[j - 1];
            int best = lesser(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = lesser(best, edits[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == b->letters[j - 2] && y == a->letters[i - 2])
                best = lesser(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
            least = lesser(least, best);
        }
        if (least > limit)
            return least;
    }
    return edits[a->length][b->length];
}

/* Short names are near too many ordinary words to allow for much. */
static int edits_allowed(const folded *name) {
    return name->length < 4 ? 0 : name->length < 8 ? 1 : MOST_EDITS;
}

typedef struct name_search {
    folded given;
    const char *nearest;
    int fewest; /* edits */
} name_search;

/* Takes the first of `names` that needs the fewest edits, if those are at most `most`. */
static void try_names(name_search *search, const char *const *names, int most) {
    for (; *names; names++) {
        folded known;
        if (!fold(*names, &known))
            continue;
        const int limit = lesser(edits_allowed(&known), most);
        const int edits = count_edits(&search->given, &known, limit);
        if (edits <= limit) {
            search->nearest = *names;
            search->fewest = edits;
            most = edits - 1;
        }
    }
}

/* The name, alias or known field that `name` is a near miss of, or null. */
static const char *suggest_name(const char *name, bool among_all) {
    name_search search = {.fewest = MOST_EDITS + 1};
    if (!fold(name, &search.given))
        return NULL;
    for (size_t i = 0; i < lsv_n_option_rows; i++)
        if (among_all || !lsv_option_rows[i].was_passed_over)
            try_names(&search, lsv_option_rows[i].names, search.fewest - 1);
    if (!search.nearest)
        return NULL;
    /* What is nearer to max_tokens must not be sent to min_tokens. */
    for (size_t i = 0; i < lsv_n_option_rows; i++)
        if (lsv_option_rows[i].was_passed_over)
            try_names(&search, lsv_option_rows[i].names, search.fewest - 1);
    try_names(&search, lsv_known_fields, search.fewest - 1);
    return search.nearest;
}

/* A key that is near a later option, as "step" is near "stop", was no error before that came. */
bool lsv_is_typo(const char *name) {
    const char *meant = suggest_name(name, false);
    const lsv_option_row *row = meant ? lsv_find_option(meant).row : NULL;
    return row && !row->was_passed_over;
}

lsv_status lsv_fail_unknown_name(const char *name, lsv_error *error) {
    const lsv_shown shown = lsv_show_text(name, strlen(name));
    const char *meant = lsv_is_known_field(name) ? NULL : suggest_name(name, true);
    if (meant)
        return LSV_FAIL(error, LSV_ERROR_NAME, "%s is not an option: did you mean %s?", shown.text,
                        meant);
    return LSV_FAIL(error, LSV_ERROR_NAME, "%s is not an option", shown.text);
}
