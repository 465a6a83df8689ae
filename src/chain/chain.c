/* Making a chain, and what can simply be set or asked. */
#include "chain/chain.h"

#include "base/memory.h"
#include "vocab/vocab.h"

lsv_status lsv_chain_new_with(int32_t n_vocab, const lsv_allocator *allocator, lsv_chain **out) {
    if (!out)
        return LSV_ERROR_NULL;
    *out = NULL;
    lsv_workspace *work;
    LSV_TRY(lsv_workspace_create(n_vocab, allocator, sizeof(lsv_chain), &work));
    *out = (lsv_chain *)work;
    return LSV_OK;
}

lsv_status lsv_chain_new(int32_t n_vocab, lsv_chain **out) {
    return lsv_chain_new_with(n_vocab, NULL, out);
}

void lsv_sequence_free(lsv_sequence *sequence, const lsv_allocator *allocator) {
    lsv_stage_list_free(&sequence->stages, allocator);
    lsv_constraints_free(&sequence->constraints, allocator);
    lsv_release(allocator, sequence->history.tokens);
    lsv_release(allocator, sequence->selector_log.items);
}

void lsv_chain_free(lsv_chain *chain) {
    if (!chain)
        return;
    lsv_chain_cancel_stages(chain);
    lsv_sequence_free(&chain->sequence, &chain->work.allocator);
    lsv_release(&chain->work.allocator, chain->notes.items);
    lsv_workspace_free(&chain->work);
}

const char *lsv_chain_error(const lsv_chain *chain) {
    return lsv_workspace_error(chain ? &chain->work : NULL);
}

int32_t lsv_chain_n_vocab(const lsv_chain *chain) {
    return chain ? chain->work.n_vocab : 0;
}

lsv_status lsv_chain_set_kernels(lsv_chain *chain, const char *name) {
    return lsv_workspace_set_kernels(chain ? &chain->work : NULL, name);
}

const char *lsv_chain_kernels(const lsv_chain *chain) {
    return lsv_workspace_kernels(chain ? &chain->work : NULL);
}

lsv_status lsv_chain_set_vocab(lsv_chain *chain, const lsv_vocab *vocab) {
    if (!chain)
        return LSV_ERROR_NULL;
    lsv_error *error = &chain->work.error;
    if (!vocab)
        return LSV_FAIL_NULL(error, "vocab");
    if (lsv_vocab_size(vocab) != chain->work.n_vocab)
        return LSV_FAIL(error, LSV_ERROR_VOCAB,
                        "the vocabulary has %d tokens, but the chain was made for %d",
                        lsv_vocab_size(vocab), chain->work.n_vocab);
    if (vocab != chain->vocab && (lsv_constraints_bind_vocab(&chain->sequence.constraints) ||
                                  lsv_constraints_bind_vocab(&chain->replacement.constraints)))
        return LSV_FAIL(error, LSV_ERROR_ORDER,
                        "the vocabulary cannot change under a grammar, a budget or banned phrases");
    LSV_TRY(lsv_chain_share_vocab_ends(chain, vocab));
    chain->vocab = vocab;
    chain->suppresses = lsv_vocab_usable_mask(vocab) != NULL;
    lsv_output_forget_drain(&chain->sequence.output);
    return LSV_OK;
}

const lsv_vocab *lsv_chain_vocab(const lsv_chain *chain) {
    return chain ? chain->vocab : NULL;
}

size_t lsv_chain_n_stages(const lsv_chain *chain) {
    return chain ? chain->sequence.stages.count : 0;
}

const char *lsv_chain_stage_name(const lsv_chain *chain, size_t index) {
    if (!chain || index >= chain->sequence.stages.count)
        return NULL;
    return chain->sequence.stages.items[index].kind->name;
}

lsv_error *lsv_chain_error_slot(lsv_chain *chain) {
    return &chain->work.error;
}

const lsv_allocator *lsv_chain_allocator(const lsv_chain *chain) {
    return &chain->work.allocator;
}
