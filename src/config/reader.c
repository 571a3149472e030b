#include "config/reader.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

ZT_PRINTF(3, 0)
static void report(struct zt_config_reader *reader, size_t line, const char *format, va_list args)
{
    char message[sizeof reader->findings->first.message];
    vsnprintf(message, sizeof message, format, args);
    ZT_LOCAL_BUF(printable);
    zt_text_add_printable(&printable, zt_bytes_text(message));
    zt_findings_problem(reader->findings, "%s:%zu: %s", reader->path, line,
                        zt_buf_text(&printable));
}

void zt_config_problem(struct zt_config_reader *reader, struct zt_node *node, const char *format,
                       ...)
{
    reader->flaws++;
    if (!node->is_reported) {
        node->is_reported = true;
        va_list args;
        va_start(args, format);
        report(reader, node->line, format, args);
        va_end(args);
    }
}

void zt_config_problem_at(struct zt_config_reader *reader, size_t line, const char *format, ...)
{
    reader->flaws++;
    va_list args;
    va_start(args, format);
    report(reader, line, format, args);
    va_end(args);
}

const struct zt_node_entry *zt_config_entry(const struct zt_node *section, const char *key)
{
    for (size_t i = 0; section && section->kind == ZT_NODE_SECTION && i < section->count; i++) {
        if (strcmp(section->entries[i].key->text, key) == 0) {
            return &section->entries[i];
        }
    }
    return NULL;
}

bool zt_config_lacks(struct zt_config_reader *reader, const struct zt_node *section,
                     const char *key)
{
    if (zt_config_entry(section, key)) {
        return false;
    }
    bool is_in_doubt = section->has_stray || zt_index_get(&reader->misplaced, key);
    reader->flaws += is_in_doubt;
    return !is_in_doubt;
}

void zt_config_require(struct zt_config_reader *reader, const struct zt_node *section,
                       const char *key, const char *fix)
{
    if (zt_config_lacks(reader, section, key)) {
        zt_config_problem_at(reader, section->line, "'%s' is missing; %s", key, fix);
    }
}
