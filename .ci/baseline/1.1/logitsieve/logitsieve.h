/* logitsieve picks a language model's next token. Start with chain.h.
 * json.h and schema.h belong to the second library, logitsieve-json, and are not included here. */
#ifndef LOGITSIEVE_H
#define LOGITSIEVE_H

#include <logitsieve/base.h>
#include <logitsieve/chain.h>
#include <logitsieve/device.h>
#include <logitsieve/grammar.h>
#include <logitsieve/matcher.h>
#include <logitsieve/options.h>
#include <logitsieve/stages.h>
#include <logitsieve/step.h>
#include <logitsieve/text.h>
#include <logitsieve/vocab.h>

#endif
