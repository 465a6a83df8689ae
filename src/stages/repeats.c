#include "stages/repeats.h"

/* Lists, in order, the earlier places where a long enough match could end. A match of two tokens
 * or more ends with the window's last two, which one vector pass finds and few places do. */
static int32_t list_ends(const lsv_kernels *kernels, lsv_window window, int32_t known,
                         int32_t *ends) {
    const lsv_token *h = window.tokens;
    const int32_t last = window.n - 1;
    int32_t count = 0;
    if (known == 2) {
        count = kernels->find_pairs(h, last, h[last - 1], h[last], ends);
        for (int32_t i = 0; i < count; i++)
            ends[i]++;
    } else {
        for (int32_t end = 0; end < last; end++) {
            ends[count] = end;
            count += known == 0 || h[end] == h[last];
        }
    }
    return count;
}

/* The Z-algorithm, backwards. Tokens after `start`, up to `box_end`, are known to equal the end of
 * the window. A place among them mirrors a later one, which matches the `known` tokens as well, and
 * so has been measured. Comparing resumes where that knowledge stops, so `start` only
 * moves back. */
static void measure_matches(lsv_window window, int32_t known, int32_t at_most, const int32_t *ends,
                            int32_t count, int32_t *matched) {
    const lsv_token *h = window.tokens;
    const int32_t last = window.n - 1;
    int32_t start = last;
    int32_t box_end = last;
    for (int32_t i = count - 1; i >= 0; i--) {
        const int32_t end = ends[i];
        int32_t length = known;
        if (end - start > known)
            length = lsv_smaller(matched[last - (box_end - end)], end - start);
        while (length <= end && length < at_most && h[end - length] == h[last - length])
            length++;
        matched[end] = length;
        if (end - length < start) {
            start = end - length;
            box_end = end;
        }
    }
}

lsv_repeats lsv_find_repeats(lsv_workspace *work, lsv_window window, int32_t at_least,
                             int32_t at_most) {
    int32_t *lengths = (int32_t *)work->weights;
    lsv_repeats repeats = {work->repeats, 0, lengths, 0, NULL};
    if (window.n <= at_least)
        return repeats;

    int32_t *ends = work->repeats;
    int32_t *matched = repeats.spare = work->repeats + window.n + LSV_BLOCK;
    const int32_t known = lsv_smaller(at_least, 2);
    const int32_t count = list_ends(work->kernels, window, known, ends);
    measure_matches(window, known, at_most, ends, count, matched);

    /* Only the entries that will be read are cleared. The tokens overwrite the ends behind them. */
    for (int32_t i = 0; i < count; i++)
        lengths[window.tokens[ends[i] + 1]] = -1;
    for (int32_t i = count - 1, listed = count; i >= 0; i--) {
        const int32_t length = matched[ends[i]];
        const lsv_token next = window.tokens[ends[i] + 1];
        if (length < at_least || length <= lengths[next])
            continue;
        if (lengths[next] < 0) {
            ends[--listed] = next;
            repeats.tokens = ends + listed;
            repeats.count++;
        }
        lengths[next] = length;
        repeats.longest = length > repeats.longest ? length : repeats.longest;
    }
    return repeats;
}
