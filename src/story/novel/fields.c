/* The ready states that ask the reader for text. As in the engines, [edit] makes a field and [commit] puts what it
 * holds in its variable. The reader is asked at the next [s] or [commit]. A field is { name =, initial =, prompt =,
 * most =, answer = }. */
#include "../scenario/playing.h"
#include "states.h"

static bool is_open(sfsm_value field) { return sfsm_get(field, "answer").type == SFSM_NIL; }

sfsm_value sfi_open_field(const sfsm_machine *machine) {
    sfsm_value fields = sfi_story_get(machine, PAGE_FIELDS), field;
    for (size_t i = 1; (field = sfi_item_at(fields, i)).type != SFSM_NIL && !is_open(field);) i++;
    return field;
}

/* Takes out the field with this name, or with none the open ones, and appends `added` unless that is nil. */
static bool change_fields(const sfsm_call *call, sfsm_value name, sfsm_value added) {
    Writer writer = {sfi_allocator_of(call->machine), SFSM_OK};
    sfsm_value old = sfi_page_get(call, PAGE_FIELDS), field;
    sfsm_record *fields = sfi_write_record(&writer, NULL, NULL);
    for (size_t i = 1; (field = sfi_item_at(old, i)).type != SFSM_NIL; i++)
        if (name.type == SFSM_NIL ? !is_open(field) : !sfi_equal(sfsm_get(field, "name"), name))
            sfi_write(&writer, fields, NULL, field);
    if (added.type != SFSM_NIL) sfi_write(&writer, fields, NULL, added);
    bool ok = sfi_novel_check(call, writer.status) &&
              sfi_page_set(call, PAGE_FIELDS, fields->list.count ? sfsm_record_value(fields) : sfsm_nil());
    sfsm_release(sfsm_record_value(fields));
    return ok;
}

void sfi_drop_open_fields(const sfsm_call *call) {
    if (sfi_open_field(call->machine).type != SFSM_NIL) change_fields(call, sfsm_nil(), sfsm_nil());
}

bool sfi_add_input_field(const sfsm_call *call, sfsm_value name) {
    char digits[2][NUMBER_TEXT_SIZE];
    sfsm_value initial = sfi_tag_text(call, "initial", digits[0]), most = sfi_tag_text(call, "maxchars", digits[1]);
    sfsm_value present = sfi_page_get(call, name.as.text);
    double limit;
    if (!name.length) {
        sfi_novel_fail(call, SFSM_FAILED, "a field needs the 'name' of a variable");
        return false;
    }
    const sfsm_field field[] = {
        {"name", name},
        {"initial", !initial.length && present.type == SFSM_TEXT ? present : initial},
        {"prompt", sfsm_get(*call->data, "prompt")},
        {"most", sfi_parse_number(most.as.text, most.length, &limit) && limit >= 1 ? sfsm_number(limit) : sfsm_nil()},
        {0}};
    return change_fields(call, name, sfsm_fields(field));
}

bool sfi_asks_first(const sfsm_call *call) {
    if (sfi_open_field(call->machine).type == SFSM_NIL) return false;
    Writer writer = {sfi_allocator_of(call->machine), SFSM_OK};
    sfsm_record *again = sfi_write_record(&writer, NULL, NULL);
    sfi_write_items(&writer, again, *call->data);
    sfi_write(&writer, again, "asked", sfsm_boolean(true));
    sfsm_item states[] = {
        CHECKPOINT_ITEM, {.name = "novel.input"}, {.state = call->state, .data = sfsm_record_value(again)}};
    sfsm_novel_skip(call->machine, false);
    if (sfi_novel_check(call, writer.status)) sfi_start_wait(call, "input", states, COUNT_OF(states));
    sfsm_release(sfsm_record_value(again));
    return true;
}

void sfi_run_edit(const sfsm_call *call) { sfi_add_input_field(call, sfi_text_field(*call->data, "name")); }

/* KAG's [input] is a field and its [commit] in one. */
void sfi_run_input(const sfsm_call *call) {
    if (sfi_add_input_field(call, sfi_text_field(*call->data, "name")))
        sfi_novel_check(call,
                        sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .name = "novel.commit"}));
}

void sfi_run_commit(const sfsm_call *call) {
    sfsm_value fields = sfi_page_get(call, PAGE_FIELDS), field, position;
    if (sfi_asks_first(call) || !sfi_novel_check(call, sfi_keep(sfi_allocator_of(call->machine), &fields))) return;
    const Scenario *scenario = sfi_nearest_scenario(call->machine, &position);
    for (size_t i = 1; scenario && (field = sfi_item_at(fields, i)).type != SFSM_NIL; i++)
        sfi_run_for_reader(call, scenario, position,
                           &(ReaderCode){PASSED_NAME_TO_SET, sfi_text_field(field, "name").as.text,
                                         .preexp = sfsm_get(field, "answer")});
    sfi_page_set(call, PAGE_FIELDS, sfsm_nil());
    sfsm_release(fields);
}

/* The event is the text; with none, the field keeps its initial text. */
void sfi_answer_field(const sfsm_call *call) {
    sfsm_value open = sfi_open_field(call->machine), most = sfsm_get(open, "most");
    sfsm_value text = call->event->type == SFSM_TEXT ? *call->event : sfi_text_field(open, "initial");
    size_t end = most.type == SFSM_NUMBER ? 0 : text.length;
    for (size_t count = 0; end < text.length && (double)count < most.as.number; count++)
        end = sfi_character_end(text.as.text, text.length, end);
    Writer writer = {sfi_allocator_of(call->machine), SFSM_OK};
    sfsm_record *field = sfi_write_record(&writer, NULL, NULL);
    sfi_write(&writer, field, "name", sfsm_get(open, "name"));
    sfi_write_bytes(&writer, field, "answer", text.as.text, end);
    sfsm_value answered = sfsm_record_value(field);
    if (open.type != SFSM_NIL && sfi_novel_check(call, writer.status) &&
        change_fields(call, sfsm_get(answered, "name"), answered))
        sfi_novel_check(call,
                        sfi_leave_footprint(call->machine, FOOTPRINT_CHOICE, sfsm_nil(), sfsm_get(answered, "answer")));
    sfsm_release(answered);
}
