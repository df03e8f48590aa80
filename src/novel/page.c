/* The page as a host sees it, and the reader's clicks and choices. */
#include "../machine/machine.h"
#include "novel.h"

sfsm_status sfi_require_novel(sfsm_machine *machine) {
    if (sfsm_closed(machine)) return sfi_refuse_call(machine, SFSM_CLOSED, "the machine is closed");
    if (sfi_page_get(machine, PAGE_TRAIL).type == SFSM_NUMBER && sfsm_state_id(sfsm_chart_of(machine), "novel.page"))
        return SFSM_OK;
    return sfi_refuse_call(machine, SFSM_INVALID, "this chart does not have the novel's states");
}

const char *sfi_choice_line(const sfsm_machine *machine, size_t number, size_t line, size_t *length) {
    sfsm_value choices = sfi_page_get(machine, PAGE_CHOICES);
    if (choices.type != SFSM_TEXT || !number || number > choices.length) return NULL;
    const char *text = choices.as.text;
    for (size_t breaks = (number - 1) * CHOICE_LINES + line + 1; breaks; breaks--, text++)
        if ((text = strchr(text, '\n')) == NULL) return NULL;
    *length = strcspn(text, "\n");
    return text;
}

const char *sfsm_novel_choice(const sfsm_machine *machine, size_t number, size_t *length) {
    return sfi_choice_line(machine, number, CHOICE_TEXT, length);
}

static const char *unless_empty(sfsm_value text) { return text.length ? text.as.text : NULL; }

sfsm_status sfsm_novel_page(sfsm_machine *machine, sfsm_page *page) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    sfsm_value text = sfi_page_get(machine, PAGE_TEXT);
    double shown = sfi_page_get(machine, PAGE_SHOWN).as.number;
    *page = (sfsm_page){.speaker = unless_empty(sfi_page_get(machine, PAGE_SPEAKER)),
                        .face = unless_empty(sfi_page_get(machine, PAGE_FACE)),
                        .text = text.as.text,
                        .length = text.length,
                        .shown = shown >= 0 && shown < text.length ? (size_t)shown : text.length,
                        .waiting = unless_empty(sfi_page_get(machine, PAGE_WAITING)),
                        .skipping = sfi_is_skipping(machine),
                        .can_go_back = sfi_can_go_back(machine)};
    if (!page->waiting || strcmp(page->waiting, "choice") != 0) return SFSM_OK;
    size_t breaks = 0;
    for (const char *c = sfi_page_get(machine, PAGE_CHOICES).as.text; *c; c++) breaks += *c == '\n';
    page->choice_count = breaks / CHOICE_LINES;
    return SFSM_OK;
}

static sfsm_status send_input(sfsm_machine *machine, const char *event, sfsm_value value) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    return sfsm_request(machine, &(sfsm_request_desc){.verb = SFSM_SEND, .name = event, .value = value});
}

sfsm_status sfsm_novel_click(sfsm_machine *machine) { return send_input(machine, "click", sfsm_nil()); }

sfsm_status sfsm_novel_choose(sfsm_machine *machine, size_t number) {
    return send_input(machine, "choose", sfsm_number((double)number));
}
