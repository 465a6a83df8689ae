/* Sorts from C++. Each does the job of lsv_top_n: from a row, to sorted tokens and their logits. */
#ifndef BENCH_SORTS_H
#define BENCH_SORTS_H

#include <logitsieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sort_job {
    int32_t n_vocab;
    int32_t n_top;
    lsv_token *tokens; /* n_top of each */
    float *logits;
    void *scratch; /* 8 bytes a token */
} sort_job;

/* std::partial_sort, or std::sort if n_top is n_vocab. */
void sort_with_std(void *job, void *row);

#ifdef HAVE_HIGHWAY
void sort_with_vqsort(void *job, void *row);
#endif

#ifdef __cplusplus
}
#endif

#endif
