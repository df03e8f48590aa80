/* Restoring from bytes. A checksum only shows accidents, so all that follows it is checked too. */
#include "byte_format.h"
#include "loader.h"

typedef struct Bytes {
    const unsigned char *start;
    size_t size;
} Bytes;

typedef struct ByteReader {
    Decoder decoder;
    const unsigned char *start;
    ShapeList list;
    ColumnList columns;
} ByteReader;

/* Returns the checksum. */
static uint64_t check_whole(Walk *walk, Bytes bytes) {
    if (!bytes.size) return sfi_stop(walk, SFSM_INVALID, NULL, "the save is empty");
    if (memcmp(bytes.start, BYTES_SIGNATURE, bytes.size < FORMAT_AT ? bytes.size : FORMAT_AT) != 0) {
        bool is_ours = bytes.size >= FORMAT_AT && memcmp(bytes.start, BYTES_SIGNATURE, FORMAT_AT - 2) == 0;
        return sfi_stop(walk, SFSM_INVALID, NULL, "%s",
                        is_ours ? "the save's line ends have been changed; write and read its file as binary"
                                : "these bytes are not a save; one that is JSON must be decoded first");
    }
    if (bytes.size > FORMAT_AT && bytes.start[FORMAT_AT] > BYTES_FORMAT)
        return sfi_stop(walk, SFSM_INVALID, NULL,
                        "the save is of format %d, which is newer than this version of stackfsm, whose is %d",
                        bytes.start[FORMAT_AT], BYTES_FORMAT);
    if (bytes.size < CONTENTS_AT + WORD_SIZE || sfi_load_word(bytes.start + SIZE_AT) > bytes.size)
        return sfi_stop(walk, SFSM_INVALID, NULL, "the save is cut short");
    uint64_t checksum = sfi_hash_bytes(bytes.start, bytes.size - WORD_SIZE);
    if (checksum == sfi_load_word(bytes.start + bytes.size - WORD_SIZE)) return checksum;
    return sfi_stop(walk, SFSM_INVALID, NULL, "the save is damaged: its checksum does not match");
}

/* Returns the index of its shape. `row` has the member before. */
static inline uint64_t read_member(ByteCursor *members, StateRow *row) {
    uint64_t shape = sfi_decode_count(members);
    row->membership.number += sfi_decode_count(members);
    row->membership.tier = sfi_decode_count(members);
    row->generator = sfi_decode_word(members);
    return shape;
}

/* Shapes are numbered in the order in which members first have them. */
static void count_rows(ByteReader *reader, uint32_t count) {
    ByteCursor *cursor = &reader->decoder.cursor;
    StateRow row = {0};
    for (uint32_t i = 0; i < count && sfi_walking(cursor->walk); i++) {
        uint64_t shape = read_member(cursor, &row);
        if (shape < reader->columns.count)
            reader->columns.items[shape].rows++;
        else if (shape > reader->columns.count)
            sfi_refuse_bytes(cursor->walk);
        else
            sfi_need(cursor->walk, APPEND(cursor->walk->allocator, reader->columns, ((ShapeColumns){.rows = 1})));
    }
}

static sfsm_value read_table(Decoder *decoder) {
    sfsm_value table = sfi_decode_value(decoder, 0);
    if (table.type == SFSM_RECORD) return table;
    sfsm_release(table);
    sfi_refuse_bytes(decoder->cursor.walk);
    return sfi_nil;
}

static void read_shapes(ByteReader *reader) {
    ByteCursor *cursor = &reader->decoder.cursor;
    Walk *walk = cursor->walk;
    for (uint32_t index = 0; index < reader->columns.count && sfi_walking(walk); index++) {
        Shape *shape = sfi_add_shape(walk, &reader->list);
        for (uint64_t count = sfi_decode_count(cursor); count && sfi_walking(walk); count--) {
            uint64_t type = sfi_decode_count(cursor);
            if (type > SFSM_TEXT) sfi_refuse_bytes(walk);
            sfi_add_field(walk, &reader->list, (Field){.type = (uint8_t)type});
        }
        if (!sfi_walking(walk)) return;
        reader->decoder.placeholders = shape->fields.count;
        shape->outline = read_table(&reader->decoder).as.record;
        reader->decoder.placeholders = 0;
    }
    for (uint32_t index = 0; index < reader->columns.count && sfi_walking(walk); index++) {
        size_t size = sfi_row_size(reader->list.shapes.items[index]);
        reader->columns.items[index].start = (size_t)(cursor->at - reader->start);
        if (size) sfi_take_bytes(cursor, reader->columns.items[index].rows, size);
    }
}

/* Returns whether any of the values must be released. */
static bool read_row(ByteReader *reader, const Shape *shape, sfsm_value *values) {
    ShapeColumns *columns = &reader->columns.items[shape->index];
    const unsigned char *column = reader->start + columns->start;
    const size_t index = columns->next_row++, rows = columns->rows;
    bool holds_any = false;
    for (uint32_t i = 0; i < shape->fields.count; i++) {
        const Field *field = &shape->fields.items[i];
        if (LIKELY(field->type == SFSM_NUMBER)) {
            values[i] = sfsm_number(sfi_number_of(sfi_load_word(column + index * WORD_SIZE)));
            if (index + WORDS_AHEAD < rows) PREFETCH(column + (index + WORDS_AHEAD) * WORD_SIZE);
            column += rows * WORD_SIZE;
        } else if (field->type == SFSM_BOOLEAN) {
            values[i] = sfsm_boolean(column[index] != 0);
            column += rows;
        } else {
            values[i] = sfi_decode_value(&reader->decoder, 0);
            if (field->type == SFSM_TEXT && values[i].type != SFSM_TEXT) sfi_refuse_bytes(reader->decoder.cursor.walk);
            holds_any = true;
        }
    }
    return holds_any;
}

static void load_rows(ByteReader *reader, Loader *loader, ByteCursor members, uint32_t count) {
    sfsm_value *values = reader->list.values.items;
    StateRow row = {.values = values};
    for (uint32_t i = 0; i < count && sfi_walking(members.walk); i++) {
        row.shape = reader->list.shapes.items[read_member(&members, &row)];
        bool holds_any = read_row(reader, row.shape, values);
        if (sfi_walking(members.walk)) sfi_load_row(loader, &row);
        for (uint32_t field = 0; holds_any && field < row.shape->fields.count; field++) sfi_clear(&values[field]);
    }
}

static void load_bytes(Loader *loader, void *source) {
    const Bytes bytes = *(const Bytes *)source;
    Walk *walk = loader->reader.walk;
    loader->save_id = check_whole(walk, bytes);
    if (!sfi_walking(walk)) return;
    ByteReader reader = {.decoder.cursor = {bytes.start + CONTENTS_AT, bytes.start + bytes.size - WORD_SIZE, walk},
                         .start = bytes.start};
    ByteCursor *cursor = &reader.decoder.cursor;
    uint64_t count = sfi_decode_count(cursor);
    const ByteCursor members = *cursor;
    if (count > SFSM_MAX_MEMBERS) sfi_refuse_bytes(walk);
    count_rows(&reader, (uint32_t)count);
    loader->header.value = read_table(&reader.decoder);
    bool is_of_crowd =
        sfi_field(&loader->header, "spawned").value.type || sfi_field(&loader->header, "has_keys").value.type;
    sfi_check_header(walk, loader->subject, &loader->header, is_of_crowd);
    if (!is_of_crowd && count != 1) sfi_refuse_bytes(walk);
    read_shapes(&reader);
    sfi_begin_loading(loader, (uint32_t)count);
    load_rows(&reader, loader, members, (uint32_t)count);
    if (cursor->at != cursor->end) sfi_refuse_bytes(walk);
    sfi_free_decoder(&reader.decoder);
    sfi_free_shapes(&reader.list, walk->allocator);
    FREE_ARRAY(walk->allocator, reader.columns);
}

sfsm_status sfsm_restore_bytes(sfsm_machine *machine, const void *bytes, size_t size, const sfsm_codec *codec) {
    return sfi_restore(machine, NULL, codec, load_bytes, &(Bytes){bytes, bytes ? size : 0});
}

sfsm_status sfsm_crowd_restore_bytes(sfsm_crowd *crowd, const void *bytes, size_t size, const sfsm_codec *codec) {
    return sfi_restore(NULL, crowd, codec, load_bytes, &(Bytes){bytes, bytes ? size : 0});
}
