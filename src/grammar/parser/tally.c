#include "grammar/parser/tally.h"

#include <string.h>

/* The words of a tally. After the open bits comes a field for each member's count. */
enum {
    STILL_OWED, /* members, to make the list's minimum */
    STILL_ALLOWED,
    GROUP,
    OPEN_BITS
};

static size_t n_open_words(const lsv_list_form *list) {
    return list->n_members / 32 + 1;
}

/* Counting further would tell apart tallies that allow the same. */
static uint32_t highest_count(const lsv_list_member *member) {
    return member->max == LSV_UNBOUNDED ? member->min : member->max;
}

void lsv_tally_lay_out(lsv_program *program, lsv_list_form *list) {
    uint32_t n_words = OPEN_BITS + 2 * (uint32_t)n_open_words(list);
    for (uint32_t i = 0; i < list->n_members; i++) {
        lsv_list_member *member = &program->members[list->first_member + i];
        const bool is_bit = highest_count(member) <= 1;
        member->count_word = is_bit ? OPEN_BITS + (uint32_t)n_open_words(list) + i / 32 : n_words++;
        member->count_shift = is_bit ? i % 32 : 0;
        member->count_mask = is_bit ? 1 : UINT32_MAX;
    }
    list->n_words = n_words + n_words % 2;
    if (list->n_words > program->most_tally_words)
        program->most_tally_words = list->n_words;
}

static uint32_t count_of(const uint32_t *tally, const lsv_list_member *member) {
    return tally[member->count_word] >> member->count_shift & member->count_mask;
}

static void open_bit(uint32_t *tally, uint32_t bit) {
    tally[OPEN_BITS + bit / 32] |= UINT32_C(1) << bit % 32;
}

/* A member is open if it has a count to spare, if no group that it would skip holds a member that
 * is owed or that the list's minimum needs, and if it leaves room for those that are owed. */
static void open_members(const lsv_list_member *members, const lsv_list_form *list,
                         uint32_t *tally) {
    uint64_t owed = 0;
    uint64_t supply = 0;
    uint32_t last_group = UINT32_MAX;
    uint32_t first = list->n_members;
    for (; first > 0 && members[first - 1].group >= tally[GROUP]; first--) {
        const lsv_list_member *member = &members[first - 1];
        const uint32_t count = count_of(tally, member);
        if (count < member->min || supply < tally[STILL_OWED])
            last_group = member->group;
        owed += count < member->min ? member->min - count : 0;
        supply += member->max == LSV_UNBOUNDED ? LSV_UNBOUNDED : member->max - count;
    }

    memset(tally + OPEN_BITS, 0, n_open_words(list) * sizeof *tally);
    const bool has_spare = owed < tally[STILL_ALLOWED] || tally[STILL_ALLOWED] == LSV_UNBOUNDED;
    for (uint32_t i = first; i < list->n_members && members[i].group <= last_group; i++) {
        const uint32_t count = count_of(tally, &members[i]);
        if (count < members[i].min || (has_spare && count < members[i].max))
            open_bit(tally, members[i].bit);
    }
    if (owed == 0 && tally[STILL_OWED] == 0)
        open_bit(tally, list->n_members);
}

void lsv_tally_start(const lsv_program *program, const lsv_list_form *list, uint32_t *tally) {
    memset(tally, 0, list->n_words * sizeof *tally);
    tally[STILL_OWED] = list->min;
    tally[STILL_ALLOWED] = list->max;
    open_members(list->n_members > 0 ? program->members + list->first_member : NULL, list, tally);
}

void lsv_tally_take(const lsv_program *program, const lsv_list_form *list,
                    const lsv_list_member *taken, uint32_t *tally) {
    const lsv_list_member *members = program->members + list->first_member;
    if (count_of(tally, taken) < highest_count(taken))
        tally[taken->count_word] += UINT32_C(1) << taken->count_shift;
    tally[STILL_OWED] -= tally[STILL_OWED] > 0;
    tally[STILL_ALLOWED] -= tally[STILL_ALLOWED] != LSV_UNBOUNDED;
    /* Groups that are over are forgotten, so that all ways to here have one tally, and one mask. */
    for (const lsv_list_member *past = taken; past > members && past[-1].group >= tally[GROUP];
         past--)
        if (past[-1].group < taken->group)
            tally[past[-1].count_word] &= ~(past[-1].count_mask << past[-1].count_shift);
    tally[GROUP] = taken->group;
    open_members(members, list, tally);
}

bool lsv_tally_is_open(const uint32_t *tally, uint32_t first_bit, uint32_t end_bit) {
    for (uint32_t bit = first_bit; bit < end_bit; bit += 32 - bit % 32) {
        const uint32_t bits = tally[OPEN_BITS + bit / 32] >> bit % 32;
        if (end_bit - bit < 32 ? bits & ((UINT32_C(1) << (end_bit - bit)) - 1) : bits)
            return true;
    }
    return false;
}
