/* Dotted versions such as 12.4 and 535.261.03. They stay strings, because leading zeros matter in file names. */
#pragma once

#include <stdbool.h>

/* Starts with a digit, and has only digits and dots. */
bool version_valid(const char *version);
/* Field by field as integers; a missing field counts as 0. So 12.10 > 12.9 and 12 = 12.0. */
int version_compare(const char *a, const char *b);
/* Field 0 is the major. 0 when the field, or the version, is missing. */
unsigned version_field(const char *version, unsigned index);
/* "12.4" from "12.4.1" or from "12". */
const char *version_major_minor(const char *version);
/* The version with which a text starts ("12.4" from "12.4, V12"), or NULL. */
const char *version_at(const char *text);
