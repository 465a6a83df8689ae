/* A record's sums, held against its own list, which is the sieve's candidates. */
#ifndef LSV_SIEVE_CONTRADICTIONS_H
#define LSV_SIEVE_CONTRADICTIONS_H

#include "sieve/sieve.h"

/* For the list as the model gave it, and for the list after the mask and the edits. */
lsv_status lsv_check_raw_sums(const lsv_sieve *sieve);
lsv_status lsv_check_edited_sums(const lsv_sieve *sieve);

#endif
