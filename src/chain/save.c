/* Writing saved state. */
#include "chain/chain.h"
#include "chain/format.h"
#include "vocab/vocab.h"

/* Writes a length over the placeholder at `at`, if the buffer goes that far. */
static void fill_in(lsv_writer writer, size_t at, uint64_t length) {
    writer.size = at;
    lsv_write_u64(&writer, length);
}

/* Returns where the record's body starts, for end_record. */
static size_t begin_record(lsv_writer *writer, lsv_record_tag tag) {
    lsv_write_u32(writer, tag);
    lsv_write_u64(writer, 0);
    return writer->size;
}

static void end_record(const lsv_writer *writer, size_t body) {
    fill_in(*writer, body - sizeof(uint64_t), writer->size - body);
}

static void write_vocab(lsv_writer *writer, const lsv_chain *chain) {
    const size_t body = begin_record(writer, LSV_RECORD_VOCAB);
    lsv_write_u32(writer, (uint32_t)chain->work.n_vocab);
    lsv_write_u32(writer, chain->vocab != NULL);
    lsv_write_u64(writer, chain->vocab ? lsv_vocab_fingerprint(chain->vocab) : 0);
    end_record(writer, body);
}

static void write_seeding(lsv_writer *writer, const lsv_seeding *seeding) {
    const size_t body = begin_record(writer, LSV_RECORD_SEEDING);
    lsv_write_u64(writer, seeding->seed);
    lsv_write_u64(writer, seeding->stream);
    lsv_write_u64(writer, seeding->position_offset);
    lsv_write_u32(writer, seeding->has_own_seed);
    lsv_write_u64(writer, seeding->own_seed);
    end_record(writer, body);
}

static void write_history(lsv_writer *writer, const lsv_history *history) {
    const size_t body = begin_record(writer, LSV_RECORD_HISTORY);
    lsv_write_u64(writer, history->dropped);
    lsv_write_u64(writer, history->prompt_end);
    lsv_write_u32(writer, (uint32_t)history->length);
    lsv_write_words(writer, history->tokens, history->length);
    end_record(writer, body);
}

static void write_stage(lsv_writer *writer, const lsv_stage *stage) {
    const size_t body = begin_record(writer, LSV_RECORD_STAGE);
    const lsv_stage_kind *kind = stage->kind;
    lsv_write_text(writer, (lsv_text){kind->name, strlen(kind->name)});
    for (int i = 0; i < LSV_STAGE_PARAMS && kind->reals[i].name; i++)
        lsv_write_words(writer, &stage->reals[i], 1);
    for (int i = 0; i < LSV_STAGE_PARAMS && kind->ints[i].name; i++)
        lsv_write_words(writer, &stage->ints[i], 1);
    if (kind->list_name) {
        const lsv_list *list = &stage->list;
        lsv_write_u32(writer, (uint32_t)list->count);
        for (size_t i = 0; kind->has_lengths && i < list->count; i++)
            lsv_write_u32(writer, (uint32_t)lsv_list_length(list, i));
        lsv_write_words(writer, list->values, kind->has_values ? list->count : 0);
        lsv_write_u32(writer, (uint32_t)stage->n_tokens);
        lsv_write_words(writer, list->tokens, stage->n_tokens);
    }
    end_record(writer, body);
}

/* A stage with no name, and the index of the one that it repeats. */
static void write_repeat(lsv_writer *writer, const lsv_stage *stage) {
    const size_t body = begin_record(writer, LSV_RECORD_STAGE);
    lsv_write_u32(writer, 0);
    lsv_write_u32(writer, stage->repeats - 1);
    end_record(writer, body);
}

static bool has_repeats(const lsv_stage_list *stages) {
    for (size_t i = 0; i < stages->count; i++)
        if (stages->items[i].repeats > 0)
            return true;
    return false;
}

static void write_state(lsv_writer *writer, const lsv_stage_state *state) {
    uint64_t bits[2];
    memcpy(bits, state->values, sizeof bits);
    lsv_write_u64(writer, bits[0]);
    lsv_write_u64(writer, bits[1]);
}

static void write_selector(lsv_writer *writer, const lsv_sequence *sequence) {
    const size_t body = begin_record(writer, LSV_RECORD_SELECTOR);
    lsv_write_u32(writer, sequence->pending.is_set);
    lsv_write_u32(writer, (uint32_t)sequence->pending.token);
    write_state(writer, &sequence->pending.state);
    lsv_write_u32(writer, (uint32_t)sequence->selector_log.count);
    for (size_t i = 0; i < sequence->selector_log.count; i++) {
        lsv_write_u64(writer, sequence->selector_log.items[i].place);
        write_state(writer, &sequence->selector_log.items[i].state);
    }
    end_record(writer, body);
}

/* All but the checksum. */
static void write_chain(lsv_writer *writer, lsv_chain *chain) {
    const lsv_sequence *sequence = &chain->sequence;
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    const bool has_output = lsv_output_needs_saving(&sequence->output, &context);
    lsv_write_bytes(writer, LSV_FORMAT_MAGIC, LSV_FORMAT_MAGIC_SIZE);
    /* The other records are as in version 1, which older releases can then still load. */
    const bool is_newer =
        has_output || sequence->constraints.count > 0 || has_repeats(&sequence->stages);
    lsv_write_u32(writer, is_newer ? LSV_FORMAT_VERSION : 1);
    const size_t total_at = writer->size;
    lsv_write_u64(writer, 0);

    write_vocab(writer, chain);
    write_seeding(writer, &sequence->seeding);
    write_history(writer, &sequence->history);
    for (size_t i = 0; i < sequence->stages.count; i++)
        (sequence->stages.items[i].repeats > 0 ? write_repeat
                                               : write_stage)(writer, &sequence->stages.items[i]);
    if (lsv_stage_list_stateful(&sequence->stages))
        write_selector(writer, sequence);
    if (sequence->constraints.count > 0) {
        const size_t body = begin_record(writer, LSV_RECORD_CONSTRAINTS);
        lsv_constraints_save(&context, writer);
        end_record(writer, body);
    }
    if (has_output) {
        const size_t body = begin_record(writer, LSV_RECORD_OUTPUT);
        lsv_output_save(&sequence->output, writer);
        end_record(writer, body);
    }
    fill_in(*writer, total_at, writer->size + LSV_FORMAT_CHECKSUM_SIZE);
}

lsv_status lsv_chain_save(lsv_chain *chain, void *buffer, size_t capacity, size_t *size) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!size)
        return LSV_FAIL_NULL(&chain->work.error, "size");
    lsv_writer measurer = {0};
    write_chain(&measurer, chain);
    *size = measurer.size + LSV_FORMAT_CHECKSUM_SIZE;
    if (!buffer)
        return LSV_OK;
    if (*size > capacity)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_BUFFER,
                        "the saved state takes %zu bytes, but the buffer has %zu", *size, capacity);
    lsv_writer writer = {buffer, capacity, 0};
    write_chain(&writer, chain);
    lsv_write_u64(&writer, lsv_hash_bytes(LSV_HASH_START, buffer, writer.size));
    return LSV_OK;
}
