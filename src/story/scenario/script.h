/* A compiled scenario: files hold sections, sections hold lines, and lines hold commands. */
#ifndef SFSM_SCENARIO_SCRIPT_H
#define SFSM_SCENARIO_SCRIPT_H

#include "scenario.h"

/* An index that stands for no command, line or section. */
#define NOWHERE UINT32_MAX

typedef enum CodeKind { CODE_VALUE, CODE_CONDITION, CODE_STATEMENTS, CODE_SCRIPT } CodeKind;

/* An expression, or the body of an [iscript]. With neither a program nor a refusal, it is passed over. */
typedef struct Code {
    const char *source;
    const Program *program;
    const char *refusal; /* the error for a story that comes to it */
    uint32_t line;
    uint32_t original; /* itself, or an earlier code of its file with this source and kind, whose results it shares */
    uint8_t kind;
    bool assigns_only_typed : 1; /* of an original: it has nothing more to tell of the variables' first values */
    bool is_presentation : 1;    /* it only gives an attribute to a tag of the host's */
    bool is_computed : 1;        /* it began with '&', so the engines would run the text that it gives */
    bool sets_defaults : 1;      /* it is an [eval]'s, whose assignments decide what their variables start as */
} Code;

/* What a text that reaches a tag stands for. The first three are code of those CodeKinds. */
typedef enum PassedKind {
    PASSED_VALUE,
    PASSED_CONDITION,
    PASSED_STATEMENTS,
    PASSED_NAME_TO_UNSET, /* a variable for [clearvar] */
    PASSED_NAME_TO_SET,   /* one for [edit], which is given `preexp` */
    PASSED_KINDS
} PassedKind;

typedef enum AttributeKind {
    ATTRIBUTE_TEXT,
    ATTRIBUTE_PARAMETER, /* %name or %name|default */
    ATTRIBUTE_VALUE,     /* &expression */
    ATTRIBUTE_CODE /* a `cond`, or the `exp` of an [if], [eval] or [emb], which its command runs when it needs to */
} AttributeKind;

typedef struct Attribute {
    const char *name;
    const char *text; /* or the parameter's name, or the source */
    union {
        uint32_t fallback_at; /* of a parameter: how far after `text` its default starts; 0 if it has none */
        uint32_t code;
    } with;
    AttributeKind kind;
} Attribute;

/* A parameter's default, or NULL. */
static inline const char *sfi_fallback(const Attribute *parameter) {
    return parameter->with.fallback_at ? parameter->text + parameter->with.fallback_at : NULL;
}

typedef enum CommandKind {
    COMMAND_TAG, /* pushes its state */
    COMMAND_NOTHING,
    COMMAND_MISTAKE, /* stands for what could not be read; its text says why */
    COMMAND_TEXT,
    COMMAND_EMBED,      /* shows its `exp` */
    COMMAND_CHARACTERS, /* shows its `text` */
    COMMAND_SPEAKER,
    COMMAND_NAME_SPEAKER,  /* a tag that also sets the speaker */
    COMMAND_NEW_CHARACTER, /* a tag that also says which name to show for a speaker */
    COMMAND_LABEL,
    COMMAND_CHOICE, /* a tag whose `storage` and `target` are a destination */
    COMMAND_DEFINE, /* the line of a [macro]; goes on at `target`, after its body */
    COMMAND_ERASE_MACRO,
    COMMAND_MACRO, /* uses the macro whose last definition is the section `target` */
    COMMAND_END_MACRO,
    COMMAND_JUMP,
    COMMAND_CALL,
    COMMAND_PLUGIN, /* calls a plugin's first file */
    COMMAND_RETURN,
    COMMAND_SLEEP, /* jumps, and remembers the place for COMMAND_AWAKE */
    COMMAND_AWAKE,
    COMMAND_FORGET_SLEEP,
    COMMAND_CLEAR_STACK,
    COMMAND_IF,     /* unless its `exp` holds, goes on at `target` */
    COMMAND_IGNORE, /* if its `exp` holds, goes on at `target` */
    COMMAND_SKIP,   /* goes on at `target` */
    COMMAND_EVAL,
    COMMAND_SCRIPT,
    COMMAND_CLEAR_VARIABLES,
    COMMAND_CLEAR_LASTING,
    COMMAND_END_FILE
} CommandKind;

/* What a tag does to the page. The novel's states do it; the compiler needs to know for menus and translations. */
typedef enum TagRole {
    ROLE_NONE,
    ROLE_LINK,
    ROLE_END_LINK,
    ROLE_GLINK,
    ROLE_BUTTON,
    ROLE_DIALOG,
    ROLE_FIELD, /* asks for text, for the variable in its `name` */
    ROLE_STOP,
    ROLE_CLEAR_ALL,
    ROLE_CLEAR_TEXT,
    ROLE_WAIT,
    ROLE_BREAK,
    ROLE_STYLE,  /* changes only how words look, so that a translator may move, add or drop it */
    ROLE_REFUSED /* affects the story in a way that the novel does not offer */
} TagRole;

/* A tag that the library knows. */
typedef struct KnownTag {
    const char *name;
    uint8_t kind, role;
    bool reserved; /* neither a macro nor a state can replace it */
} KnownTag;

extern const KnownTag sfi_known_tags[];

/* What a Command holds for this tag, which may be NULL. */
static inline uint8_t sfi_tag_number(const KnownTag *tag) { return tag ? (uint8_t)(tag - sfi_known_tags + 1) : 0; }

/* A long story is mostly these, so they are kept small. */
typedef struct Command {
    const char *text; /* or the tag's name, as written */
    Attribute *attributes;
    uint32_t guard; /* which of `guards` it stands under, from 1; 0 for none */
    uint32_t line;
    uint32_t target;           /* a command or a section: see its kind. For a [link], the command after its [endlink] */
    sfsm_id state;             /* which it pushes */
    uint32_t hash, occurrence; /* of what it says, and which of those under its label it is, from 1 */
    uint32_t segment;          /* of its line: see translation.h */
    uint8_t tag;               /* which of the known tags it is, from 1; 0 if it is none */
    uint8_t attribute_count;
    uint8_t kind;
    bool passes_all : 1;    /* has the attribute `*` */
    bool is_implied : 1;    /* the compiler added it, and nothing in the file stands for it */
    bool was_warned_of : 1; /* so that a macro's many uses give one warning */
    bool is_phrase : 1;     /* shows words that a translation has apart from any line */
    bool catch_all : 1;     /* its state is "@*" */
    bool for_novel : 1;     /* its state is one of the novel's */
    bool in_sentence : 1;   /* a [link] with other words on its line */
    bool ends_menu : 1;     /* an [s] that choices lead up to */
} Command;

/* The command must have one. */
static inline const KnownTag *sfi_tag_of(const Command *command) { return &sfi_known_tags[command->tag - 1]; }

static inline TagRole sfi_role(const Command *command) { return command->tag ? sfi_tag_of(command)->role : ROLE_NONE; }

/* What a line is known by after an edit. */
typedef struct Fingerprint {
    uint32_t own;
    uint32_t before, after;  /* `own` of the nearest landmarks, or 0 */
    uint32_t twin;           /* 0 if no other line under the label is the same; else which it is, from 1 */
    uint32_t earlier, later; /* a byte for each of the four nearest landmarks, the nearest lowest; 0 for none */
    uint32_t adjacent;       /* the low halves of `own` of the lines just before and just after, in that order */
} Fingerprint;

/* Adds a nearer landmark to an `earlier` or a `later`. */
static inline uint32_t sfi_pass_landmark(uint32_t landmarks, uint32_t own) { return landmarks << 8 | (own % 255 + 1); }

typedef struct ScriptLine {
    const char *source;    /* as written, for translators, but see `omits_text`; NULL unless it has words */
    uint32_t first, count; /* commands */
    uint32_t section;
    uint32_t number : 30;
    uint32_t omits_text : 1; /* the line opens with its first command's text, so `source` has only what follows that */
    uint32_t landmark : 1;   /* has text or, under a label that has none, attributes */
    uint32_t id;             /* what a translation knows it by, within its file */
    Fingerprint print;
} ScriptLine;

/* A label's lines, a macro's, or those before a file's first label. A macro's lines lie among those of a label. A label
 * inside a macro is a section too, which only marks one of that macro's lines. */
typedef struct Section {
    const char *name, *title;
    uint32_t file;
    uint32_t first, end; /* lines */
    uint32_t label;      /* its number among the sections that are not macros, from 1; 0 for a macro */
    uint32_t namesake;   /* the macro's definition before this one, or NOWHERE */
    uint32_t definition; /* which of the macro's definitions it is, from 1; for a label, how many have had its name */
    sfsm_id visits;      /* the variable that counts a label's visits, if some expression asks for them */
    bool stops;          /* never runs on into the next label */
    bool used;
    bool varies; /* a macro that has other definitions or is erased, so that what it means depends on what has run */
} Section;

/* Indexes by name: mostly of sections. */
typedef struct Directory {
    Names names;
    ARRAY(uint32_t) sections; /* by id - 1 */
} Directory;

typedef struct File {
    const char *name; /* within the first file's folder */
    const char *path;
    const char *failure; /* why it could not be read, or NULL */
    Directory labels;    /* its start is the label "" */
    bool garbled;        /* is not UTF-8, so it has only a start */
} File;

typedef struct Link {
    const char *kind, *text;
    uint32_t guard;
    uint32_t from, to; /* sections; `to` is NOWHERE if it is computed */
    uint32_t line;
} Link;

typedef struct Finding {
    const char *code; /* NULL for an error */
    const char *message;
    const char *variable; /* which it is about, or NULL */
    uint32_t file, line, order;
    uint32_t section; /* or NOWHERE */
} Finding;

/* Words to translate that are not a line: a choice's, a speaker's name, a label's title, or those given to a macro. */
typedef enum PhraseKind { PHRASE_CHOICE, PHRASE_SPEAKER, PHRASE_TITLE, PHRASE_WORDS } PhraseKind;

typedef struct Phrase {
    const char *text;
    uint32_t line;
    PhraseKind kind;
} Phrase;

/* The first so many of the known tags are those with ROLE_BREAK or ROLE_STYLE. */
enum { MOST_STYLES = 18 };

struct Scenario {
    Arena arena;
    const char *folder; /* empty, or ends with a separator */
    Names file_names;
    Names words;       /* while it is being compiled: the texts that are stored only once */
    ARRAY(File) files; /* by id - 1 */
    Directory macros;
    Directory folded_macros; /* the same, by their names in lower case */
    Directory tag_states;    /* the state, or SFSM_NONE, of each tag name that has been looked up */
    ARRAY(Section) sections;
    ARRAY(ScriptLine) lines;
    ARRAY(Command) commands;
    ARRAY(const char *) guards; /* the condition of each branch and each `cond`, as written */
    ARRAY(Link) links;
    ARRAY(Finding) findings;
    ARRAY(Code) codes;
    Directory passed_codes[PASSED_KINDS]; /* indexes of `codes`, by the text that is passed */
    ARRAY(Phrase) phrases;
    Names story_variables; /* those that its own files name, and not only its plugins */
    Names characters;      /* whose name to show is another */
    Names pushes;
    sfsm_id text_state, any_tag_state, styles[MOST_STYLES];
    size_t bytes;
    uint32_t edition; /* a hash of all the files */
    uint32_t label_count, macro_definitions, error_count;
    bool lenient, has_novel;
    bool novel_shows_text; /* "@text" is the novel's own */
    bool uses_once;
    bool has_resolved_macros; /* every use of one is a COMMAND_MACRO by now */
    bool unplayable;          /* it has so many errors that not all of it was compiled */
    sfsm_error fatal;         /* out of memory, or past a limit: compiling stops */
};

static inline const sfsm_allocator *sfi_scenario_allocator(const Scenario *s) { return &s->arena.allocator; }

static inline const Section *sfi_section_at(const Scenario *s, uint32_t line) {
    return &s->sections.items[s->lines.items[line].section];
}

/* NULL for a command that stands under no condition. */
static inline const char *sfi_guard_text(const Scenario *s, uint32_t guard) {
    return guard ? s->guards.items[guard - 1] : NULL;
}

static inline uint32_t sfi_directory_find(const Directory *directory, const char *name) {
    sfsm_id id = sfi_names_id(&directory->names, name);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each name has its index. */
    return id ? directory->sections.items[id - 1] : NOWHERE;
}

/* Most names differ in their first letter, which spares the call. */
static inline bool sfi_is_same_name(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }

static inline Attribute *sfi_attribute(const Command *command, const char *name) {
    for (uint32_t i = command->attribute_count; i--;)
        if (sfi_is_same_name(command->attributes[i].name, name)) return &command->attributes[i];
    return NULL;
}

static inline uint32_t sfi_mix_hashes(uint32_t hash, uint32_t more) {
    uint32_t both[] = {hash * 0x9E3779B1U, more * 0x85EBCA6BU};
    return (both[0] << 13 | both[0] >> 19) + (both[1] ^ both[1] >> 16) + 1;
}

#define INNER_LABEL_MISTAKE "the label '*%.200s' is inside the macro [%.200s], so only a jump from there can go to it"

static inline bool sfi_is_inner_label(const Scenario *s, uint32_t section) {
    return s->lines.items[s->sections.items[section].first].section != section;
}

static inline uint32_t sfi_first_command(const Scenario *s, uint32_t section) {
    return s->lines.items[s->sections.items[section].first].first;
}

/* ---- tags.c ---- */

/* As in KAG, case does not matter. NULL if it is none. */
const KnownTag *sfi_find_tag(const char *name);
/* Whether KAG or TyranoScript has such a tag, though it may only be for presentation. */
bool sfi_is_engine_tag(const char *name);

enum { FOLDED_NAME_SIZE = 64 };

/* Writes the name in lower case. One that is too long for that is returned as it is. */
const char *sfi_fold_case(const char *name, char folded[FOLDED_NAME_SIZE]);

/* ---- code.c ---- */

/* What a [dialog] with no `name` puts its answer in. */
#define DIALOG_VARIABLE "tf.dialog_value"

/* Code that reaches its tag as text, such as a choice's `exp`. NULL if it was not seen when the story was compiled. */
const Code *sfi_find_passed_code(const Scenario *s, PassedKind kind, const char *text);

/* ---- links.c ---- */

/* Whether a [button] or [clickable] belongs to the game's interface, and so is no choice. Each text may be NULL. */
bool sfi_is_system_button(const char *role, const char *fix, const char *storage, const char *target);

/* ---- files.c ---- */

enum { FILE_NAME_SIZE = 512 };

/* Where TyranoScript keeps plugins: the one place outside the first file's folder that a story may read. */
#define OTHERS_FOLDER "../others/"

static inline bool sfi_is_plugins(const File *file) {
    return strncmp(file->name, OTHERS_FOLDER, strlen(OTHERS_FOLDER)) == 0;
}

/* Writes `storage` without "." and "..", and with forward slashes. Fails if it leaves the first file's folder. */
sfsm_status sfi_plain_file_name(const char *storage, char name[FILE_NAME_SIZE], sfsm_error *error);
/* The file that [plugin] calls. `storage` may be NULL. */
void sfi_plugin_file_name(const char *plugin, const char *storage, char name[FILE_NAME_SIZE]);
/* The section that `storage` and `target` name; each may be NULL or empty. With no storage the label is sought in the
 * file `first`, then in `own`. NOWHERE if there is none. */
uint32_t sfi_find_destination(const Scenario *s, uint32_t first, uint32_t own, const char *storage, const char *target,
                              sfsm_error *error);

#endif
