/* Reads a bundle's config.json. */
#pragma once

#include "model/container.h"

#define CONFIG_MOST_BYTES (16 * MIB)
/* Limits can exceed what jansson's integers hold, and variables can hold any character. */
#define JSON_AS_DATA (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

/* Whether the text is small enough, and has few enough values, for root to parse it. */
bool json_is_within_bounds(struct bytes text);
/* Parses the text within a bound on memory. A config past that bound is an error if it may ask for a GPU, and otherwise
 * reads as an empty one, so that its container starts. */
json_t *config_parse(struct bytes text, const char *origin, struct error *error);
bool container_from_config(json_t *config, const char *bundle, struct container *container, struct error *error);
bool container_from_bundle(const char *bundle, struct container *container, struct error *error);
/* A user, group or process id; 0 when the value is none. */
unsigned json_id(const json_t *value);
/* The paths that the config puts under /dev, for `container.nodes`. */
struct strings config_nodes(json_t *config);
