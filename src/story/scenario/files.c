/* Names, reads and searches the files of a scenario. */
#include <errno.h>
#include <stdio.h>

#include "../../base/file.h"
#include "compiler.h"

sfsm_status sfi_plain_file_name(const char *storage, char name[FILE_NAME_SIZE], sfsm_error *error) {
    if (strlen(storage) >= FILE_NAME_SIZE)
        return sfi_error(error, SFSM_INVALID, "the file name '%.40s...' is too long", storage);
    bool outside = *storage == '/' || *storage == '\\' || strchr(storage, ':');
    size_t size_of_others = strlen(OTHERS_FOLDER), whole = strlen(storage);
    bool is_plugins = strncmp(storage, OTHERS_FOLDER, size_of_others) == 0 && strcmp(storage + whole - 3, ".ks") == 0;
    size_t root = is_plugins ? size_of_others - 1 : 0, length = root;
    memcpy(name, storage, root);
    for (const char *part = storage + (is_plugins ? size_of_others : 0); *part && !outside;
         part += strspn(part, "/\\")) {
        size_t size = strcspn(part, "/\\");
        if (size == 2 && part[0] == '.' && part[1] == '.') {
            outside = length == root;
            while (length > root && name[--length] != '/') continue;
        } else if (size != 1 || *part != '.') {
            /* Windows drops trailing dots and spaces, so there ".. " climbs too. */
            outside = strspn(part, ". ") >= size;
            if (length) name[length++] = '/';
            memcpy(name + length, part, size);
            length += size;
        }
        part += size;
    }
    name[length] = '\0';
    return outside ? sfi_error(error, SFSM_INVALID, "'%s' is outside the scenario's folder", storage) : SFSM_OK;
}

void sfi_plugin_file_name(const char *plugin, const char *storage, char name[FILE_NAME_SIZE]) {
    sfsm_error path;
    sfi_error(&path, SFSM_OK, OTHERS_FOLDER "plugin/%.200s/%.200s", plugin, storage && *storage ? storage : "init.ks");
    memcpy(name, path.message, strlen(path.message) + 1);
}

/* The folder that the file must really be in, or NULL for any. */
static const char *folder_of(Scenario *s, const sfsm_scenario_desc *desc, uint32_t file) {
    const File *entry = &s->files.items[file];
    if (!file) return desc->within;
    if (!sfi_is_plugins(entry)) return s->folder;
    return sfi_scenario_text(s, entry->path, strlen(s->folder) + strlen(OTHERS_FOLDER));
}

typedef ARRAY(char) Bytes;

/* Stops soon after `most` bytes, which the caller then refuses. */
static sfsm_value read_from_disk(const sfsm_allocator *allocator, const char *path, size_t most, Bytes *bytes,
                                 sfsm_error *error) {
    enum { CHUNK = 1 << 14 };
    FILE *stream = sfi_open_file(path);
    while (stream && !feof(stream) && !ferror(stream) && bytes->count <= most && !error->status) {
        if (!RESERVE(allocator, *bytes, CHUNK + 1))
            sfi_no_memory(error);
        else
            bytes->count += (uint32_t)fread(bytes->items + bytes->count, 1, CHUNK, stream);
    }
    if (!stream || ferror(stream)) sfi_error(error, SFSM_INVALID, "cannot read %s: %s", path, strerror(errno));
    if (stream) fclose(stream);
    if (error->status || !bytes->items) return sfsm_nil();
    bytes->items[bytes->count] = '\0';
    return sfsm_bytes(bytes->items, bytes->count);
}

static void read_file(Scenario *s, const sfsm_scenario_desc *desc, uint32_t file) {
    const sfsm_allocator *allocator = sfi_scenario_allocator(s);
    const char *path = s->files.items[file].path;
    size_t room = SFSM_MAX_SCENARIO - s->bytes;
    Bytes bytes = {0};
    sfsm_error error;
    sfi_error(&error, SFSM_OK, "cannot read %s: no such file", path);
    const char *folder = folder_of(s, desc, file);
    sfsm_value text = sfsm_nil();
    if (desc->within && sfi_is_plugins(&s->files.items[file]))
        sfi_error(&error, SFSM_INVALID, "cannot read %s: a restricted script's story stays within its own folder",
                  path);
    else if (folder && sfsm_leads_out_of(folder, path))
        sfi_error(&error, SFSM_INVALID, "cannot read %s: a symbolic link leads it outside the folder", path);
    else
        text =
            desc->read ? desc->read(desc->user, path, &error) : read_from_disk(allocator, path, room, &bytes, &error);
    if (error.status == SFSM_NO_MEMORY) {
        sfi_no_memory(&s->fatal);
    } else if (text.type != SFSM_TEXT) {
        s->files.items[file].failure = sfi_scenario_text(s, error.message, strlen(error.message));
    } else if (text.length > room) {
        sfi_report_limit(s, file, 1, SFSM_MAX_SCENARIO, "bytes in one scenario");
    } else {
        s->bytes += text.length;
        sfi_compile_file(s, file, text.as.text, text.length);
    }
    FREE_ARRAY(allocator, bytes);
}

void sfi_load_file(Scenario *s, const sfsm_scenario_desc *desc, const char *name) {
    if (s->fatal.status || sfi_names_id(&s->file_names, name)) return;
    if (s->files.count == SFSM_MAX_SCENARIO_FILES) {
        sfi_report_limit(s, 0, 1, SFSM_MAX_SCENARIO_FILES, "files in one scenario");
        return;
    }
    size_t folder_length = strlen(s->folder), size = strlen(name) + 1;
    char *path = sfi_arena_alloc(&s->arena, folder_length + size);
    if (!sfi_allocated(s, path && sfi_names_add(&s->file_names, &s->arena, name)) || !path) return;
    memcpy(path, s->folder, folder_length + 1);
    memcpy(path + folder_length, name, size);
    File file = {.name = path + folder_length, .path = path};
    if (ADD(s, s->files, file)) read_file(s, desc, s->files.count - 1);
}

static void hint_at_expression(const char *name, sfsm_error *error) {
    static const char *const prefixes[] = {"f.", "sf.", "tf.", "mp."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            sfi_error_append(error, "; to use a variable's value, write '&%.200s'", name);
}

static uint32_t find_file(const Scenario *s, const char *storage, sfsm_error *error) {
    char name[FILE_NAME_SIZE];
    if (sfi_plain_file_name(storage, name, error) != SFSM_OK) return NOWHERE;
    sfsm_id id = sfi_names_id(&s->file_names, name);
    if (id && !s->files.items[id - 1].failure) return id - 1;
    if (id)
        sfi_error(error, SFSM_INVALID, "%s", s->files.items[id - 1].failure);
    else
        sfi_error(error, SFSM_INVALID, "'%s' is not in the scenario, since no jump, call or choice names it", name);
    hint_at_expression(storage, error);
    return NOWHERE;
}

uint32_t sfi_find_destination(const Scenario *s, uint32_t first, uint32_t own, const char *storage, const char *target,
                              sfsm_error *error) {
    const char *label = !target ? "" : target + (*target == '*');
    if (storage && *storage) {
        first = own = find_file(s, storage, error);
        if (first == NOWHERE) return NOWHERE;
    } else if (!*label) {
        sfi_error(error, SFSM_INVALID, "needs a target or a storage");
        return NOWHERE;
    }
    const File *file = &s->files.items[first];
    /* A garbled file has been reported once, and its labels are unknown. */
    uint32_t section = sfi_directory_find(&file->labels, file->garbled ? "" : label);
    uint32_t beside = sfi_directory_find(&s->files.items[own].labels, label);
    if (section == NOWHERE || (beside != NOWHERE && sfi_is_inner_label(s, beside))) section = beside;
    if (section != NOWHERE || !error) return section;

    Nearest nearest = {.name = label, .length = strlen(label)};
    for (sfsm_id id = 2; s->error_count < MOST_SUGGESTIONS && id <= file->labels.names.list.count; id++)
        sfi_nearest_offer(&nearest, sfi_names_at(&file->labels.names, id));
    sfi_error(error, SFSM_INVALID, "no label '*%.200s' in '%s'", label, file->name);
    if (nearest.best) sfi_error_append(error, " (did you mean '*%.200s'?)", nearest.best);
    hint_at_expression(label, error);
    return NOWHERE;
}
