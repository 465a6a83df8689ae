/* Formats in which text is free, until a trigger or the end of the tag around it. */
#include "structure.h"

#include <stdlib.h>
#include <string.h>

/* What free text cannot hold. */
typedef struct text_stops {
    json_object *list; /* of strings: the triggers, and then the others */
    size_t n, n_triggers;
} text_stops;

static lsv_field_text stop_at(const text_stops *stops, size_t i) {
    return lsv_text_of_json(json_object_array_get_idx(stops->list, i));
}

static bool starts_with(lsv_field_text text, lsv_field_text start) {
    return start.length <= text.length && memcmp(text.bytes, start.bytes, start.length) == 0;
}

static void add_stop(text_stops *stops, const lsv_field *one) {
    const lsv_field_text text = lsv_field_string(one);
    if (text.length == 0)
        return;
    for (size_t i = 0; i < stops->n_triggers; i++) {
        const lsv_field_text trigger = stop_at(stops, i);
        if (trigger.length > text.length && starts_with(trigger, text))
            lsv_field_refuse(one, LSV_ERROR_SYNTAX, "a trigger starts with it, so cannot fire");
    }
    if (!stops->list)
        stops->list = json_object_new_array();
    if (!stops->list || json_object_array_add(stops->list, one->value) != 0) {
        lsv_rules_fail(one->rules, LSV_ERROR_MEMORY, "out of memory");
        return;
    }
    json_object_get(one->value);
    stops->n++;
}

static void add_trigger(text_stops *stops, const lsv_field *trigger) {
    const lsv_field_text text = lsv_field_string(trigger);
    if (text.length == 0)
        lsv_field_refuse(trigger, LSV_ERROR_SYNTAX, "a trigger must not be empty");
    if (stops->n_triggers == LSV_MAX_TRIGGERS)
        lsv_field_refuse(trigger, LSV_ERROR_LIMIT, "there are more than 256 triggers");
    for (size_t i = 0; i < stops->n_triggers; i++) {
        const lsv_field_text other = stop_at(stops, i);
        if (other.length < text.length && starts_with(text, other))
            lsv_field_refuse(trigger, LSV_ERROR_SYNTAX,
                             "it starts with another trigger, so cannot fire");
    }
    add_stop(stops, trigger);
    stops->n_triggers = stops->n;
}

static void add_stops(text_stops *stops, const lsv_field *list) {
    for (size_t i = 0; i < lsv_field_count(list, 0); i++) {
        const lsv_field one = lsv_field_item(list, i);
        add_stop(stops, &one);
    }
}

/* An end that is a token stops the text too if we know its text, since it is then preserved. */
static void add_ends(text_stops *stops, const lsv_field *end) {
    if (!end)
        return;
    const lsv_field token = lsv_field_at(end, "token");
    if (lsv_field_is(end, json_type_array))
        add_stops(stops, end);
    else if (lsv_field_is(end, json_type_string))
        add_stop(stops, end);
    else if (lsv_field_is(&token, json_type_string))
        add_stop(stops, &token);
}

static void add_excludes(text_stops *stops, const lsv_field *format) {
    const lsv_field excludes = lsv_field_at(format, "excludes");
    add_stops(stops, &excludes);
}

static void put_stops(lsv_rules *rules, const char *test, const text_stops *stops) {
    lsv_rules_write(rules, "%s(", test);
    for (size_t i = 0; i < stops->n && lsv_rules_status(rules) == LSV_OK; i++) {
        lsv_draft_text(&rules->own, i == 0 ? "" : ", ");
        lsv_rules_literal(rules, stop_at(stops, i).bytes, stop_at(stops, i).length);
    }
    lsv_rules_write(rules, ")");
}

static lsv_rule_name add_free_text(lsv_rules *rules, const text_stops *stops, uint32_t most) {
    const lsv_rule_name name = lsv_begin_rule(rules);
    lsv_rules_write(rules, "@text(");
    if (stops->n > 0)
        put_stops(rules, "!contains", stops);
    if (most != UINT32_MAX)
        lsv_rules_write(rules, "%slength(0, %lu)", stops->n > 0 ? " & " : "", (unsigned long)most);
    lsv_rules_write(rules, ")");
    return name;
}

lsv_rule_name lsv_add_any_text(const lsv_structure *s, const lsv_field *format) {
    const lsv_field max_chars = lsv_field_at(format, "max_chars");
    const lsv_field max_tokens = lsv_field_at(format, "max_tokens");
    if (max_tokens.value)
        lsv_field_drop(&max_tokens, "text is not counted in tokens: use max_chars or any_tokens");
    text_stops stops = {0};
    add_excludes(&stops, format);
    add_ends(&stops, s->end);
    const lsv_rule_name name = add_free_text(
        s->rules, &stops, max_chars.value ? lsv_field_number(&max_chars) : UINT32_MAX);
    json_object_put(stops.list);
    return name;
}

/* ---- Triggers ---- */

/* False only if no two stops can overlap, as none has the first byte of any after its own first.
 * Then text without stops, and a trigger after it, is text whose first stop is that trigger. */
static bool may_overlap(const text_stops *stops) {
    bool is_first[256] = {false};
    for (size_t i = 0; i < stops->n; i++)
        is_first[(unsigned char)stop_at(stops, i).bytes[0]] = true;
    for (size_t i = 0; i < stops->n; i++) {
        const lsv_field_text one = stop_at(stops, i);
        for (size_t at = 1; at < one.length; at++)
            if (is_first[(unsigned char)one.bytes[at]])
                return true;
    }
    return false;
}

static void put_ending(lsv_rules *rules, const char *sign, lsv_field_text ending) {
    lsv_rules_write(rules, " & %sends(", sign);
    lsv_rules_literal(rules, ending.bytes, ending.length);
    lsv_rules_write(rules, ")");
}

/* The text whose first stop is this trigger, with the trigger. Of two that end together, the
 * longer counts. */
static void put_lead(lsv_rules *rules, const text_stops *stops, size_t index) {
    const lsv_field_text trigger = stop_at(stops, index);
    put_stops(rules, "@text(until", stops);
    put_ending(rules, "", trigger);
    for (size_t i = 0; i < stops->n && lsv_rules_status(rules) == LSV_OK; i++) {
        const lsv_field_text other = stop_at(stops, i);
        if (other.length > trigger.length &&
            memcmp(other.bytes + other.length - trigger.length, trigger.bytes, trigger.length) == 0)
            put_ending(rules, "!", other);
    }
    lsv_rules_write(rules, ")");
}

lsv_rule_name lsv_add_mixture(lsv_rules *rules, lsv_rule_name text, lsv_rule_name part,
                              bool loops) {
    const lsv_rule_name name = lsv_begin_rule(rules);
    lsv_rules_write(rules, loops ? "%s (%s %s)*" : "%s %s?", text.text, part.text, text.text);
    return name;
}

/* The same, for a part that includes the text before it. */
static lsv_rule_name add_led_mixture(lsv_rules *rules, lsv_rule_name text, lsv_rule_name part,
                                     bool loops) {
    const lsv_rule_name name = lsv_begin_rule(rules);
    lsv_rules_write(rules, loops ? "%s* %s" : "%s | %s", part.text, text.text);
    return name;
}

lsv_rule_name lsv_add_first_tag(const lsv_field *format, lsv_rule_name tag, lsv_rule_name mixture) {
    if (!lsv_field_flag(format, "at_least_one", false))
        return mixture;
    if (lsv_field_flag(format, "stop_after_first", false))
        return tag;
    const lsv_rule_name name = lsv_begin_rule(format->rules);
    lsv_rules_write(format->rules, "%s %s", tag.text, mixture.text);
    return name;
}

static bool is_triggered_by(const lsv_field *tag, lsv_field_text trigger) {
    const lsv_field begin = lsv_field_at(tag, "begin");
    return starts_with(lsv_field_string(&begin), trigger);
}

static void check_triggered(const lsv_field *tags, size_t n, const text_stops *stops) {
    for (size_t i = 0; i < n && lsv_rules_status(tags->rules) == LSV_OK; i++) {
        const lsv_field tag = lsv_field_item(tags, i);
        const lsv_field begin = lsv_field_at(&tag, "begin");
        size_t trigger = 0;
        while (trigger < stops->n_triggers && !is_triggered_by(&tag, stop_at(stops, trigger)))
            trigger++;
        if (trigger == stops->n_triggers)
            lsv_field_refuse(&begin, LSV_ERROR_SYNTAX, "it starts with none of the triggers");
    }
}

static lsv_rule_name add_led_tags(const lsv_structure *s, const lsv_field *tags,
                                  const lsv_rule_name *contents, size_t n,
                                  const text_stops *stops) {
    const lsv_rule_name name = lsv_begin_rule(s->rules);
    const char *joint = "";
    for (size_t t = 0; t < stops->n_triggers && lsv_rules_status(s->rules) == LSV_OK; t++) {
        size_t n_found = 0;
        for (size_t i = 0; i < n; i++) {
            const lsv_field tag = lsv_field_item(tags, i);
            if (!is_triggered_by(&tag, stop_at(stops, t)))
                continue;
            lsv_rules_write(s->rules, "%s", joint);
            if (n_found++ == 0) {
                put_lead(s->rules, stops, t);
                lsv_rules_write(s->rules, " (");
            }
            lsv_put_tag(s, &tag, contents[i], stop_at(stops, t).length);
            joint = " | ";
        }
        lsv_rules_write(s->rules, "%s", n_found > 0 ? ")" : "");
    }
    return name;
}

lsv_rule_name lsv_add_triggered_tags(const lsv_structure *s, const lsv_field *format) {
    const lsv_field triggers = lsv_field_at(format, "triggers");
    const lsv_field tags = lsv_field_at(format, s->is_old_form ? "structures" : "tags");
    const bool loops = !lsv_field_flag(format, "stop_after_first", false);
    text_stops stops = {0};
    for (size_t i = 0; i < lsv_field_count(&triggers, 1); i++) {
        const lsv_field trigger = lsv_field_item(&triggers, i);
        add_trigger(&stops, &trigger);
    }
    for (size_t i = 0; i < stops.n_triggers; i++)
        s->tags.visit(s->tags.user, stop_at(&stops, i).bytes, stop_at(&stops, i).length);
    add_excludes(&stops, format);
    add_ends(&stops, s->end);
    size_t n;
    lsv_rule_name *contents = lsv_add_tag_contents(s, &tags, &n);
    check_triggered(&tags, n, &stops);
    const lsv_rule_name tag = lsv_add_any_tag(s, &tags, contents, n);
    const lsv_rule_name text = add_free_text(s->rules, &stops, UINT32_MAX);
    const lsv_rule_name mixture =
        may_overlap(&stops)
            ? add_led_mixture(s->rules, text, add_led_tags(s, &tags, contents, n, &stops), loops)
            : lsv_add_mixture(s->rules, text, tag, loops);
    free(contents);
    json_object_put(stops.list);
    return lsv_add_first_tag(format, tag, mixture);
}

lsv_rule_name *lsv_add_dispatched(const lsv_structure *s, const lsv_field *pairs, size_t *n) {
    lsv_rule_name *contents = lsv_new_rule_names(pairs, n);
    for (size_t i = 0; i < *n; i++) {
        const lsv_field pair = lsv_field_item(pairs, i);
        if (lsv_field_count(&pair, 0) != 2) {
            lsv_field_refuse(&pair, LSV_ERROR_SYNTAX, "it must be a trigger and a format");
            *n = 0;
            break;
        }
        const lsv_field content = lsv_field_item(&pair, 1);
        contents[i] = lsv_add_format(s, &content);
    }
    return contents;
}

/* As in XGrammar, its text may hold the end of a tag around it, unless `excludes` has that. */
lsv_rule_name lsv_add_dispatch(const lsv_structure *s, const lsv_field *format) {
    const lsv_field pairs = lsv_field_at(format, "rules");
    size_t n;
    lsv_rule_name *contents = lsv_add_dispatched(s, &pairs, &n);
    text_stops stops = {0};
    for (size_t i = 0; i < n; i++) {
        const lsv_field pair = lsv_field_item(&pairs, i);
        const lsv_field trigger = lsv_field_item(&pair, 0);
        add_trigger(&stops, &trigger);
    }
    add_excludes(&stops, format);
    const bool is_led = may_overlap(&stops);
    const lsv_rule_name part = lsv_begin_rule(s->rules);
    for (size_t i = 0; i < n && i < stops.n_triggers; i++) {
        const lsv_field_text trigger = stop_at(&stops, i);
        s->tags.visit(s->tags.user, trigger.bytes, trigger.length);
        if (is_led)
            put_lead(s->rules, &stops, i);
        else
            lsv_rules_literal(s->rules, trigger.bytes, trigger.length);
        lsv_rules_write(s->rules, " %s%s", contents[i].text, i + 1 < n ? " | " : "");
    }
    const lsv_rule_name text = add_free_text(s->rules, &stops, UINT32_MAX);
    free(contents);
    json_object_put(stops.list);
    return (is_led ? add_led_mixture : lsv_add_mixture)(s->rules, text, part,
                                                        lsv_field_flag(format, "loop", true));
}
