/* Two of llama.cpp's constructors changed their arguments after b9222. No macro marks the change,
 * so these pick the call by the function's type. */
#ifndef LSV_TOOLS_COMMON_LLAMA_VERSIONS_H
#define LSV_TOOLS_COMMON_LLAMA_VERSIONS_H

#include <llama.h>

typedef struct llama_sampler *(*old_penalties)(int32_t, float, float, float);
typedef struct llama_sampler *(*new_penalties)(int32_t, int32_t, float, float, float);
typedef struct llama_sampler *(*old_dry)(const struct llama_vocab *, int32_t, float, float, int32_t,
                                         int32_t, const char **, size_t);
typedef struct llama_sampler *(*new_dry)(const struct llama_vocab *, float, float, int32_t, int32_t,
                                         const char **, size_t);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot have them there. */
#define IF_OF_TYPE(type, function) _Generic(&(function), type : (function), default : (type)NULL)

static inline struct llama_sampler *init_llama_penalties(int32_t n_vocab, int32_t window,
                                                         float repeat, float frequency,
                                                         float presence) {
    const old_penalties older = IF_OF_TYPE(old_penalties, llama_sampler_init_penalties);
    const new_penalties newer = IF_OF_TYPE(new_penalties, llama_sampler_init_penalties);
    return older ? older(window, repeat, frequency, presence)
                 : newer(n_vocab, window, repeat, frequency, presence);
}

/* The window is not negative. */
static inline struct llama_sampler *init_llama_dry(const struct llama_vocab *vocab,
                                                   float multiplier, float base,
                                                   int32_t allowed_length, int32_t window,
                                                   const char **breakers, size_t n_breakers) {
    const old_dry older = IF_OF_TYPE(old_dry, llama_sampler_init_dry);
    const new_dry newer = IF_OF_TYPE(new_dry, llama_sampler_init_dry);
    return older ? older(vocab, window, multiplier, base, allowed_length, window, breakers,
                         n_breakers)
                 : newer(vocab, multiplier, base, allowed_length, window, breakers, n_breakers);
}

#endif
