/* Several completions of one prompt, each on its own thread and its own stream. */
#include "toy_model.h"

#include <pthread.h>

enum {
    N_COMPLETIONS = 8
};

typedef struct completion {
    const lsv_chain *prompted; /* shared, and only read */
    uint64_t stream;
    lsv_chain *chain;
    pthread_t thread;
} completion;

static void *complete(void *argument) {
    completion *job = argument;
    check(NULL, lsv_chain_clone(job->prompted, &job->chain));
    check(job->chain, lsv_chain_set_stream(job->chain, job->stream));
    generate(job->chain);
    return NULL;
}

int main(void) {
    lsv_chain *prompted = new_chain();
    completion jobs[N_COMPLETIONS];
    for (uint64_t i = 0; i < N_COMPLETIONS; i++) {
        jobs[i] = (completion){.prompted = prompted, .stream = i};
        if (pthread_create(&jobs[i].thread, NULL, complete, &jobs[i]) != 0)
            exit(EXIT_FAILURE);
    }
    for (int i = 0; i < N_COMPLETIONS; i++) {
        pthread_join(jobs[i].thread, NULL);
        compare_with_plain_loop(jobs[i].chain);
        lsv_chain_free(jobs[i].chain);
    }
    lsv_chain_free(prompted);
    return 0;
}
