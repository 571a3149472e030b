#include "config/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

#define CREDENTIALS "CREDENTIALS_DIRECTORY"

const struct zt_node *zt_config_section(struct zt_config_reader *reader,
                                        const struct zt_node *section, const char *key)
{
    const struct zt_node_entry *entry = zt_config_entry(section, key);
    if (!entry) {
        return NULL;
    }
    /* The check of the keys has reported both. */
    bool is_section = entry->value->kind == ZT_NODE_SECTION || entry->value->kind == ZT_NODE_NULL;
    reader->flaws += !is_section || entry->value->has_stray;
    return is_section ? entry->value : NULL;
}

struct zt_node *zt_config_secret(struct zt_config_reader *reader, const struct zt_node *section,
                                 const char *key)
{
    const struct zt_node_entry *entry = zt_config_entry(section, key);
    if (!entry) {
        return NULL;
    }
    struct zt_node *value = entry->value;
    if (value->kind == ZT_NODE_NULL) {
        zt_config_problem(reader, value,
                          "'%s' has no value; give one or remove the key (text like null, or that "
                          "starts with # or &, needs quotes)",
                          key);
    } else if (value->kind != ZT_NODE_TEXT) {
        zt_config_problem(reader, value,
                          "'%s' takes one value, not a list or keys (text that starts with [ or { "
                          "needs quotes)",
                          key);
    } else if (value->runs_on) {
        zt_config_problem(reader, value,
                          "the value of '%s' runs on into the next line; check that line's "
                          "indentation and colon",
                          key);
    } else {
        return value;
    }
    return NULL;
}

struct zt_node *zt_config_text(struct zt_config_reader *reader, const struct zt_node *section,
                               const char *key)
{
    struct zt_node *value = zt_config_secret(reader, section, key);
    if (!value) {
        return NULL;
    }
    size_t size = strlen(value->text);
    if (size == 0) {
        zt_config_problem(reader, value, "'%s' is empty; give a value or remove the key", key);
        return NULL;
    }
    if (isspace((uint8_t)value->text[0]) || isspace((uint8_t)value->text[size - 1])) {
        zt_config_problem(reader, value, "'%s' starts or ends with white space; remove that", key);
        return NULL;
    }
    return value;
}

uint64_t zt_config_number(struct zt_config_reader *reader, const struct zt_node *section,
                          const char *key, uint64_t highest)
{
    struct zt_node *value = zt_config_text(reader, section, key);
    if (!value) {
        return 0;
    }
    ZT_LOCAL_BUF(digits);
    for (const char *at = value->text; *at; at++) {
        if (*at != '_') {
            zt_buf_add_byte(&digits, (uint8_t)*at);
        }
    }
    uint64_t number = 0;
    if (!zt_text_to_number(zt_buf_bytes(&digits), &number) || number == 0 || number > highest) {
        zt_config_problem(reader, value,
                          "'%s' must be a whole number from 1 to %" PRIu64 ", in digits alone", key,
                          highest);
        return 0;
    }
    return number;
}

int zt_config_find_word(const char *words, const char *text)
{
    for (int index = 0; *words; index++) {
        size_t size = strcspn(words, ",");
        size_t same = 0;
        while (same < size &&
               words[same] == (text[same] == '-' ? '_' : tolower((uint8_t)text[same]))) {
            same++;
        }
        if (same == size && !text[same]) {
            return index;
        }
        words += size + strspn(words + size, ", ");
    }
    return -1;
}

unsigned zt_config_choice(struct zt_config_reader *reader, const struct zt_node *section,
                          const char *key, const char *words)
{
    struct zt_node *value = zt_config_text(reader, section, key);
    int index = value ? zt_config_find_word(words, value->text) : 0;
    if (index < 0) {
        zt_config_problem(reader, value, "'%s' cannot be '%.64s'; write one of: %s", key,
                          value->text, words);
        return 0;
    }
    return (unsigned)index;
}

bool zt_config_flag(struct zt_config_reader *reader, const struct zt_node *section, const char *key)
{
    return zt_config_choice(reader, section, key, "false, true, no, yes, off, on") % 2;
}

const char *zt_config_path(struct zt_config_reader *reader, const struct zt_node *section,
                           const char *key)
{
    static const char credentials[] = "${" CREDENTIALS "}/";
    struct zt_node *value = zt_config_text(reader, section, key);
    if (!value) {
        return NULL;
    }
    const char *folder = reader->folder;
    const char *path = value->text;
    if (strncmp(path, credentials, strlen(credentials)) == 0) {
        const char *given = getenv(CREDENTIALS);
        folder = given && *given ? given : folder;
        path += strlen(credentials);
    } else if (*path == '/') {
        return path;
    } else if (*path == '~' || *path == '$') {
        zt_config_problem(reader, value,
                          "'%s' is not expanded as in a shell; write the path out "
                          "(only a leading %s is replaced)",
                          key, credentials);
        return NULL;
    }
    while (strncmp(path, "./", 2) == 0) {
        path += 2;
    }
    return zt_arena_printf(reader->arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
}
