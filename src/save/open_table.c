/* Restoring from a table. */
#include <stdlib.h>

#include "loader.h"
#include "packing.h"

/* First of all, since another format may pack its values in another way. */
static void check_format(Walk *walk, sfsm_value save) {
    sfsm_record *items = sfi_is_table(save) ? sfi_open_table(walk, sfi_follow(save)) : NULL;
    if (!items) sfi_stop(walk, SFSM_INVALID, NULL, "a save must be a plain table");
    const Place root = {.value = sfsm_record_value(items)}, format = sfi_field(&root, "format");
    uint64_t number = sfi_expect_whole(walk, &format, 1, UINT32_MAX);
    if (number > TABLE_FORMAT)
        sfi_stop(walk, SFSM_INVALID, &format,
                 "is %lu, which is newer than this version of stackfsm, whose tables are of format %d",
                 (unsigned long)number, TABLE_FORMAT);
    sfi_drop(items);
}

static void load_table(Loader *loader, void *save) {
    Walk *walk = loader->reader.walk;
    check_format(walk, *(const sfsm_value *)save);
    loader->header.value = sfi_walking(walk) ? sfi_unpack(walk, *(const sfsm_value *)save) : sfi_nil;
    const Place *root = &loader->header, members = sfi_field(root, "members"), id = sfi_field(root, "crowd_checksum");
    bool is_of_crowd =
        loader->subject->crowd ? sfi_field(root, "stack").value.type == SFSM_NIL : members.value.type != SFSM_NIL;
    sfi_check_header(walk, loader->subject, root, is_of_crowd);
    if (id.value.type == SFSM_TEXT) loader->save_id = strtoull(id.value.as.text, NULL, 16);
    uint32_t count = is_of_crowd ? sfi_expect_list(walk, &members, SFSM_MAX_MEMBERS) : 1;
    sfi_begin_loading(loader, count);
    for (uint32_t i = 0; i < count && sfi_walking(walk); i++) {
        const Place machine = is_of_crowd ? sfi_item(&members, i) : *root;
        sfi_load_table(loader, &machine);
    }
}

sfsm_status sfsm_restore(sfsm_machine *machine, sfsm_value save, const sfsm_codec *codec) {
    return sfi_restore(machine, NULL, codec, load_table, &save);
}

sfsm_status sfsm_crowd_restore(sfsm_crowd *crowd, sfsm_value save, const sfsm_codec *codec) {
    return sfi_restore(NULL, crowd, codec, load_table, &save);
}
