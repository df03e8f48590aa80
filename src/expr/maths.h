/* The functions of lane_maths.h for one number, with any argument, and the constants that all lanes share. */
#ifndef SFSM_EXPR_MATHS_H
#define SFSM_EXPR_MATHS_H

double sfi_sin(double a);
double sfi_cos(double a);
double sfi_tan(double a);
double sfi_atan(double y, double x);
double sfi_exp(double a);
double sfi_log(double a);
double sfi_power(double base, double exponent);

/* Each in two parts. The first of log 2 has 42 bits, so that its multiples are exact. */
#define HALF_PI 0x1.921fb54442d18p0
#define HALF_PI_LOW 0x1.1a62633145c07p-54
#define LOG_2 0x1.62e42fefa38p-1
#define LOG_2_LOW 0x1.ef35793c7673p-45

enum { SINE_TERMS = 8, EXP_TERMS = 12, ODD_RECIPROCALS = 14 };
extern const double sfi_sine_terms[SINE_TERMS], sfi_cosine_terms[SINE_TERMS], sfi_exp_terms[EXP_TERMS],
    sfi_odd_reciprocals[ODD_RECIPROCALS];

#endif
