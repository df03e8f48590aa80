/* Characters as a reader sees them, and the entities of HTML that visual-novel editors write into choices. */
#include "../../base/number_text.h"
#include "../../base/utf8.h"
#include "novel.h"

enum { JOINER = 0x200D };

/* Whether it is drawn as part of the character before it. */
static bool is_mark(uint32_t code) {
    static const uint32_t ranges[][2] = {
        {0x0300, 0x036F},   {0x0483, 0x0489},   {0x0591, 0x05BD},   {0x05BF, 0x05C2}, {0x05C4, 0x05C7},
        {0x0610, 0x061A},   {0x064B, 0x065F},   {0x0670, 0x0670},   {0x06D6, 0x06ED}, {0x0E31, 0x0E31},
        {0x0E33, 0x0E3A},   {0x0E47, 0x0E4E},   {0x0EB1, 0x0EB1},   {0x0EB3, 0x0EBC}, {0x0EC8, 0x0ECE},
        {0x1160, 0x11FF},   {0x1AB0, 0x1AFF},   {0x1DC0, 0x1DFF},   {0x200C, JOINER}, {0x20D0, 0x20FF},
        {0x302A, 0x302F},   {0x3099, 0x309A},   {0xFE00, 0xFE0F},   {0xFE20, 0xFE2F}, {0xFF9E, 0xFF9F},
        {0x1F3FB, 0x1F3FF}, {0xE0020, 0xE007F}, {0xE0100, 0xE01EF},
    };
    /* The scripts of India, from Devanagari to Malayalam, have their vowel signs at the same places in each block. */
    if (code >= 0x0900 && code <= 0x0D7F) {
        uint32_t place = code & 0x7F;
        return place <= 0x03 || (place >= 0x3A && place <= 0x4F && place != 0x3D) || (place >= 0x51 && place <= 0x57) ||
               place == 0x62 || place == 0x63;
    }
    for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1]) return true;
    return false;
}

static bool is_half_of_flag(uint32_t code) { return code >= 0x1F1E6 && code <= 0x1F1FF; }

size_t sfi_character_end(const char *text, size_t length, size_t at) {
    uint32_t previous = 0, code;
    for (size_t count = 0; at < length; count++, previous = code) {
        size_t size = sfi_utf8_read(text + at, length - at, &code);
        if (!size) return count ? at : at + 1;
        bool flag = count == 1 && is_half_of_flag(previous) && is_half_of_flag(code);
        if (count && !is_mark(code) && previous != JOINER && !flag) break;
        at += size;
    }
    return at;
}

/* The code of the entity at `text`, which follows a '&', and its length up to the ';'. 0 if it is none. */
static uint32_t read_entity(const char *text, size_t *length) {
    /* Editors write `&nbsp;` for every space, so it becomes one at which a line may break. */
    static const struct {
        const char *name;
        uint32_t code;
    } named[] = {{"nbsp;", ' '},     {"amp;", '&'},      {"lt;", '<'},       {"gt;", '>'},        {"quot;", '"'},
                 {"apos;", '\''},    {"ensp;", 0x2002},  {"emsp;", 0x2003},  {"hellip;", 0x2026}, {"ndash;", 0x2013},
                 {"mdash;", 0x2014}, {"lsquo;", 0x2018}, {"rsquo;", 0x2019}, {"ldquo;", 0x201C},  {"rdquo;", 0x201D},
                 {"laquo;", 0xAB},   {"raquo;", 0xBB},   {"yen;", 0xA5},     {"copy;", 0xA9},     {"hearts;", 0x2665}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        *length = strlen(named[i].name);
        if (strncmp(text, named[i].name, *length) == 0) return named[i].code;
    }
    if (*text != '#') return 0;
    int base = (text[1] | 32) == 'x' ? 16 : 10;
    const char *digit = text + (base == 16 ? 2 : 1);
    uint32_t code = 0;
    for (; sfi_digit_value(*digit) < base && code <= 0x10FFFF; digit++)
        code = code * (uint32_t)base + (uint32_t)sfi_digit_value(*digit);
    *length = (size_t)(digit + 1 - text);
    return *digit == ';' && code >= ' ' && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? code : 0;
}

bool sfi_add_decoded(const sfsm_allocator *allocator, Buffer *buffer, sfsm_value text) {
    for (size_t at = 0; at < text.length; at++) {
        char bytes[UTF8_SIZE] = {text.as.text[at]};
        size_t size = 1, skipped;
        uint32_t code = *bytes == '&' ? read_entity(text.as.text + at + 1, &skipped) : 0;
        if (code) {
            size = sfi_utf8_write(code, bytes);
            at += skipped;
        }
        if (*bytes == '\n' || !*bytes) *bytes = ' ';
        if (!sfi_buffer_add(allocator, buffer, bytes, size)) return false;
    }
    return true;
}
