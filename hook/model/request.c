#include "model/request.h"

#include <string.h>

bool list_has(const struct word_list *list, const char *word)
{
    EACH (item, list->words)
        if (equal_nocase(*item, word))
            return true;
    return false;
}

bool list_asks(const struct word_list *list)
{
    return list->words.count && !list_has(list, "void");
}

const char *list_all_or_none(const struct word_list *list)
{
    EACH (word, list->words)
        if (equal_nocase(*word, "all") || equal_nocase(*word, "none"))
            return *word;
    return NULL;
}

bool list_names_devices(const struct word_list *list)
{
    return list_asks(list) && !list_all_or_none(list);
}

bool request_allows_extra(const struct request *request, const char *variable, const char *extra, bool has_gpu)
{
    if (request->trust != TRUST_NONE && origin_of(&request->origins, variable) == ORIGIN_USER)
        return true;
    return has_gpu && strings_contain(request->settings->unprivileged_features, extra);
}

bool request_wants_gpu(const struct request *request)
{
    if (list_has(&request->devices, "void"))
        return false;
    return list_asks(&request->offered) || list_asks(&request->devices) || list_asks(&request->amd_devices);
}

/* Root does not parse requirements. It only looks for the key where a term can start, with an operator after it. */
bool request_requires(const struct request *request, const char *key)
{
    EACH (declared, request->requirements) {
        for (const char *at = declared->text; !declared->nvidia_grammar && *(at += strspn(at, ",\"'" BLANKS));) {
            const char *rest = after_nocase(at, key);
            if (rest && strspn(rest + strspn(rest, BLANKS), "<>=!"))
                return true;
            at += strcspn(at, "," BLANKS);
        }
    }
    return false;
}

bool list_gives_devices(const struct word_list *list)
{
    return list_asks(list) && !equal_nocase(list_all_or_none(list), "none");
}
