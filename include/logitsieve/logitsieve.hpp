/* Owning handles for C++11. They throw nothing, and every call is still the C function:
 *
 *     lsv::chain chain;
 *     if (lsv_chain_new(n_vocab, chain.out()) == LSV_OK)
 *         lsv_chain_add_top_k(chain.get(), 40);
 *
 * Declare a vocabulary before the chains, grammars and matchers that it must outlive. */
#ifndef LOGITSIEVE_HPP
#define LOGITSIEVE_HPP

#include <logitsieve/logitsieve.h>

namespace lsv {

/* Moves, but does not copy: a copy can fail, so ask for one with the type's _clone function. */
template <typename T, void (*Free)(T *)> class handle {
  public:
    handle() noexcept = default;
    explicit handle(T *adopted) noexcept : owned(adopted) {
    }
    handle(handle &&other) noexcept : owned(other.release()) {
    }
    handle &operator=(handle &&other) noexcept {
        reset(other.release());
        return *this;
    }
    handle(const handle &) = delete;
    handle &operator=(const handle &) = delete;
    ~handle() {
        reset();
    }

    T *get() const noexcept {
        return owned;
    }
    explicit operator bool() const noexcept {
        return owned != nullptr;
    }

    /* For the `out` argument of a _new or _clone function. It first frees what the handle held. */
    T **out() noexcept {
        reset();
        return &owned;
    }

    /* Hands the object over to the caller, who must free it. */
    T *release() noexcept {
        T *const released = owned;
        owned = nullptr;
        return released;
    }

    void reset(T *adopted = nullptr) noexcept {
        Free(owned);
        owned = adopted;
    }

  private:
    T *owned = nullptr;
};

using chain = handle<lsv_chain, lsv_chain_free>;
using grammar = handle<lsv_grammar, lsv_grammar_free>;
using matcher = handle<lsv_matcher, lsv_matcher_free>;
using options = handle<lsv_options, lsv_options_free>;
using vocab = handle<lsv_vocab, lsv_vocab_free>;
using workspace = handle<lsv_workspace, lsv_workspace_free>;

} // namespace lsv

#endif
