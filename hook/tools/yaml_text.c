#include "tools/yaml_text.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "base/file.h"

/* An alias can make a document hold itself, or stand for a vast one. */
enum {
    MOST_DEPTH = 32,
    MOST_NODES = 1000000
};

static bool load(struct bytes text, const char *origin, yaml_document_t *document, struct error *error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return fail(error, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    return yaml_parser_load(&parser, document) ||
           fail(error, "%s:%zu:%zu: %s", origin, parser.problem_mark.line + 1, parser.problem_mark.column + 1,
                or_else(parser.problem, "out of memory"));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH */
static json_t *convert(yaml_document_t *document, int index, unsigned depth, size_t *count)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    *count = depth > MOST_DEPTH ? MOST_NODES : *count + 1;
    if (!node || *count >= MOST_NODES)
        return json_null();
    if (node->type == YAML_SCALAR_NODE)
        return json_from_text((const char *)node->data.scalar.value);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (const yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
             item++)
            json_array_append_new(array, convert(document, *item, depth + 1, count));
        return array;
    }
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++) {
        const char *key = json_string_value(convert(document, pair->key, depth + 1, count));
        json_object_set_new(object, or_else(key, ""), convert(document, pair->value, depth + 1, count));
    }
    return object;
}

json_t *yaml_to_json(struct bytes text, const char *origin, struct error *error)
{
    yaml_document_t document;
    size_t count = 0;
    if (!load(text, origin, &document, error))
        return NULL;
    json_t *value = convert(&document, 1, 0, &count);
    if (count >= MOST_NODES)
        error_set(error, false, "%s: more than %d levels or %d values", origin, MOST_DEPTH, MOST_NODES);
    return count < MOST_NODES ? value : NULL;
}

json_t *yaml_read(const char *path, struct error *error)
{
    struct bytes text;
    return file_read(path, 16 * MIB, &text, error) ? yaml_to_json(text, path, error) : NULL;
}

/* Keys and paths lose their quotes. Other strings keep them, since they might read as numbers. */
static void use_block_style(yaml_document_t *document)
{
    for (yaml_node_t *node = document->nodes.start; node < document->nodes.top; node++) {
        if (node->type == YAML_SEQUENCE_NODE) {
            node->data.sequence.style = YAML_BLOCK_SEQUENCE_STYLE;
        } else if (node->type == YAML_MAPPING_NODE) {
            node->data.mapping.style = YAML_BLOCK_MAPPING_STYLE;
            for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
                 pair++)
                yaml_document_get_node(document, pair->key)->data.scalar.style = YAML_PLAIN_SCALAR_STYLE;
        } else if (strchr((const char *)node->data.scalar.value, '/')) {
            node->data.scalar.style = YAML_PLAIN_SCALAR_STYLE;
        }
    }
}

const char *yaml_from_json(const char *text, struct error *error)
{
    yaml_document_t document;
    yaml_emitter_t emitter;
    struct bytes written = {0};
    if (!load((struct bytes){format("%s", text), strlen(text)}, "JSON", &document, error))
        return NULL;
    use_block_style(&document);
    FILE *stream = allocated(open_memstream(&written.data, &written.size));
    bool done = yaml_emitter_initialize(&emitter);
    if (done) {
        yaml_emitter_set_output_file(&emitter, stream);
        yaml_emitter_set_width(&emitter, -1);
        done = yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter);
    }
    return (fclose(stream) == 0 && done) || fail(error, "cannot write YAML") ? written.data : NULL;
}
