/* Every sampler that `samplers` orders, described once. The options, their page, the default
 * orders, the chain and the notes all come from here. Each field is a macro's argument, so a row
 * that lacks one does not compile.
 *
 * SAMPLER(id, (its names in `samplers`), letter, PLACES(...), traits, ON(...), ADD(...), options)
 *   PLACES   Its rank in the default order of neutral, llama.cpp, transformers and vllm, or 0 for
 *            none. A dialect keeps its engine's order, and other stages go where they are usual.
 *   traits   Some lsv_trait values, or 0.
 *   ON       When its options ask for it. REAL(id) and INT(id) are an option's value.
 *   ADD      The call that adds it. Those that fill a struct first are in configure.c.
 *
 * OPTION(id, (name, aliases), (type and ranges), defaults, note, help)
 *   The words for types, ranges and defaults are in table.c. When its stage does not run:
 *   SWITCH                  It turns the stage on, so it leaves a note unless it is off.
 *   SWITCH_STOPPED_BY(why)  The same, and another option can keep the stage off.
 *   PARAMETER               It leaves a note unless it has its default.
 *   PARAMETER_OFF_IF(test)  The same, but not for the values that turn the stage off.
 *   OWN(function)           That function in idle.c decides. */
#ifndef LSV_OPTIONS_SAMPLERS_H
#define LSV_OPTIONS_SAMPLERS_H

/* clang-format off */
#define LSV_SAMPLERS(SAMPLER, OPTION)                                                              \
    SAMPLER(TEMPERATURE, ("temperature", "temp"), 't', PLACES(110, 110, 30, 30), KEEPS_LIKELIEST,  \
        ON(REAL(TEMPERATURE) != 1 || REAL(DYNATEMP_RANGE) > 0),                                    \
        ADD(build->pipeline.dynamic_temperature                                                    \
            ? lsv_chain_add_dynamic_temperature(chain, REAL(TEMPERATURE), REAL(DYNATEMP_RANGE),    \
                                                REAL(DYNATEMP_EXPONENT))                           \
            : lsv_chain_add_temperature(chain, REAL(TEMPERATURE))),                                \
        OPTION(TEMPERATURE, ("temperature", "temp"),                                               \
            (NUMBER(0, FLT_MAX), LLAMA(0, FLT_MAX, CLAMPS), VLLM(0, 2, REFUSES),                   \
             VLLM_RAISES_TO(0.01)),                                                                \
            EACH(1, 0.8, 1, 1), OWN(why_temperature_is_idle),                                      \
            "Divides the logits. 1 is off, and 0 is greedy over what the earlier stages left.")    \
        OPTION(DYNATEMP_RANGE, ("dynatemp_range"), (ANY_NUMBER), ALL(0), OWN(why_not_dynamic),     \
            "Moves the temperature by up to this much either way, with the entropy. 0 or less "    \
            "is off.")                                                                             \
        OPTION(DYNATEMP_EXPONENT, ("dynatemp_exponent", "dynatemp_exp"), (NUMBER(0, FLT_MAX)),     \
            ALL(1), OWN(why_not_dynamic),                                                          \
            "The power to which dynamic temperature raises the relative entropy."))                \
                                                                                                   \
    /* KoboldCpp and text-generation-webui both run it right after the temperature. */             \
    SAMPLER(SMOOTHING, ("smoothing_factor", "smoothing", "quadratic_sampling", "quadratic"),       \
        NO_LETTER, PLACES(115, 115, 35, 35), 0, ON(REAL(SMOOTHING_FACTOR) > 0),                    \
        ADD(add_smoothing(build)),                                                                 \
        OPTION(SMOOTHING_FACTOR, ("smoothing_factor", "quadratic_sampling"),                       \
            (NUMBER(0, FLT_MAX), OR_EMPTY), ALL(0), SWITCH,                                        \
            "A logit that is d below the greatest goes to this times d squared below it. 0 is "    \
            "off.")                                                                                \
        OPTION(SMOOTHING_CURVE, ("smoothing_curve"), (NUMBER(1, FLT_MAX), NEW_NAME), ALL(1),       \
            PARAMETER, "Above 1, smoothing mixes in the cube of d. At 3 it is all cube."))         \
                                                                                                   \
    SAMPLER(TOP_K, ("top_k", "topk"), 'k', PLACES(40, 40, 60, 60), KEEPS_LIKELIEST,                \
        ON(INT(TOP_K) > 0),                                                                        \
        ADD(INT(TOP_K_KEEPS_TIES) ? lsv_chain_add_top_k_with_ties(chain, INT(TOP_K))               \
                                  : lsv_chain_add_top_k(chain, INT(TOP_K))),                       \
        OPTION(TOP_K, ("top_k"),                                                                   \
            (INTEGER(INT32_MIN, INT32_MAX), TRANSFORMERS(0, INT32_MAX, REFUSES),                   \
             VLLM(-1, INT32_MAX, REFUSES)),                                                        \
            EACH(0, 40, 50, 0), SWITCH, "Keeps the k likeliest tokens. 0 or less is off.")         \
        OPTION(TOP_K_KEEPS_TIES, ("top_k_keeps_ties"), (FLAG), EACH(0, 0, 1, 1), PARAMETER,        \
            "Also keeps every token that ties with the kth."))                                     \
                                                                                                   \
    SAMPLER(TOP_P, ("top_p", "topp", "nucleus"), 'p', PLACES(60, 60, 70, 70),                      \
        KEEPS_LIKELIEST | USES_MIN_KEEP,                                                           \
        ON(REAL(TOP_P) < 1), ADD(lsv_chain_add_top_p(chain, REAL(TOP_P), INT(MIN_KEEP))),          \
        OPTION(TOP_P, ("top_p"), (FRACTION, VLLM(0, 1, REFUSES_LOW)), EACH(1, 0.95, 1, 1), SWITCH, \
            "Keeps the fewest likeliest tokens whose mass is at least this. 1 is off."))           \
                                                                                                   \
    SAMPLER(MIN_P, ("min_p", "minp"), 'm', PLACES(70, 70, 80, 50), KEEPS_LIKELIEST | USES_MIN_KEEP,\
        ON(REAL(MIN_P) > 0), ADD(lsv_chain_add_min_p(chain, REAL(MIN_P), INT(MIN_KEEP))),          \
        OPTION(MIN_P, ("min_p"), (FRACTION), EACH(0, 0.05, 0, 0), SWITCH,                          \
            "Keeps tokens at least this many times as likely as the likeliest. 0 is off."))        \
                                                                                                   \
    /* KoboldCpp, with temperature last, runs it after top-k. text-generation-webui, with          \
     * temperature first, runs it after eta. */                                                    \
    SAMPLER(TOP_A, ("top_a"), NO_LETTER, PLACES(45, 45, 115, 115),                                 \
        KEEPS_LIKELIEST | USES_MIN_KEEP,                                                           \
        ON(REAL(TOP_A) > 0), ADD(lsv_chain_add_top_a(chain, REAL(TOP_A), INT(MIN_KEEP))),          \
        OPTION(TOP_A, ("top_a"), (FRACTION, OR_EMPTY), ALL(0), SWITCH,                             \
            "Keeps tokens whose probability is at least this times the square of the greatest. "   \
            "0 is off."))                                                                          \
                                                                                                   \
    /* KoboldCpp runs it after top-a, and text-generation-webui before. */                         \
    SAMPLER(TAIL_FREE, ("tfs_z", "tfs"), 'f', PLACES(47, 47, 112, 112),                            \
        KEEPS_LIKELIEST | USES_MIN_KEEP,                                                           \
        ON(REAL(TFS_Z) < 1), ADD(lsv_chain_add_tail_free(chain, REAL(TFS_Z), INT(MIN_KEEP))),      \
        OPTION(TFS_Z, ("tfs_z", "tfs"), (NUMBER(0, FLT_MAX), OR_EMPTY), ALL(1), SWITCH,            \
            "Tail-free sampling: cuts where the sorted probabilities have done this share of "     \
            "their bending. 1 or more is off."))                                                   \
                                                                                                   \
    SAMPLER(TOP_H, ("top_h"), NO_LETTER, PLACES(35, 35, 45, 45), KEEPS_LIKELIEST,                  \
        ON(REAL(TOP_H) > 0), ADD(lsv_chain_add_top_h(chain, REAL(TOP_H))),                         \
        OPTION(TOP_H, ("top_h"), (NUMBER(0, 1), OR_EMPTY), ALL(0), SWITCH,                         \
            "Of the 100 likeliest tokens, keeps those that make up this share of their entropy. "  \
            "0 is off."))                                                                          \
                                                                                                   \
    SAMPLER(TYPICAL_P, ("typ_p", "typp", "typ", "typical_p", "typical"), 'y',                      \
        PLACES(50, 50, 90, 90), USES_MIN_KEEP,                                                     \
        ON(REAL(TYPICAL_P) < 1),                                                                   \
        ADD(INT(TYPICAL_P_KEEPS_TIES)                                                              \
            ? lsv_chain_add_typical_p_with_ties(chain, REAL(TYPICAL_P), INT(MIN_KEEP))             \
            : lsv_chain_add_typical_p(chain, REAL(TYPICAL_P), INT(MIN_KEEP))),                     \
        OPTION(TYPICAL_P, ("typical_p", "typical", "typ_p"), (FRACTION), ALL(1), SWITCH,           \
            "Keeps this mass of the tokens whose surprise is nearest the entropy. 1 is off.")      \
        OPTION(TYPICAL_P_KEEPS_TIES, ("typical_p_keeps_ties"), (FLAG), EACH(0, 0, 1, 0), PARAMETER,\
            "A mass equal to typical_p is enough, and tokens that tie with the last one stay."))   \
                                                                                                   \
    SAMPLER(TOP_N_SIGMA, ("top_n_sigma", "topnsigma"), 's', PLACES(30, 30, 40, 40),                \
        KEEPS_LIKELIEST,                                                                           \
        ON(REAL(TOP_N_SIGMA) > 0), ADD(lsv_chain_add_top_n_sigma(chain, REAL(TOP_N_SIGMA))),       \
        OPTION(TOP_N_SIGMA, ("top_n_sigma", "top_nsigma", "nsigma"), (ANY_NUMBER), ALL(-1), SWITCH,\
            "Keeps logits within this many standard deviations of the greatest. 0 or less is "     \
            "off."))                                                                               \
                                                                                                   \
    SAMPLER(EPSILON_CUTOFF, ("epsilon_cutoff"), NO_LETTER, PLACES(80, 80, 100, 100),               \
        KEEPS_LIKELIEST,                                                                           \
        ON(REAL(EPSILON_CUTOFF) > 0 && REAL(EPSILON_CUTOFF) < 1),                                  \
        ADD(lsv_chain_add_epsilon_cutoff(chain, REAL(EPSILON_CUTOFF))),                            \
        OPTION(EPSILON_CUTOFF, ("epsilon_cutoff"), (CUTOFF), ALL(0), SWITCH,                       \
            "Keeps tokens at least this likely, and the likeliest. 0 and 1 are off."))             \
                                                                                                   \
    SAMPLER(ETA_CUTOFF, ("eta_cutoff"), NO_LETTER, PLACES(90, 90, 110, 110), KEEPS_LIKELIEST,      \
        ON(REAL(ETA_CUTOFF) > 0 && REAL(ETA_CUTOFF) < 1),                                          \
        ADD(lsv_chain_add_eta_cutoff(chain, REAL(ETA_CUTOFF))),                                    \
        OPTION(ETA_CUTOFF, ("eta_cutoff"), (CUTOFF), ALL(0), SWITCH,                               \
            "Like epsilon_cutoff, with a threshold that falls as the entropy rises. 0 and 1 are "  \
            "off."))                                                                               \
                                                                                                   \
    SAMPLER(XTC, ("xtc"), 'x', PLACES(100, 100, 120, 120), USES_MIN_KEEP,                          \
        ON(REAL(XTC_PROBABILITY) > 0 && REAL(XTC_THRESHOLD) <= 0.5f), ADD(add_xtc(build)),         \
        OPTION(XTC_PROBABILITY, ("xtc_probability"), (FRACTION), ALL(0),                           \
            SWITCH_STOPPED_BY("xtc_threshold is above 0.5"),                                       \
            "How often XTC removes all tokens that reach its threshold but the least likely. 0 is "\
            "off.")                                                                                \
        OPTION(XTC_THRESHOLD, ("xtc_threshold"), (FRACTION), ALL(0.1),                             \
            PARAMETER_OFF_IF(REAL(XTC_THRESHOLD) > 0.5f),                                          \
            "The probability that a token must reach for XTC. Above 0.5 is off.")                  \
        OPTION(XTC_PROTECTED_TOKENS, ("xtc_protected_tokens", "xtc_special_tokens"),               \
            (LIST(TOKENS)), EMPTY, PARAMETER,                                                      \
            "XTC does nothing at a step where it would remove one of these."))                     \
                                                                                                   \
    /* As in llama.cpp, to list it is to turn it on, so it is in no default order. */              \
    SAMPLER(INFILL, ("infill"), 'i', PLACES(0, 0, 0, 0), 0,                                        \
        ON(INT(INFILL) || is_listed(options, SAMPLER_INFILL)), ADD(add_infill(build)),             \
        OPTION(INFILL, ("infill"), (FLAG, OR_EMPTY), ALL(0), SWITCH,                               \
            "Runs llama.cpp's infill stage last, unless samplers lists it, which also turns it "   \
            "on. It needs a vocabulary."))                                                         \
                                                                                                   \
    SAMPLER(PENALTIES, ("penalties"), 'e', PLACES(10, 10, 10, 10), READS_HISTORY,                  \
        ON(any_penalty_is_on(options)), ADD(add_penalties(build)),                                 \
        OPTION(REPEAT_PENALTY, ("repeat_penalty", "repetition_penalty", "rep_pen"), (POSITIVE),    \
            ALL(1), OWN(why_not_penalised),                                                        \
            "Divides the positive logit of a token in the window, and multiplies a negative one. " \
            "1 is off.")                                                                           \
        OPTION(REPEAT_LAST_N, ("repeat_last_n", "rep_window", "rep_pen_range",                     \
                               "repetition_context_size", "repetition_penalty_range"),             \
            (WINDOW), EACH(64, 64, -1, -1), OWN(why_not_penalised),                                \
            "The window of the three penalties, in tokens. 0 is off, and -1 is all history.")      \
        OPTION(REPEAT_COUNTS_PROMPT, ("repeat_counts_prompt"), (FLAG), ALL(1),                     \
            OWN(why_not_penalised), "The repetition penalty's window includes the prompt.")        \
        OPTION(REPEAT_PER_OCCURRENCE, ("repeat_per_occurrence"), (FLAG), ALL(0),                   \
            OWN(why_not_penalised),                                                                \
            "The repetition penalty instead subtracts ln(repeat_penalty) for each occurrence.")    \
        OPTION(FREQUENCY_PENALTY, ("frequency_penalty", "freq_pen"),                               \
            (ANY_NUMBER, VLLM(-2, 2, REFUSES)), ALL(0), OWN(why_not_penalised),                    \
            "Subtracted from a token's logit for each time that it is in the window. 0 is off.")   \
        OPTION(FREQUENCY_LAST_N, ("frequency_last_n", "frequency_context_size"), (WINDOW),         \
            EACH(64, 64, -1, -1), OWN(why_not_penalised),                                          \
            "The frequency penalty's own window. Until it is set, it follows repeat_last_n.")      \
        OPTION(FREQUENCY_COUNTS_PROMPT, ("frequency_counts_prompt"), (FLAG), EACH(1, 1, 1, 0),     \
            OWN(why_not_penalised), "The frequency penalty's window includes the prompt.")         \
        OPTION(PRESENCE_PENALTY, ("presence_penalty", "presence_pen"),                             \
            (ANY_NUMBER, VLLM(-2, 2, REFUSES)), ALL(0), OWN(why_not_penalised),                    \
            "Subtracted once from the logit of a token in the window. 0 is off.")                  \
        OPTION(PRESENCE_LAST_N, ("presence_last_n", "presence_context_size"), (WINDOW),            \
            EACH(64, 64, -1, -1), OWN(why_not_penalised),                                          \
            "The presence penalty's own window. Until it is set, it follows repeat_last_n.")       \
        OPTION(PRESENCE_COUNTS_PROMPT, ("presence_counts_prompt"), (FLAG), EACH(1, 1, 1, 0),       \
            OWN(why_not_penalised), "The presence penalty's window includes the prompt.")          \
        OPTION(PENALIZE_NEWLINE, ("penalize_newline", "penalize_nl"), (FLAG, OR_EMPTY), ALL(1),    \
            PARAMETER, "False spares the newline token from the three penalties."))                \
                                                                                                   \
    SAMPLER(DRY, ("dry"), 'd', PLACES(20, 20, 20, 20), READS_HISTORY,                              \
        ON(REAL(DRY_MULTIPLIER) != 0 && REAL(DRY_BASE) != 0 && INT(DRY_PENALTY_LAST_N) != 0),      \
        ADD(add_dry(build)),                                                                       \
        OPTION(DRY_MULTIPLIER, ("dry_multiplier"), (ANY_NUMBER), ALL(0),                           \
            SWITCH_STOPPED_BY(REAL(DRY_BASE) == 0 ? "dry_base is 0" : "dry_penalty_last_n is 0"),  \
            "What a token loses for extending a repeat of dry_allowed_length tokens. 0 is off.")   \
        OPTION(DRY_BASE, ("dry_base"), (ZERO_OR_FROM(1), LLAMA(1, FLT_MAX, IGNORES)), ALL(1.75),   \
            PARAMETER_OFF_IF(REAL(DRY_BASE) == 0),                                                 \
            "The loss grows by this factor with each further token of the repeat. 0 is off, "      \
            "except under llama.cpp.")                                                             \
        OPTION(DRY_ALLOWED_LENGTH, ("dry_allowed_length"), (COUNT), ALL(2), PARAMETER,             \
            "The shortest repeat that it costs to extend.")                                        \
        OPTION(DRY_PENALTY_LAST_N, ("dry_penalty_last_n"), (WINDOW), EACH(64, 64, -1, -1),         \
            PARAMETER_OFF_IF(INT(DRY_PENALTY_LAST_N) == 0),                                        \
            "DRY's window, in tokens. 0 is off, and -1 is all history.")                           \
        OPTION(DRY_COUNTS_PROMPT, ("dry_counts_prompt"), (FLAG), ALL(1), PARAMETER,                \
            "DRY's window includes the prompt.")                                                   \
        OPTION(DRY_SEQUENCE_BREAKERS, ("dry_sequence_breakers"), (LIST(SEQUENCES)),                \
            ITEMS(TEXT("\n"), TEXT(":"), TEXT("\""), TEXT("*")), PARAMETER,                        \
            "A repeat never extends back over one of these. An empty list means none. Strings, "   \
            "the default ones too, need a vocabulary."))                                           \
                                                                                                   \
    /* Its option sets it, and `samplers` has no name for it. */                                   \
    SAMPLER(MIROSTAT, (NULL), NO_LETTER, PLACES(0, 0, 0, 0), SELECTS,                              \
        ON(INT(MIROSTAT) != 0),                                                                    \
        ADD(INT(MIROSTAT) == 1                                                                     \
            ? lsv_chain_add_mirostat_v1(chain, REAL(MIROSTAT_TAU), REAL(MIROSTAT_ETA))             \
            : lsv_chain_add_mirostat_v2(chain, REAL(MIROSTAT_TAU), REAL(MIROSTAT_ETA))),           \
        OPTION(MIROSTAT, ("mirostat", "mirostat_mode"), (INTEGER(0, 2), LLAMA(0, 2, CLAMPS)),      \
            ALL(0), SWITCH,                                                                        \
            "The Mirostat version, or 0 for none. It replaces samplers with a plain temperature.") \
        OPTION(MIROSTAT_TAU, ("mirostat_tau", "mirostat_ent"), (NUMBER(0, FLT_MAX)), ALL(5),       \
            PARAMETER, "The surprise that Mirostat aims for, in bits.")                            \
        OPTION(MIROSTAT_ETA, ("mirostat_eta", "mirostat_lr"), (NUMBER(0, FLT_MAX)), ALL(0.1),      \
            PARAMETER, "Mirostat's learning rate."))                                               \
                                                                                                   \
    /* llama.cpp runs it only when a request lists it. */                                          \
    SAMPLER(ADAPTIVE_P, ("adaptive_p", "adaptivep"), 'a', PLACES(0, 0, 130, 130), SELECTS,         \
        ON(has_adaptive_target(options)),                                                          \
        ADD(lsv_chain_add_adaptive_p(chain, REAL(ADAPTIVE_TARGET), REAL(ADAPTIVE_DECAY))),         \
        OPTION(ADAPTIVE_TARGET, ("adaptive_target"),                                               \
            (NUMBER(-FLT_MAX, 1), LLAMA(-FLT_MAX, 1, CLAMPS)), ALL(-1), SWITCH,                    \
            "The probability that adaptive-p favours. It needs adaptive_p in the order. Below 0 "  \
            "is off, and so is 0 unless samplers is set.")                                         \
        OPTION(ADAPTIVE_DECAY, ("adaptive_decay"), (NUMBER(0, 0.99)), ALL(0.9), PARAMETER,         \
            "How much of its average adaptive-p keeps at each step."))
/* clang-format on */

#endif
