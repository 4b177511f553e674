/* Splits a container's variables and annotations into lists of words, within the limits in model/request.h. */
#pragma once

#include "model/request.h"

void list_add_word(struct word_list *list, const char *word);
/* Adds the words of a value, which may be NULL. The first source that has a value names the list. */
void list_add_value(struct word_list *list, const char *source, const char *value);
struct word_list list_from_variable(const struct container *container, const char *name);
/* One of our own options, from its annotation or its variable. With no word in it, the list counts as unset. */
struct word_list list_from_setting(const struct container *container, const char *variable, const char *annotation);
