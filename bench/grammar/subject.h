/* The C half of the grammar benchmark. run.py prepares its input and reads its output. */
#ifndef BENCH_GRAMMAR_SUBJECT_H
#define BENCH_GRAMMAR_SUBJECT_H

#include "common/fatal.h"
#include "common/files.h"
#include "common/timing.h"

enum {
    N_TEXTS = 10,
    MOST_MASKS = 101
};

typedef struct subject {
    const char *name;
    char *source;
    size_t length;
    token_list texts[N_TEXTS];
} subject;

/* Prints one measurement. */
void emit(const char *name, const char *what, double value);

struct llama_model;
struct llama_model *peer_open(const char *path);
void peer_time_masks(const struct llama_model *model, const subject *grammar);
void peer_close(struct llama_model *model);

#endif
