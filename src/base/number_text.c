/* Formats and parses numbers. */
#include "number_text.h"

#include "platform.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t sfi_format_number(double number, int digits, char text[NUMBER_TEXT_SIZE]) {
    if (!isfinite(number))
        return (size_t)snprintf(text, NUMBER_TEXT_SIZE, "%s", isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
    if (number == floor(number) && fabs(number) < 0x1p63)
        return (size_t)snprintf(text, NUMBER_TEXT_SIZE, "%.0f", number == 0 ? 0.0 : number);
    char local[NUMBER_TEXT_SIZE];
    snprintf(local, sizeof local, "%.*g", digits, number);
    size_t length = 0;
    /* Whatever else appears is the locale's decimal point, which may take several bytes. */
    for (const char *c = local; *c; c++) {
        if (sfi_is_digit(*c) || *c == '-' || *c == '+' || *c == 'e')
            text[length++] = *c;
        else if (length && text[length - 1] != '.')
            text[length++] = '.';
    }
    text[length] = '\0';
    return length;
}

/* Further digits cannot change a double, once it is known whether any of them is not 0. */
enum { KEPT_DIGITS = 800, HUGE_EXPONENT = 100000000 };

static bool parse_exponent(const char **at, const char *end, long *exponent) {
    const char *c = *at;
    bool negative = c < end && *c == '-';
    if (c < end && (*c == '-' || *c == '+')) c++;
    if (c == end || !sfi_is_digit(*c)) return false;
    long size = 0;
    for (; c < end && sfi_is_digit(*c); c++)
        if (size < HUGE_EXPONENT) size = size * 10 + (*c - '0');
    *exponent = negative ? -size : size;
    *at = c;
    return true;
}

/* Up to 15 digits, and a power of ten up to 22, are exact in doubles, so one operation rounds them rightly. */
static bool read_short_decimal(const char *digits, size_t count, long exponent, double *number) {
    if (count > 15 || labs(exponent) > 22) return false;
    double whole = 0, scale = 1;
    for (size_t i = 0; i < count; i++) whole = whole * 10 + (digits[i] - '0');
    for (long i = labs(exponent); i > 0; i--) scale *= 10;
    *number = exponent < 0 ? whole / scale : whole * scale;
    return true;
}

/* For the rest, strtod does the rounding. It is given the numeral with its point moved into the exponent, so no locale
 * applies. */
bool sfi_parse_number(const char *text, size_t length, double *number) {
    const char *c = text, *end = text + length;
    while (c < end && sfi_is_space(*c)) c++;
    while (c < end && sfi_is_space(end[-1])) end--;
    bool negative = c < end && *c == '-';
    if (c < end && (*c == '-' || *c == '+')) c++;
    bool hex = end - c > 2 && c[0] == '0' && (c[1] | 32) == 'x';
    if (hex) c += 2;

    char plain[KEPT_DIGITS + 32];
    const size_t start = hex ? 3 : 1;
    memcpy(plain, "0x0", 4);
    size_t used = start;
    long shift = 0, exponent = 0;
    bool any = false, point = false, dropped = false;
    for (; c < end && ((*c == '.' && !point) || sfi_digit_value(*c) < (hex ? 16 : 10)); c++) {
        if (*c == '.') {
            point = true;
            continue;
        }
        any = true;
        shift -= point;
        if (used == KEPT_DIGITS) {
            shift++;
            dropped |= *c != '0';
        } else if (used > start || *c != '0') {
            plain[used++] = *c;
        }
    }
    if (dropped) plain[used - 1] = '1';
    if (c < end && (*c | 32) == (hex ? 'p' : 'e')) {
        c++;
        if (!parse_exponent(&c, end, &exponent)) return false;
    }
    if (!any || c != end) return false;
    if (!hex && read_short_decimal(plain + start, used - start, exponent + shift, number)) {
        *number = negative ? -*number : *number;
        return true;
    }
    snprintf(plain + used, sizeof plain - used, "%c%ld", hex ? 'p' : 'e', exponent + shift * (hex ? 4 : 1));
    *number = negative ? -strtod(plain, NULL) : strtod(plain, NULL);
    return true;
}
