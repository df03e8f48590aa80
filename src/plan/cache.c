#include "cache.h"

#include "chain.h"

/* Parallel regions can reach more configurations than any memory holds, so the cache stops growing at a size in
 * proportion to its chart. A chart with very many regions gains nothing from it. */
enum { FREE_BYTES = 4 << 20, BYTES_PER_DECLARATION = 2048, MOST_WORDS = 256, MOST_LISTED_EVENTS = 128 };

typedef enum KeyKind { KEY_CONFIGURATION, KEY_EVENT, KEY_FIRING, KEY_GO, KEY_LEAVING } KeyKind;

typedef struct Key {
    const uint32_t *words; /* those of a configuration in the cache, unless that is what is sought */
    KeyKind kind;
    uint32_t id, hash;
} Key;

typedef struct CacheEntry {
    Key key;
    const void *value;
} CacheEntry;

/* A full table is left in the arena beside its larger copy, since another thread may be reading it. */
typedef struct CacheTable {
    size_t mask;
    AtomicPointer entries[];
} CacheTable;

static uint64_t mix(uint64_t hash, uint32_t word) { return (hash + word) * 0x9E3779B97F4A7C15U + (hash >> 29); }

static Key key_of_plan(const Configuration *configuration, KeyKind kind, uint32_t id) {
    return (Key){configuration->words, kind, id, (uint32_t)(mix(mix(kind, configuration->number), id) >> 32)};
}

static bool is_same(const sfsm_chart *chart, const Key *a, const Key *b) {
    if (a->hash != b->hash || a->kind != b->kind || a->id != b->id) return false;
    for (uint32_t i = 0; a->words != b->words && i < chart->config_words; i++)
        if (a->words[i] != b->words[i]) return false;
    return true;
}

static ALWAYS_INLINE const void *find(const sfsm_chart *chart, const Key *key) {
    const CacheTable *table = sfi_load_pointer(&chart->plans.table);
    for (size_t at = key->hash; table; at++) {
        const CacheEntry *entry = sfi_load_pointer(&table->entries[at & table->mask]);
        if (!entry) break;
        if (is_same(chart, &entry->key, key)) return entry->value;
    }
    return NULL;
}

/* ---- Adding, which one thread does at a time. Nobody waits for a turn ---- */

static void end_adding(sfsm_chart *chart) { atomic_count_add(&chart->plans.writers, -1); }

static bool begin_adding(sfsm_chart *chart) {
    uint64_t limit = FREE_BYTES + (uint64_t)BYTES_PER_DECLARATION * (chart->state_count + chart->trigger_count);
    if (atomic_count_add(&chart->plans.writers, 1) == 1 && chart->plans.bytes < limit) {
        chart->plans.arena.allocator = chart->arena.allocator;
        return true;
    }
    end_adding(chart);
    return false;
}

static void *allocate(sfsm_chart *chart, size_t size) {
    chart->plans.bytes += size;
    void *block = sfi_arena_alloc(&chart->plans.arena, size);
    if (!block) chart->plans.bytes -= size;
    return block;
}

static void place(CacheTable *table, CacheEntry *entry) {
    size_t at = entry->key.hash;
    while (sfi_load_pointer(&table->entries[at & table->mask])) at++;
    sfi_publish(&table->entries[at & table->mask], entry);
}

static bool insert(sfsm_chart *chart, Key key, const void *value) {
    CacheTable *table = sfi_load_pointer(&chart->plans.table);
    if (!table || chart->plans.entries > table->mask / 2) {
        size_t size = table ? 2 * (table->mask + 1) : 16;
        CacheTable *larger = allocate(chart, sizeof *larger + size * sizeof *larger->entries);
        if (!larger) return false;
        larger->mask = size - 1;
        for (size_t at = 0; table && at <= table->mask; at++)
            if (sfi_load_pointer(&table->entries[at])) place(larger, sfi_load_pointer(&table->entries[at]));
        sfi_publish(&chart->plans.table, table = larger);
    }
    CacheEntry *entry = allocate(chart, sizeof *entry);
    if (!entry) return false;
    *entry = (CacheEntry){key, value};
    place(table, entry);
    chart->plans.entries++;
    return true;
}

/* ---- Configurations and frames ---- */

static ALWAYS_INLINE Key key_of_words(const sfsm_chart *chart, const uint32_t *words) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < chart->config_words; i++) hash = mix(hash, words[i]);
    return (Key){words, KEY_CONFIGURATION, 0, (uint32_t)(hash >> 32)};
}

static const Configuration *add_configuration(sfsm_chart *chart, const uint32_t *words) {
    Key key = key_of_words(chart, words);
    const Configuration *found = find(chart, &key);
    if (found) return found;
    uint32_t events = chart->event_names.list.count + 1;
    if (events > MOST_LISTED_EVENTS) events = MOST_LISTED_EVENTS;
    size_t size = chart->config_words * sizeof *words;
    Configuration *added = allocate(chart, sizeof *added + events * sizeof *added->events + size);
    if (!added) return NULL;
    added->words = key.words = memcpy(added->events + events, words, size);
    added->number = chart->plans.configurations + 1;
    added->listed_events = events;
    added->innermost = sfi_first_innermost(chart, words, TOP_SLOT);
    for (uint32_t slot = 0; slot < chart->slot_count; slot++)
        added->has_always |= chart->states[sfi_slots(words)[slot]].always.count != 0;
    if (!insert(chart, key, added)) return NULL;
    chart->plans.configurations++;
    return added;
}

const Configuration *sfi_cached_configuration(sfsm_chart *chart, const uint32_t *words) {
    if (chart->config_words > MOST_WORDS) return NULL;
    const Key key = key_of_words(chart, words);
    const Configuration *configuration = find(chart, &key);
    if (LIKELY(configuration) || !begin_adding(chart)) return configuration;
    configuration = add_configuration(chart, words);
    end_adding(chart);
    return configuration;
}

const Configuration *sfi_cached_empty(sfsm_chart *chart) {
    static const uint32_t zeroes[MOST_WORDS];
    const Configuration *empty = sfi_load_pointer(&chart->plans.empty);
    if (LIKELY(empty)) return empty;
    empty = sfi_cached_configuration(chart, zeroes);
    if (empty) sfi_publish(&chart->plans.empty, (void *)empty);
    return empty;
}

const Configuration *sfi_find_entryless(sfsm_chart *chart, const Configuration *configuration) {
    uint32_t words[MOST_WORDS];
    for (uint32_t i = 0; i < chart->config_words; i++)
        words[i] = sfi_is_entry_word(chart, i) ? 0 : configuration->words[i];
    const Configuration *entryless = sfi_cached_configuration(chart, words);
    if (entryless) sfi_publish((AtomicPointer *)&configuration->entryless, (void *)entryless);
    return entryless;
}

const FramePlan *sfi_cached_frame(sfsm_chart *chart, const Configuration *configuration) {
    FramePlan *plan = sfi_load_pointer(&configuration->frame);
    if (plan || !begin_adding(chart)) return plan;
    void *memory = allocate(chart, sfi_frame_plan_size(chart, configuration->words));
    if (memory) {
        plan = sfi_make_frame_plan(chart, configuration->words, memory);
        plan->configuration = configuration;
        uint32_t length = sfi_make_chain(plan, NULL);
        Link *chain = length ? allocate(chart, length * sizeof *chain) : NULL;
        if (chain && sfi_make_chain(plan, chain)) plan->chain = chain;
        sfi_publish((AtomicPointer *)&configuration->frame, plan);
    }
    end_adding(chart);
    return plan;
}

/* ---- Changes ---- */

/* Those of a plan's quick items that make no call, and the last, lead straight to where the change ends. */
static bool finish_quick_items(sfsm_chart *chart, Planner *planner, const uint32_t *words, ChangePlan *plan) {
    uint32_t count = sfi_make_quick_items(planner, words, plan, &chart->plans.arena);
    const Configuration *end = count ? add_configuration(chart, planner->words.items) : NULL;
    if (!end) return false;
    chart->plans.bytes += count * (sizeof *end + chart->config_words * sizeof *words);
    plan->leads_to_always = end->has_always;
    if (!(plan->obstacles & QUICK_NOT_STACKED)) plan->end = end;
    plan->quick[count - 1].is_last = true;
    for (QuickItem *item = plan->quick; item < plan->quick + count; item++)
        if (!item->call.fn || item->is_last) item->configuration = end;
    return true;
}

static ChangePlan *store_items(sfsm_chart *chart, Planner *planner, const uint32_t *words) {
    uint32_t quick_count = sfi_make_quick_items(planner, words, &(ChangePlan){0}, NULL);
    size_t size = planner->items.count * sizeof(Item);
    ChangePlan *plan = planner->failed ? NULL : allocate(chart, sizeof *plan + quick_count * sizeof(QuickItem) + size);
    if (!plan) return NULL;
    plan->obstacles = QUICK_NEVER;
    plan->item_count = planner->items.count;
    if (size) plan->items = memcpy(plan->quick + quick_count, planner->items.items, size);
    return !quick_count || finish_quick_items(chart, planner, words, plan) ? plan : NULL;
}

/* Makes a choice again with the answers that are known, to find the next question. */
typedef struct Replay {
    Judge judge;
    Planner *planner;
    Answers answers;
    const Trigger *question;
    bool sets_latch; /* which happens once, and is left to the machine */
} Replay;

static bool replay_answer(Judge *judge, const Trigger *trigger) {
    Replay *replay = (Replay *)judge;
    judge->done = !replay->answers.count;
    if (judge->done) replay->question = trigger;
    return !judge->done && sfi_take_answer(&replay->answers);
}

static void replay_latch(Judge *judge, const Trigger *trigger, Verdict verdict) {
    (void)trigger, (void)verdict;
    ((Replay *)judge)->sets_latch = true;
}

static void replay_choice(Judge *judge, const Trigger *trigger) { sfi_add_firing(((Replay *)judge)->planner, trigger); }

static ChangePlan *plan_choice(sfsm_chart *chart, Planner *planner, const uint32_t *words, sfsm_id event,
                               Answers answers) {
    const EventKey key = sfi_event_key(chart, event);
    Replay replay = {{replay_answer, replay_latch, replay_choice, false}, planner, answers, NULL, false};
    sfi_choose(chart, words, (TopEntry){.words = words}, event ? &key : NULL, &replay.judge);
    if (replay.sets_latch || planner->failed || (replay.question && answers.count == MOST_ANSWERS)) return NULL;
    if (!replay.question) sfi_plan_firings(planner, words);
    ChangePlan *plan = replay.question ? allocate(chart, sizeof *plan) : store_items(chart, planner, words);
    if (!plan || plan->item_count) return plan;
    plan->question = replay.question;
    plan->keeping = event && !replay.question ? sfi_find_keeping(chart, words, &key, &plan->keeper) : NULL;
    plan->answer = plan->keeping ? SFSM_KEPT : SFSM_UNHANDLED;
    if (plan->question || plan->keeping) plan->obstacles = QUICK_NEVER;
    if (plan->question && sfi_is_pure_test(plan->question))
        plan->pure_question = sfi_condition_program(plan->question->when);
    return plan;
}

/* Puts the plan in `*link` or, with no link, in the table. */
static NO_INLINE const ChangePlan *add_plan(sfsm_chart *chart, Key key, Answers answers, const AtomicPointer *link) {
    if (!begin_adding(chart)) return NULL;
    Planner planner = {.chart = chart, .allocator = &chart->arena.allocator};
    if (key.kind == KEY_FIRING) {
        sfi_add_firing(&planner, &chart->triggers[key.id]);
        sfi_plan_firings(&planner, key.words);
    } else if (key.kind == KEY_GO) {
        sfi_plan_go(&planner, key.words, key.id);
    } else if (key.kind == KEY_LEAVING) {
        sfi_plan_leaving(&planner, key.words);
    }
    ChangePlan *plan = key.kind == KEY_EVENT ? plan_choice(chart, &planner, key.words, key.id, answers)
                                             : store_items(chart, &planner, key.words);
    if (plan) {
        bool settles = (plan->obstacles & QUICK_NEVER) || plan->leads_to_always || plan->answer != SFSM_OK;
        plan->obstacles_at_rest = (uint16_t)(~(unsigned)(QUICK_NOT_STACKED | QUICK_NOT_AT_REST) | plan->obstacles |
                                             (settles ? QUICK_NOT_AT_REST : 0));
    }
    if (plan && link) sfi_publish((AtomicPointer *)link, plan);
    if (plan && !link) insert(chart, key, plan);
    sfi_planner_free(&planner);
    end_adding(chart);
    return plan;
}

static ALWAYS_INLINE const ChangePlan *find_or_add(sfsm_chart *chart, const Configuration *configuration, KeyKind kind,
                                                   uint32_t id, Answers answers, const AtomicPointer *link) {
    const Key key = key_of_plan(configuration, kind, id);
    const ChangePlan *plan = link ? sfi_load_pointer(link) : find(chart, &key);
    return plan ? plan : add_plan(chart, key, answers, link);
}

const ChangePlan *sfi_cached_choice(sfsm_chart *chart, const Configuration *configuration, sfsm_id event) {
    const AtomicPointer *link = !event                                 ? &configuration->always
                                : event < configuration->listed_events ? &configuration->events[event]
                                                                       : NULL;
    return find_or_add(chart, configuration, KEY_EVENT, event, (Answers){0}, link);
}

const ChangePlan *sfi_cached_answer(sfsm_chart *chart, const Configuration *configuration, sfsm_id event,
                                    const ChangePlan *question, Answers answers) {
    const AtomicPointer *link = &question->answers[answers.bits >> (answers.count - 1) & 1];
    return find_or_add(chart, configuration, KEY_EVENT, event, answers, link);
}

const ChangePlan *sfi_cached_firing(sfsm_chart *chart, const Configuration *configuration, const Trigger *trigger) {
    return find_or_add(chart, configuration, KEY_FIRING, (uint32_t)(trigger - chart->triggers), (Answers){0}, NULL);
}

const ChangePlan *sfi_cached_go(sfsm_chart *chart, const Configuration *configuration, sfsm_id target) {
    return find_or_add(chart, configuration, KEY_GO, target, (Answers){0}, NULL);
}

const ChangePlan *sfi_cached_leaving(sfsm_chart *chart, const Configuration *configuration) {
    return find_or_add(chart, configuration, KEY_LEAVING, 0, (Answers){0}, &configuration->leaving);
}
