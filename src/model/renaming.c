#include "model/renaming.h"

#include <ctype.h>

/* Each holds a copy of the record. Rotated tables would pile them up. */
#define MOST_DEPARTURES 4

struct zt_table_name zt_table_own_name(const struct zt_table *table)
{
    return (struct zt_table_name){table->database, table->name};
}

struct zt_table_name zt_table_mapped_name(const struct zt_table *table)
{
    return zt_table_awaits_rename(table) ? table->renaming.to : zt_table_own_name(table);
}

bool zt_table_awaits_rename(const struct zt_table *table)
{
    return table->renaming.to.table;
}

bool zt_table_is_set_aside(const struct zt_table *table)
{
    const char *name = table->name;
    size_t stem = strlen(name);
    while (stem > 0 && isdigit((unsigned char)name[stem - 1])) {
        stem--;
    }
    return table->first_name.table && name[stem] &&
           ((stem >= 1 && name[stem - 1] == '~') ||
            (stem >= strlen(ZT_RETIRED_MARK) &&
             strncmp(name + stem - strlen(ZT_RETIRED_MARK), ZT_RETIRED_MARK,
                     strlen(ZT_RETIRED_MARK)) == 0));
}

bool zt_renaming_is_applied(const struct zt_table *table, const struct zt_capture_rules *rules)
{
    return !rules->renamed_from.table ||
           zt_table_name_equal(table->renaming.from, rules->renamed_from, false);
}

void zt_renaming_claim(struct zt_arena *arena, struct zt_table *table,
                       const struct zt_capture_rules *rules, const struct zt_departure *departure,
                       bool folds_names)
{
    zt_renaming_drop_claim(table);
    table->renaming = (struct zt_renaming){
        .from = zt_table_name_copy(arena, rules->renamed_from),
        .to = zt_table_name_copy(arena, zt_source_name(rules)),
        .earlier_from = table->renaming.from,
        .is_proven = departure &&
                     zt_table_name_equal(departure->successor, zt_source_name(rules), folds_names),
    };
    zt_renaming_move(arena, table, zt_table_own_name(table), folds_names);
}

void zt_renaming_drop_claim(struct zt_table *table)
{
    if (zt_table_awaits_rename(table)) {
        table->renaming = (struct zt_renaming){.from = table->renaming.earlier_from};
    }
}

/* Any other rename may be the first half of a schema change through a copy. */
bool zt_renaming_follows(const struct zt_table *table, struct zt_table_name successor,
                         bool makes_way, bool folds_names)
{
    return zt_table_awaits_rename(table) &&
           (makes_way || table->renaming.is_proven ||
            zt_table_name_equal(successor, table->renaming.to, folds_names));
}

void zt_renaming_move(struct zt_arena *arena, struct zt_table *table, struct zt_table_name name,
                      bool folds_names)
{
    if (!table->first_name.table) {
        table->first_name = zt_table_own_name(table);
    }
    if (zt_table_name_equal(name, table->renaming.to, folds_names)) {
        name = table->renaming.to;
        table->renaming = (struct zt_renaming){.from = table->renaming.from};
        table->departures = NULL;
        table->departure_count = 0;
    }
    name = zt_table_name_copy(arena, name);
    table->database = name.database;
    table->name = name.table;
}

/* Gives the record a list of its own, without those that no mapping could want any more. */
static void renew(struct zt_arena *arena, struct zt_table *table, size_t from)
{
    const struct zt_departure *old = table->departures;
    size_t count = table->departure_count;
    table->departures = NULL;
    table->departure_count = 0;
    for (size_t i = from; i < count; i++) {
        if (old[i].successor.table || !old[i].is_replaced || old[i].is_followed) {
            *ZT_APPEND(arena, table->departures, table->departure_count) = old[i];
        }
    }
}

void zt_departures_add(struct zt_arena *arena, struct zt_table *table,
                       struct zt_departure departure)
{
    renew(arena, table,
          table->departure_count >= MOST_DEPARTURES && table->departures[0].is_replaced &&
              !table->departures[0].is_followed);
    departure.successor = zt_table_name_copy(arena, departure.successor);
    *ZT_APPEND(arena, table->departures, table->departure_count) = departure;
}

void zt_departures_move(struct zt_arena *arena, struct zt_table *table, size_t index,
                        struct zt_table_name successor)
{
    table->departures = (void *)zt_arena_copy(arena, table->departures,
                                              table->departure_count * sizeof *table->departures);
    table->departures[index].successor = zt_table_name_copy(arena, successor);
    renew(arena, table, 0);
}

void zt_departures_note_replacement(struct zt_arena *arena, struct zt_table *table)
{
    renew(arena, table, 0);
    for (size_t i = 0; i < table->departure_count; i++) {
        table->departures[i].is_replaced |= !table->departures[i].is_followed;
    }
    renew(arena, table, 0);
}

const struct zt_departure *zt_departures_unreplaced(const struct zt_table *table)
{
    for (size_t i = 0; i < table->departure_count; i++) {
        if (!table->departures[i].is_replaced && !table->departures[i].is_followed) {
            return &table->departures[i];
        }
    }
    return NULL;
}

const struct zt_departure *zt_departures_first_followed(const struct zt_table *table)
{
    for (size_t i = 0; i < table->departure_count; i++) {
        if (table->departures[i].is_followed) {
            return &table->departures[i];
        }
    }
    return NULL;
}

const struct zt_departure *zt_departures_choose(const struct zt_table *table,
                                                struct zt_table_name name, bool folds_names)
{
    for (size_t i = table->departure_count; i-- > 0;) {
        const struct zt_departure *departure = &table->departures[i];
        if (!departure->is_followed &&
            zt_table_name_equal(departure->successor, name, folds_names)) {
            return departure;
        }
    }
    return zt_departures_unreplaced(table);
}

bool zt_departures_has_stray(const struct zt_table *table, bool folds_names)
{
    const struct zt_departure *departure =
        zt_table_awaits_rename(table) && !table->renaming.is_proven
            ? zt_departures_choose(table, table->renaming.to, folds_names)
            : NULL;
    return departure && zt_table_name_equal(departure->successor, table->renaming.to, folds_names);
}

const char *zt_renaming_advice(struct zt_arena *arena, const struct zt_settings *settings,
                               const struct zt_table *table, struct zt_table_name successor)
{
    /* A mapping of its own would take a shard's history out of the merged table. */
    for (const struct zt_mapping *mapping = NULL;
         (mapping = zt_next_mapping_of(settings, zt_table_mapped_name(table), mapping));) {
        if (mapping->merge != ZT_MERGE_NONE) {
            return zt_arena_printf(arena, "its rows go on in %s only if %s takes that name too",
                                   mapping->target, mapping->pattern->text);
        }
    }
    return zt_arena_printf(arena,
                           "for its history to go on there, set `source: %s` and `renamed_from: "
                           "%s`, while the source still has the log",
                           zt_table_name_text(arena, successor),
                           zt_table_name_text(arena, zt_table_mapped_name(table)));
}
