#include "schema/publications.h"

#include "model/renaming.h"

static void note(struct zt_arena *arena, struct zt_table *table, const struct zt_mapping *mapping)
{
    struct zt_fingerprint fingerprint = zt_table_fingerprint(table, mapping);
    size_t i = 0;
    while (i < table->publication_count &&
           strcmp(table->publications[i].target, mapping->target) != 0) {
        i++;
    }
    bool is_known = i < table->publication_count;
    if (is_known && strcmp(table->publications[i].fingerprint, fingerprint.text) == 0) {
        return;
    }
    struct zt_publication publication = {zt_arena_text(arena, mapping->target),
                                         zt_arena_text(arena, fingerprint.text),
                                         zt_table_revision(table, mapping) - table->revision};
    *(is_known ? &table->publications[i]
               : ZT_APPEND(arena, table->publications, table->publication_count)) = publication;
}

void zt_publications_note(struct zt_arena *arena, struct zt_table *table,
                          const struct zt_settings *settings)
{
    for (const struct zt_mapping *mapping = NULL;
         (mapping = zt_next_mapping_of(settings, zt_table_mapped_name(table), mapping));) {
        if (!mapping->problem) {
            note(arena, table, mapping);
        }
    }
}
