/* YAML, through libyaml. */
#pragma once

#include "base/json.h"

/* The first document, with every scalar as a string. JSON is YAML too. `origin` names the text in an error. */
json_t *yaml_to_json(struct bytes text, const char *origin, struct error *error);
/* The same of a file. */
json_t *yaml_read(const char *path, struct error *error);
/* A JSON text as YAML in block style. */
const char *yaml_from_json(const char *text, struct error *error);
