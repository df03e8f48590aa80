/* Numbers to and from text as Lua has them, but the same in every locale. */
#ifndef SFSM_BASE_NUMBER_TEXT_H
#define SFSM_BASE_NUMBER_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum { NUMBER_TEXT_SIZE = 40, LUA_DIGITS = 14, EXACT_DIGITS = 17 };

/* Whole numbers are written in full, without ".0". Returns the length. */
size_t sfi_format_number(double number, int digits, char text[NUMBER_TEXT_SIZE]);
/* A decimal or hexadecimal numeral, with an optional sign and spaces around it. */
bool sfi_parse_number(const char *text, size_t length, double *number);

static inline bool sfi_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool sfi_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* The value of a digit or letter, or 36. */
static inline int sfi_digit_value(char c) {
    if (sfi_is_digit(c)) return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'z' ? (c | 32) - 'a' + 10 : 36;
}

#endif
