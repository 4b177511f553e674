#include "confined/inspect/cudnn.h"

#include <string.h>

#include "base/elf_file.h"
#include "base/platform.h"
#include "base/version.h"
#include "confined/image/loader.h"

#define STEM "libcudnn.so."
#define MOST_HEADER_BYTES (256 * KIB)

enum {
    OLDEST_MAJOR = 5,
    NEWEST_MAJOR = 12
};

/* Conda, Debian and NVIDIA's archives link the SONAME to a file with the whole version in its name. */
static const char *from_name(const char *real, unsigned major)
{
    (void)major;
    return version_at(after(path_name(real), STEM));
}

static const char *from_wheel(const char *real, unsigned major)
{
    const char *inside = strstr(real, "/nvidia/cu");
    const struct distributions found =
        inside ? python_distributions(copy_part(real, (size_t)(inside - real)), "nvidia-cudnn")
               : (struct distributions){0};
    const char *version = NULL;
    EACH (wheel, found) {
        if (version_field(wheel->version, 0) != major || starts_with(wheel->name, "nvidia-cudnn-frontend"))
            continue;
        if (version) /* the wheels for two CUDA versions share one folder, so only the file knows which came last */
            return NULL;
        version = wheel->version;
    }
    return version;
}

static const char *from_variable(const char *real, unsigned major)
{
    const char *part = major >= 9 ? "graph" : "ops_infer";
    const char *path = format("%s/libcudnn_%s.so.%u", path_parent(real), part, major);
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    unsigned char bytes[3];
    return fd >= 0 && elf_file_variable(fd, format("cudnn_%s_version", part), bytes, sizeof bytes)
               ? format("%u.%u.%u", bytes[2], bytes[1], bytes[0])
               : NULL;
}

static const char *defined_as(const char *header, const char *macro)
{
    const char *line = header ? strstr(header, format("#define %s", macro)) : NULL;
    const char *rest = line ? line + strlen("#define ") + strlen(macro) : "";
    return or_else(version_at(rest + strspn(rest, " \t")), "0");
}

static const char *from_header(const char *real, unsigned major)
{
    const char *folder = path_parent(real);
    const char *prefix = path_parent(ends_with(folder, image_processor->triplet) ? path_parent(folder) : folder);
    const char *header =
        file_text(path_join(prefix, major >= 8 ? "include/cudnn_version.h" : "include/cudnn.h"), MOST_HEADER_BYTES);
    return format("%s.%s.%s", defined_as(header, "CUDNN_MAJOR"), defined_as(header, "CUDNN_MINOR"),
                  defined_as(header, "CUDNN_PATCHLEVEL"));
}

const char *cudnn_version_at(const char *path)
{
    static const char *(*const sources[])(const char *real, unsigned major) = {from_name, from_wheel, from_variable,
                                                                               from_header};
    const unsigned major = version_field(after(path_name(path), STEM), 0);
    const char *real = or_else(path_real(path), path);
    EACH_IN_ARRAY (source, sources) {
        const char *version = (*source)(real, major);
        if (version && strchr(version, '.') && version_field(version, 0) == major)
            return format("%u.%u.%u", major, version_field(version, 1), version_field(version, 2));
    }
    return format("%u", major);
}

/* From cuDNN 8 on, libcudnn only forwards calls to sub-libraries, which it opens by name. Its RUNPATH is its own
 * folder. */
const char *cudnn_lacking_part(const struct search *search, const char *path)
{
    const unsigned major = version_field(after(path_name(path), STEM), 0);
    if (major < 8)
        return NULL;
    const struct strings parts =
        split(major == 8 ? "ops_infer ops_train cnn_infer cnn_train adv_infer adv_train" : "graph ops cnn adv", " ");
    EACH (part, parts) {
        const char *name = format("libcudnn_%s.so", *part), *soname = format("%s.%u", name, major);
        if (!is_regular_file(path_join(path_parent(path), soname)) && !search_find(search, soname) &&
            file_text_after(path, name, 1))
            return soname;
    }
    return NULL;
}

static const char *newest_in(struct strings folders)
{
    EACH (folder, folders) {
        if (!is_directory(*folder))
            continue;
        for (unsigned major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--) {
            const char *path = format("%s/" STEM "%u", *folder, major);
            if (is_regular_file(path))
                return path;
        }
    }
    return NULL;
}

static const char *first_cudnn(const struct search *search)
{
    const char *path = newest_in(search_before_cache(search));
    for (unsigned major = NEWEST_MAJOR; !path && major >= OLDEST_MAJOR; major--)
        path = loader_find(search->image, format(STEM "%u", major));
    return path ? path : newest_in(search_after_cache(search));
}

const char *cudnn_version_in(const struct search *search, struct strings first)
{
    const char *path = newest_in(first);
    path = path ? path : first_cudnn(search);
    return path ? cudnn_version_at(path) : NULL;
}

const char *cudnn_other(const struct search *search)
{
    const char *path = first_cudnn(search);
    return path ? format("cuDNN %s in %s", cudnn_version_at(path), path_parent(path)) : NULL;
}
