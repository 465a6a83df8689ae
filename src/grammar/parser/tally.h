/* What a list has had so far, as words that a record can hold. A tally also says which members may
 * come next, and these are exactly those after which the list can still be finished. */
#ifndef LSV_GRAMMAR_PARSER_TALLY_H
#define LSV_GRAMMAR_PARSER_TALLY_H

#include "grammar/parser/program.h"

/* Gives each member its place in the list's tallies, and the list their size. */
void lsv_tally_lay_out(lsv_program *program, lsv_list_form *list);

void lsv_tally_start(const lsv_program *program, const lsv_list_form *list, uint32_t *tally);

/* Counts a member, which is open. */
void lsv_tally_take(const lsv_program *program, const lsv_list_form *list,
                    const lsv_list_member *taken, uint32_t *tally);

/* Whether any of a range of bits is open. The bit after the last member's is the list's end. */
bool lsv_tally_is_open(const uint32_t *tally, uint32_t first_bit, uint32_t end_bit);

#endif
