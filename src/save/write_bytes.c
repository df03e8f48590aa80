/* Saving as bytes. */
#include "byte_format.h"
#include "save.h"

/* Beyond the names, only so many texts are remembered, so that the memory for that stays small. */
enum { REMEMBERED_TEXTS = 256 };

typedef struct ByteWriter {
    Encoder encoder;
    RowMaker maker;
    const Subject *subject;
    ColumnList columns;
} ByteWriter;

/* This also finds the shapes, and how many rows each has. */
static void write_members(ByteWriter *writer) {
    Encoder *encoder = &writer->encoder;
    uint64_t previous = 0;
    View view;
    StateRow row;
    sfi_encode_count(encoder, writer->subject->count);
    sfi_reserve_bytes(encoder, (size_t)writer->subject->count * (WORD_SIZE + 3) + LONGEST_COUNT);
    for (uint32_t position = 0; position < writer->subject->count; position++) {
        if (!sfi_begin_row(&writer->maker, writer->subject, position, &view, &row)) return;
        while (UNLIKELY(row.shape->index >= writer->columns.count))
            if (!sfi_need(encoder->walk, APPEND(encoder->walk->allocator, writer->columns, (ShapeColumns){0}))) return;
        writer->columns.items[row.shape->index].rows++;
        sfi_encode_count(encoder, row.shape->index);
        sfi_encode_count(encoder, row.membership.number - previous);
        sfi_encode_count(encoder, row.membership.tier);
        sfi_encode_word(encoder, row.generator);
        previous = row.membership.number;
    }
}

static void write_shapes(ByteWriter *writer) {
    Encoder *encoder = &writer->encoder;
    for (uint32_t index = 0; index < writer->columns.count && sfi_walking(encoder->walk); index++) {
        const Shape *shape = writer->maker.list.shapes.items[index];
        sfi_encode_count(encoder, shape->fields.count);
        for (uint32_t i = 0; i < shape->fields.count; i++) sfi_encode_count(encoder, shape->fields.items[i].type);
        sfi_encode_value(encoder, &(Place){.value = sfsm_record_value(shape->outline)}, 0);
    }
}

static bool make_room_for_columns(ByteWriter *writer) {
    Encoder *encoder = &writer->encoder;
    uint64_t end = encoder->size;
    for (uint32_t index = 0; index < writer->columns.count; index++) {
        writer->columns.items[index].start = (size_t)end;
        end += (uint64_t)writer->columns.items[index].rows * sfi_row_size(writer->maker.list.shapes.items[index]);
    }
    if (!sfi_need(encoder->walk, end == (size_t)end && sfi_reserve_bytes(encoder, (size_t)end - encoder->size)))
        return false;
    encoder->size = (size_t)end;
    return true;
}

static void write_row(Encoder *encoder, const StateRow *row, ShapeColumns *columns) {
    size_t column = columns->start, index = columns->next_row++;
    for (uint32_t i = 0; i < row->shape->fields.count; i++) {
        const Field *field = &row->shape->fields.items[i];
        if (LIKELY(field->type == SFSM_NUMBER)) {
            sfi_store_word(encoder->bytes + column + index * WORD_SIZE, sfi_portable_bits(row->values[i].as.number));
            if (index + WORDS_AHEAD < columns->rows)
                PREFETCH(encoder->bytes + column + (index + WORDS_AHEAD) * WORD_SIZE);
        } else if (field->type == SFSM_BOOLEAN) {
            encoder->bytes[column + index] = row->values[i].as.boolean;
        } else if (sfi_walking(encoder->walk)) {
            sfi_encode_value(encoder, &(Place){NULL, sfsm_text(field->key), row->values[i]}, 0);
            sfi_blame_field(encoder->walk, field);
        }
        column += columns->rows * sfi_size_in_column(field);
    }
}

/* Each member's shape is read back from what was written, so that no memory is needed for a list of them. */
static void write_rows(ByteWriter *writer) {
    Encoder *encoder = &writer->encoder;
    ByteCursor members = {encoder->bytes + CONTENTS_AT, encoder->bytes + encoder->size, encoder->walk};
    sfi_decode_count(&members);
    size_t at = (size_t)(members.at - encoder->bytes);
    for (uint32_t position = 0;
         position < writer->subject->count && sfi_check_positions(encoder->walk, writer->subject); position++) {
        members = (ByteCursor){encoder->bytes + at, encoder->bytes + encoder->size, encoder->walk};
        StateRow row = {.shape = writer->maker.list.shapes.items[sfi_decode_count(&members)]};
        sfi_decode_count(&members);
        sfi_decode_count(&members);
        at = (size_t)(members.at - encoder->bytes) + WORD_SIZE;
        const View view = sfi_subject_view(writer->subject, position);
        sfi_fetch_ahead(writer->subject, position);
        sfi_gather_row(&writer->maker, &view, &row);
        write_row(encoder, &row, &writer->columns.items[row.shape->index]);
        if (UNLIKELY(!sfi_walking(encoder->walk))) sfi_blame_member(encoder->walk, writer->subject, position);
    }
}

static void seal(Encoder *encoder, const Subject *subject, sfsm_buffer *save) {
    if (!sfi_walking(encoder->walk)) return;
    size_t size = encoder->size + WORD_SIZE;
    unsigned char *bytes = sfi_resize(encoder->walk->allocator, encoder->bytes, encoder->capacity, size);
    if (!sfi_need(encoder->walk, bytes != NULL)) return;
    memcpy(bytes, BYTES_SIGNATURE, FORMAT_AT);
    bytes[FORMAT_AT] = BYTES_FORMAT;
    sfi_store_word(bytes + SIZE_AT, size);
    uint64_t checksum = sfi_hash_bytes(bytes, encoder->size);
    sfi_store_word(bytes + encoder->size, checksum);
    if (subject->crowd) sfi_know_save(subject->crowd, checksum);
    *save = (sfsm_buffer){bytes, size, *encoder->walk->allocator};
    encoder->bytes = NULL;
}

static void write_bytes(Walk *walk, const Subject *subject, void *save) {
    ByteWriter writer = {.encoder = {.walk = walk, .most_texts = UINT32_MAX}, .subject = subject};
    Encoder *encoder = &writer.encoder;
    sfi_begin_rows(&writer.maker, walk, subject, FOR_SAVE);
    if (sfi_reserve_bytes(encoder, CONTENTS_AT)) encoder->size = CONTENTS_AT;
    write_members(&writer);
    sfsm_record *header = sfi_make_header(&writer.maker, subject->runner->state.cells, subject->crowd);
    sfi_encode_value(encoder, &(Place){.value = sfsm_record_value(header)}, 0);
    sfi_drop(header);
    write_shapes(&writer);
    encoder->most_texts = encoder->remembered + REMEMBERED_TEXTS;
    if (sfi_walking(walk) && make_room_for_columns(&writer)) write_rows(&writer);
    seal(encoder, subject, save);
    if (encoder->bytes) sfi_free(walk->allocator, encoder->bytes, encoder->capacity);
    sfi_drop(encoder->texts);
    FREE_ARRAY(walk->allocator, writer.columns);
    sfi_free_row_maker(&writer.maker);
}

void sfsm_buffer_free(sfsm_buffer *buffer) {
    if (!buffer || !buffer->bytes) return;
    sfi_free(&buffer->allocator, buffer->bytes, buffer->size);
    *buffer = (sfsm_buffer){0};
}

static sfsm_status save_bytes(sfsm_machine *machine, sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_buffer *save) {
    if (!save) return SFSM_INVALID;
    *save = (sfsm_buffer){0};
    sfsm_status status = sfi_call_on(machine, crowd, &(CallOnSaves){"save", "save", codec, write_bytes, save, false});
    if (status != SFSM_OK) sfsm_buffer_free(save);
    return status;
}

sfsm_status sfsm_save_bytes(sfsm_machine *machine, const sfsm_codec *codec, sfsm_buffer *save) {
    return save_bytes(machine, NULL, codec, save);
}
sfsm_status sfsm_crowd_save_bytes(sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_buffer *save) {
    return save_bytes(NULL, crowd, codec, save);
}
