/* The layout of a save as bytes, which is format 2. docs/saves.md describes it. */
#ifndef SFSM_SAVE_BYTE_FORMAT_H
#define SFSM_SAVE_BYTE_FORMAT_H

#include "encoding.h"
#include "shape.h"

/* As in PNG, the line ends show a file that was written as text. */
#define BYTES_SIGNATURE "\x89sfsm\r\n"

enum { FORMAT_AT = sizeof BYTES_SIGNATURE - 1, SIZE_AT = FORMAT_AT + 1, CONTENTS_AT = SIZE_AT + WORD_SIZE };

/* Rows are written and read across more columns than a processor follows by itself, so each is fetched this far ahead.
 */
enum { WORDS_AHEAD = 16 };

/* The columns of one shape, which follow each other in the order of its fields. */
typedef struct ShapeColumns {
    size_t start; /* in the save */
    uint32_t rows, next_row;
} ShapeColumns;

typedef ARRAY(ShapeColumns) ColumnList;

/* Texts and tables have no one size, so they follow the columns, row by row. */
static inline size_t sfi_size_in_column(const Field *field) {
    return field->type == SFSM_NUMBER ? WORD_SIZE : field->type == SFSM_BOOLEAN;
}

static inline size_t sfi_row_size(const Shape *shape) {
    size_t size = 0;
    for (uint32_t i = 0; i < shape->fields.count; i++) size += sfi_size_in_column(&shape->fields.items[i]);
    return size;
}

#endif
