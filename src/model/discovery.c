#include "model/discovery.h"

#include "base/text.h"

bool zt_discovery_has_run(const struct zt_discovery *discovery, const char *pattern)
{
    for (size_t i = 0; i < discovery->pattern_count; i++) {
        if (strcmp(discovery->patterns[i], pattern) == 0) {
            return true;
        }
    }
    return false;
}

struct zt_skipped *zt_discovery_find_skipped(const struct zt_discovery *discovery,
                                             struct zt_table_name name)
{
    for (size_t i = 0; i < discovery->skipped_count; i++) {
        if (zt_table_name_equal(discovery->skipped[i].name, name, discovery->folds_names)) {
            return &discovery->skipped[i];
        }
    }
    return NULL;
}

struct zt_database *zt_discovery_find_database(const struct zt_discovery *discovery,
                                               const char *name)
{
    for (size_t i = 0; i < discovery->database_count; i++) {
        struct zt_database *each = &discovery->databases[i];
        if (discovery->folds_names ? zt_text_same_name(each->name, name)
                                   : strcmp(each->name, name) == 0) {
            return each;
        }
    }
    return NULL;
}

void zt_discovery_skip(struct zt_arena *arena, struct zt_discovery *discovery,
                       struct zt_table_name name, const char *reason)
{
    struct zt_skipped *old = zt_discovery_find_skipped(discovery, name);
    if (reason) {
        *(old ? old : ZT_APPEND(arena, discovery->skipped, discovery->skipped_count)) =
            (struct zt_skipped){zt_table_name_copy(arena, name), zt_arena_text(arena, reason)};
    } else if (old) {
        *old = discovery->skipped[--discovery->skipped_count];
    }
}

void zt_discovery_note_database(struct zt_arena *arena, struct zt_discovery *discovery,
                                const char *name, const char *collation)
{
    struct zt_database *old = zt_discovery_find_database(discovery, name);
    *(old ? old : ZT_APPEND(arena, discovery->databases, discovery->database_count)) =
        (struct zt_database){zt_arena_text(arena, name),
                             collation ? zt_arena_text(arena, collation) : NULL};
}
