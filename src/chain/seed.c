/* A chain's seed, stream and position. */
#ifdef _WIN32
#define _CRT_RAND_S
#endif

#include "chain/chain.h"

#include <stdio.h>
#include <stdlib.h>

#if defined(_WIN32)

static bool system_seed(uint64_t *seed) {
    unsigned low = 0;
    unsigned high = 0;
    const bool got = rand_s(&low) == 0 && rand_s(&high) == 0;
    *seed = (uint64_t)high << 32 | low;
    return got;
}

#elif defined(__APPLE__) || defined(__ANDROID__) || defined(__FreeBSD__) || defined(__NetBSD__) || \
    defined(__OpenBSD__) || defined(__DragonFly__)

static bool system_seed(uint64_t *seed) {
    arc4random_buf(seed, sizeof *seed);
    return true;
}

#elif defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 25

static bool system_seed(uint64_t *seed) {
    FILE *device = fopen("/dev/urandom", "rbe");
    if (!device)
        return false;
    const bool got = fread(seed, sizeof *seed, 1, device) == 1;
    (void)fclose(device);
    return got;
}

#else

/* C libraries disagree on which header has this, and most hide it from strict C11. */
extern int getentropy(void *buffer, size_t length);

static bool system_seed(uint64_t *seed) {
    return getentropy(seed, sizeof *seed) == 0;
}

#endif

lsv_status lsv_chain_seed(lsv_chain *chain, uint64_t seed, uint64_t stream) {
    LSV_TRY(lsv_chain_set_stream(chain, stream));
    lsv_seeding *seeding = &chain->sequence.seeding;
    seeding->seed = seeding->own_seed = seed;
    seeding->has_own_seed = true;
    chain->replacement.has_seed = false;
    return LSV_OK;
}

lsv_status lsv_chain_set_stream(lsv_chain *chain, uint64_t stream) {
    if (!chain)
        return LSV_ERROR_NULL;
    chain->sequence.seeding.stream = stream;
    lsv_chain_clear_pending(chain);
    return LSV_OK;
}

lsv_status lsv_chain_request_seed(lsv_chain *chain, const uint64_t *seed) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_seeding *seeding = &chain->sequence.seeding;
    uint64_t chosen = seed ? *seed : seeding->own_seed;
    if (!seed && !seeding->has_own_seed && !system_seed(&chosen))
        return LSV_FAIL(&chain->work.error, LSV_ERROR_SYSTEM,
                        "the system gave no random seed: set one");
    if (chain->replacement.is_open) {
        chain->replacement.seed = chosen;
        chain->replacement.has_seed = true;
    } else {
        seeding->seed = chosen;
        lsv_chain_clear_pending(chain);
    }
    return LSV_OK;
}

lsv_status lsv_chain_set_position(lsv_chain *chain, uint64_t position) {
    if (!chain)
        return LSV_ERROR_NULL;
    chain->sequence.seeding.position_offset = position - lsv_history_end(&chain->sequence.history);
    lsv_chain_clear_pending(chain);
    return LSV_OK;
}

uint64_t lsv_chain_current_seed(const lsv_chain *chain) {
    return chain ? chain->sequence.seeding.seed : 0;
}

uint64_t lsv_chain_stream(const lsv_chain *chain) {
    return chain ? chain->sequence.seeding.stream : 0;
}

uint64_t lsv_chain_position(const lsv_chain *chain) {
    if (!chain)
        return 0;
    return lsv_history_end(&chain->sequence.history) + chain->sequence.seeding.position_offset;
}
