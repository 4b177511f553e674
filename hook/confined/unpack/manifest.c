#include "confined/unpack/manifest.h"

#include <errno.h>
#include <string.h>

#include "model/finding.h"

enum {
    MOST_MANIFESTS = 1024,
    MOST_NAMES_SHOWN = 512 /* bytes */
};

struct candidate {
    struct image_parts parts;
    size_t place;     /* of its entry in index.json or manifest.json */
    const char *name; /* of that entry, as a user would give it */
    const char *id;   /* one image may have several entries, one for each of its tags */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static const char *without_default_registry(const char *name)
{
    name = or_else(after(name, "docker.io/"), or_else(after(name, "localhost/"), name));
    return or_else(after(name, "library/"), name);
}

/* A reference matches an entry's position ("@N"), its full name, that name as an engine shortens it, or its tag
 * alone. */
static bool answers_to(const char *reference, size_t place, struct strings names)
{
    if (!reference || equal(reference, format("@%zu", place)))
        return true;
    const char *wanted = without_default_registry(reference);
    EACH (name, names) {
        const char *known = without_default_registry(*name);
        if (equal(known, wanted) || equal(known, format("%s:latest", wanted)) ||
            ends_with(known, format(":%s", wanted)))
            return true;
    }
    return false;
}

static bool reference_from(json_t *descriptor, struct blob_reference *reference, struct error *error)
{
    const char *digest = json_string_at(descriptor, "digest");
    const json_t *size = json_at(descriptor, "size");
    if (!digest_is_valid(digest))
        return fail(error, "a manifest has %s, which is no SHA-256 or SHA-512 digest", quoted(or_else(digest, "")));
    *reference = (struct blob_reference){digest_path(digest), digest, size ? json_integer_value(size) : -1};
    return true;
}

/* containerd passes over a manifest's blob whose type is not a layer's, such as a signature or a list of contents. */
static bool is_layer_type(const char *type)
{
    return !type || !*type || starts_with(type, "application/vnd.oci.image.layer.") ||
           starts_with(type, "application/vnd.docker.image.rootfs.") ||
           starts_with(type, "application/vnd.erofs.layer.");
}

/* OCI's index may list any other kind of blob, and says that a reader must not fail on it. */
static bool is_manifest_type(const char *type)
{
    return !type || !*type || starts_with(type, "application/vnd.oci.image.manifest.") ||
           starts_with(type, "application/vnd.oci.image.index.") ||
           starts_with(type, "application/vnd.docker.distribution.manifest.");
}

static bool add_oci_layers(json_t *manifest, struct image_parts *parts, struct error *error)
{
    const bool surplus =
        json_array_size(json_at(manifest, "layers")) > json_array_size(json_at(parts->config, "rootfs.diff_ids"));
    size_t i;
    json_t *descriptor;
    json_array_foreach (json_at(manifest, "layers"), i, descriptor) {
        struct blob_reference layer;
        /* When the config counts every blob, each is a layer whatever its type. */
        if (surplus && !is_layer_type(json_string_at(descriptor, "mediaType")))
            continue;
        if (!reference_from(descriptor, &layer, error))
            return false;
        if (ends_with(json_string_at(descriptor, "mediaType"), "+encrypted"))
            return fail(error, "its layers are encrypted; decrypt them with `skopeo copy --decryption-key`");
        PUSH(parts->layers, layer);
    }
    return true;
}

/* Signatures, attestations and other artifacts lie beside images, and have other configs or the platform "unknown". */
static bool add_oci_image(json_t *manifest, struct candidate candidate, struct candidates *found, struct error *error)
{
    const char *type = json_string_at(manifest, "config.mediaType");
    struct blob_reference config;
    if (type && !ends_with(type, ".image.config.v1+json") && !ends_with(type, ".container.image.v1+json"))
        return true;
    if (!reference_from(json_at(manifest, "config"), &config, error) ||
        !(candidate.parts.config = blobs_document(&config, error)))
        return false;
    candidate.id = config.digest;
    if (equal(json_string_at(candidate.parts.config, "architecture"), "unknown"))
        return true;
    if (!add_oci_layers(manifest, &candidate.parts, error))
        return false;
    PUSH(*found, candidate);
    return true;
}

/* An engine saves the whole index of a multi-platform image, but only the platforms that it has pulled. */
static bool add_oci_entry(json_t *top, struct candidate candidate, size_t *seen, struct candidates *found,
                          struct error *error)
{
    LIST(json_t *) waiting = {0};
    PUSH(waiting, top);
    for (size_t next = 0; next < waiting.count; next++) {
        struct blob_reference reference;
        if (++*seen > MOST_MANIFESTS)
            return fail(error, "it has more than the limit of %d manifests", MOST_MANIFESTS);
        if (!is_manifest_type(json_string_at(waiting.items[next], "mediaType")))
            continue;
        if (!reference_from(waiting.items[next], &reference, error))
            return false;
        json_t *document = blobs_document(&reference, error);
        const json_t *nested = json_at(document, "manifests");
        const bool read = document && (nested || add_oci_image(document, candidate, found, error));
        if (!read && (!next || error->code != ENOENT))
            return false;
        for (size_t i = 0; i < json_array_size(nested) && waiting.count <= MOST_MANIFESTS; i++)
            PUSH(waiting, json_array_get(nested, i));
    }
    return true;
}

static bool add_docker_entry(json_t *entry, struct candidate candidate, struct candidates *found, struct error *error)
{
    const char *config = json_string_at(entry, "Config");
    const struct strings layers = json_to_strings(json_at(entry, "Layers"));
    if (!config)
        return fail(error, "an image in its manifest.json has no Config");
    candidate.parts.config = blobs_document(&(struct blob_reference){config, digest_in_name(config), -1}, error);
    candidate.id = config;
    EACH (layer, layers)
        PUSH(candidate.parts.layers, {*layer, digest_in_name(*layer), -1});
    PUSH(*found, candidate);
    return candidate.parts.config != NULL;
}

static struct strings names_of(json_t *entry)
{
    static const char *const keys[] = {"io.containerd.image.name", "org.opencontainers.image.ref.name"};
    struct strings names = json_to_strings(json_at(entry, "RepoTags"));
    EACH_IN_ARRAY (key, keys) {
        const char *name = json_string_value(json_object_get(json_at(entry, "annotations"), *key));
        if (name)
            PUSH(names, name);
    }
    return names;
}

/* Docker 25 and later write both OCI's index.json and Docker's older manifest.json, which has only one platform.
 * index.json is preferred, but some releases leave it empty for an image with no tag. */
static json_t *find_entries(enum unpack_source source, bool *oci, struct error *error)
{
    json_t *entries = json_at(blobs_document(&(struct blob_reference){"index.json", NULL, -1}, error), "manifests");
    if ((*oci = json_array_size(entries)))
        return entries;
    if (error->message && (error->code != ENOENT || source != SOURCE_ARCHIVE))
        return NULL;
    entries = blobs_document(&(struct blob_reference){"manifest.json", NULL, -1}, error);
    if (json_array_size(entries))
        return entries;
    if (entries || error->code == ENOENT)
        error_set(error, false,
                  "it has no index.json or manifest.json that lists an image; `docker save` writes one, and `docker "
                  "export` does not");
    return NULL;
}

static bool gather(enum unpack_source source, const char *reference, struct candidates *found, struct error *error)
{
    bool oci;
    struct error cause = {0};
    json_t *entries = find_entries(source, &oci, &cause), *entry;
    if (!entries)
        return fail(error, "%s", cause.message);
    if (json_array_size(entries) > MOST_MANIFESTS)
        return fail(error, "it has more than the limit of %d manifests", MOST_MANIFESTS);
    struct strings all = {0};
    size_t place, seen = 0;
    json_array_foreach (entries, place, entry) {
        const struct strings names = names_of(entry);
        const struct candidate candidate = {.place = place, names.count ? names.items[0] : format("@%zu", place)};
        PUSH(all, json_at(entry, "RepoTags") && names.count ? join(names, ", ") : candidate.name);
        if (answers_to(reference, place, names) && !(oci ? add_oci_entry(entry, candidate, &seen, found, error)
                                                         : add_docker_entry(entry, candidate, found, error)))
            return false;
    }
    if (found->count)
        return true;
    if (!reference)
        return fail(error, "it holds no image, or only an index whose images were not saved with it");
    return fail(error, "it holds no image named %s, only %s", quoted(reference),
                printable(join(all, ", "), MOST_NAMES_SHOWN));
}

static const char *architecture_of(const struct candidate *candidate)
{
    const char *os = or_else(json_string_at(candidate->parts.config, "os"), "linux");
    const char *architecture = or_else(json_string_at(candidate->parts.config, "architecture"), "");
    return equal(os, "linux") ? architecture : format("%s/%s", os, architecture);
}

/* An index may list several variants of an architecture. The first is taken, since every processor of that architecture
 * can run it. */
static bool choose(struct candidates found, const char *architecture, struct image_parts *parts, struct error *error)
{
    struct strings offered = {0}, names = {0};
    EACH (candidate, found)
        strings_add_once(&offered, architecture_of(candidate));
    /* If no image has the wanted architecture, another is taken, so that the caller can report which one is there. */
    architecture = strings_contain(offered, architecture) ? architecture : architecture_of(found.items);
    const struct candidate *chosen = NULL;
    EACH (candidate, found) {
        if (!equal(architecture_of(candidate), architecture))
            continue;
        if (!chosen || (candidate->place != chosen->place && !equal(candidate->id, chosen->id)))
            strings_add_once(&names, strings_contain(names, candidate->name) ? format("@%zu", candidate->place)
                                                                             : candidate->name);
        chosen = chosen ? chosen : candidate;
    }
    if (!chosen || names.count > 1)
        return fail(error, "it holds several images (%s); name one after a colon, as in PATH:NAME",
                    printable(join(names, ", "), MOST_NAMES_SHOWN));
    *parts = chosen->parts;
    parts->platforms = offered.count;
    return true;
}

/* skopeo has chosen the platform and checked the manifest and the config against their digests, and gives them in OCI's
 * form. */
static bool ask_registry(struct image_parts *parts, struct error *error)
{
    json_t *manifest = blobs_document(&(struct blob_reference){"manifest", NULL, -1}, error);
    *parts = (struct image_parts){.platforms = SIZE_MAX};
    return manifest && (parts->config = blobs_document(&(struct blob_reference){"config", NULL, -1}, error)) &&
           add_oci_layers(manifest, parts, error);
}

bool manifest_choose(enum unpack_source source, const struct image_choice *choice, struct image_parts *parts,
                     struct error *error)
{
    struct candidates found = {0};
    if (source == SOURCE_REGISTRY
            ? !ask_registry(parts, error)
            : !gather(source, choice->reference, &found, error) || !choose(found, choice->architecture, parts, error))
        return false;
    const struct strings diff_ids = json_to_strings(json_at(parts->config, "rootfs.diff_ids"));
    if (parts->layers.count > TREE_MOST_LAYERS)
        return fail(error, "it has more than the limit of %d layers", TREE_MOST_LAYERS);
    if (diff_ids.count != parts->layers.count)
        return fail(error, "its manifest lists %zu layers, and its config %zu", parts->layers.count, diff_ids.count);
    for (size_t i = 0; i < diff_ids.count; i++)
        parts->layers.items[i].diff_id = starts_with(diff_ids.items[i], "sha512:") ? NULL : diff_ids.items[i];
    return true;
}
