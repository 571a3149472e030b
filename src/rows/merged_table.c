#include "rows/merged_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "model/expansion.h"
#include "model/table_state.h"
#include "rows/merged_schemas.h"

/* Steps through a list like "1-64,70". */
static bool next_range(const char **ids, uint64_t *first, uint64_t *last)
{
    char *end = NULL;
    *first = *last = strtoull(*ids, &end, 10);
    if (end == *ids) {
        return false;
    }
    if (*end == '-') {
        *last = strtoull(end + 1, &end, 10);
    }
    *ids = end + (*end == ',');
    return true;
}

static bool lists(const char *ids, const struct zt_table *table)
{
    uint32_t id = zt_table_history_id(table);
    for (uint64_t first = 0, last = 0; next_range(&ids, &first, &last);) {
        if (first <= id && id <= last) {
            return true;
        }
    }
    return false;
}

static size_t count_ids(const char *ids)
{
    size_t count = 0;
    for (uint64_t first = 0, last = 0; next_range(&ids, &first, &last);) {
        count += last - first + 1;
    }
    return count;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static const char *list_ids(struct zt_arena *arena, const struct zt_shards *shards)
{
    int64_t *ids = zt_arena_alloc(arena, shards->count, sizeof *ids);
    for (size_t i = 0; i < shards->count; i++) {
        ids[i] = zt_table_history_id(shards->items[i].table);
    }
    qsort(ids, shards->count, sizeof *ids, compare_numbers);
    ZT_LOCAL_BUF(text);
    for (size_t first = 0, last = 0; first < shards->count; first = ++last) {
        while (last + 1 < shards->count && ids[last + 1] == ids[last] + 1) {
            last++;
        }
        zt_buf_printf(&text, "%s%" PRId64, first ? "," : "", ids[first]);
        if (last > first) {
            zt_buf_printf(&text, "-%" PRId64, ids[last]);
        }
    }
    return zt_arena_text(arena, zt_buf_text(&text));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct zt_shard *)a)->name, ((const struct zt_shard *)b)->name);
}

static bool is_loaded(const struct zt_table *table)
{
    return table->state != ZT_TABLE_UNLOADED && table->schema_count > 0;
}

/* A shard that arrives later has no part in the days before. */
static int64_t complete_until(const struct zt_table *table, const struct zt_progress *progress)
{
    if (is_loaded(table) || !table->arrival.is_late) {
        return zt_table_complete_until(table, progress->complete_until);
    }
    return table->arrival.time ? ZT_MIN(table->arrival.time, progress->complete_until)
                               : progress->complete_until;
}

static void gather_progress(struct zt_shards *shards, const struct zt_store_state *state,
                            const struct zt_table *const *tables, size_t count)
{
    struct zt_progress *least = &shards->progress;
    *least = *zt_table_progress(state, tables[0]);
    const struct zt_table *worst = tables[0];
    shards->status = zt_table_status(worst);
    bool are_together = true;
    for (size_t i = 0; i < count; i++) {
        const struct zt_table *table = tables[i];
        const struct zt_progress *own = zt_table_progress(state, table);
        if (table->cohort != tables[0]->cohort && own->has_position &&
            !zt_position_reached(&own->position, &least->position)) {
            least->position = own->position;
        }
        least->sequence = ZT_MAX(least->sequence, own->sequence);
        least->position_time = ZT_MIN(least->position_time, own->position_time);
        least->caught_up_at = ZT_MIN(least->caught_up_at, own->caught_up_at);
        least->complete_until = ZT_MIN(least->complete_until, complete_until(table, own));
        are_together &= table->cohort == tables[0]->cohort && is_loaded(table) &&
                        table->state != ZT_TABLE_SUSPENDED && !zt_table_awaits_refile(table);
        enum zt_table_status status =
            zt_table_status_of_both(shards->status, zt_table_status(table));
        worst = status != shards->status ? table : worst;
        shards->status = status;
    }
    shards->worst = worst;
    shards->stand_apart = !are_together;
}

/* History is whole only where every shard's is. */
static void add_retention(struct zt_retention *merged, const struct zt_retention *own)
{
    merged->horizon = ZT_MAX(merged->horizon, own->horizon);
    merged->last_pruned = ZT_MAX(merged->last_pruned, own->last_pruned);
    merged->first_labelled = ZT_MAX(merged->first_labelled, own->first_labelled);
}

static void gather_facts(struct zt_arena *arena, struct zt_table *merged,
                         const struct zt_mapping *mapping)
{
    const struct zt_shards *shards = merged->shards;
    merged->load_time = shards->items->table->load_time;
    merged->first_run = INT64_MAX;
    uint64_t changes = 0;
    for (size_t i = 0; i < shards->count; i++) {
        const struct zt_table *table = shards->items[i].table;
        if (zt_moment_instant(table->load_time) < zt_moment_instant(merged->load_time)) {
            merged->load_time = table->load_time;
        }
        merged->first_run = ZT_MIN(merged->first_run, table->first_run);
        /* Each refile gives it a higher id. */
        merged->withdrawals += table->withdrawals + (table->first_id ? table->id : 0);
        merged->revision += table->revision;
        add_retention(&merged->retention, &table->retention);
        changes = ZT_MAX(changes, zt_table_revision(table, mapping) - table->revision);
        for (size_t e = 0; e < table->erasure_count; e++) {
            struct zt_table_erasure *entry =
                ZT_APPEND(arena, merged->erasures, merged->erasure_count);
            *entry = table->erasures[e];
            /* At an earlier cut, a live key would lack the row that it has kept. */
            entry->is_done &= !shards->is_cut || entry->sequence <= shards->progress.sequence;
            entry->sequence = 0; /* it was not ordered for these chains */
        }
        for (size_t r = 0; r < table->repair_count; r++) {
            *ZT_APPEND(arena, merged->repairs, merged->repair_count) = table->repairs[r];
        }
        const struct zt_gap *gap = table->gap_count ? &table->gaps[table->gap_count - 1] : NULL;
        if (gap && (!merged->gaps || gap->to > merged->gaps->to)) {
            merged->gaps = &table->gaps[table->gap_count - 1];
            merged->gap_count = 1;
        }
    }
    if (merged->repairs) {
        qsort(merged->repairs, merged->repair_count, sizeof *merged->repairs, compare_numbers);
    }
    /* A shard that comes with rows may date them in days that were complete. */
    int64_t first_end = zt_day_start(zt_day_of(zt_moment_instant(merged->load_time)) + 1);
    for (size_t i = 0;
         (mapping->source.start_from || mapping->source.deleted_at) && i < shards->count; i++) {
        const struct zt_table *table = shards->items[i].table;
        merged->revision +=
            table->loaded_rows > 0 && zt_moment_instant(table->load_time) >= first_end;
    }
    *ZT_APPEND(arena, merged->publications, merged->publication_count) = (struct zt_publication){
        mapping->target, zt_arena_text(arena, zt_table_fingerprint(merged, mapping).text), changes};
}

static const struct zt_table *merge(struct zt_arena *arena, const struct zt_store_state *state,
                                    const struct zt_mapping *mapping,
                                    const struct zt_table *const *tables, size_t count,
                                    const struct zt_merge_mark *mark)
{
    struct zt_shards *shards = zt_arena_alloc(arena, 1, sizeof *shards);
    struct zt_table *merged = zt_arena_alloc(arena, 1, sizeof *merged);
    struct zt_table_name name = zt_mapping_source(mapping);
    *merged = (struct zt_table){.database = name.database, .name = name.table, .shards = shards};
    gather_progress(shards, state, tables, count);
    shards->is_cut = mark && shards->stand_apart;
    bool is_misfiled = false;
    for (size_t i = 0; i < count; i++) {
        const struct zt_table *table = tables[i];
        bool is_new = mark && !lists(mark->ids, table);
        merged->loaded_rows += table->loaded_rows;
        is_misfiled |= table->is_misfiled;
        if (is_loaded(table) && !(is_new && shards->is_cut)) {
            *ZT_APPEND(arena, shards->items, shards->count) = (struct zt_shard){
                table, zt_arena_printf(arena, "%s.%s", table->database, table->name),
                .is_new = is_new};
        }
    }
    shards->ids = list_ids(arena, shards);
    if (shards->count == 0 || is_misfiled ||
        (shards->stand_apart && !shards->is_cut && shards->progress.complete_until == 0)) {
        return merged;
    }
    if (mark && shards->is_cut) {
        shards->progress.sequence = mark->sequence;
        shards->progress.complete_until =
            mark->complete_through == ZT_NO_DAY ? 0 : zt_day_start(mark->complete_through + 1);
    }
    qsort(shards->items, shards->count, sizeof *shards->items, compare_names);
    gather_facts(arena, merged, mapping);
    zt_merge_schemas(arena, mapping, shards, merged);
    bool is_cut_pruned =
        shards->is_cut && shards->progress.sequence < merged->retention.last_pruned;
    merged->state = is_cut_pruned ? ZT_TABLE_UNLOADED : ZT_TABLE_FOLLOWED;
    return merged;
}

const struct zt_table *zt_merge_tables(struct zt_arena *arena, const struct zt_store_state *state,
                                       const struct zt_mapping *mapping,
                                       const struct zt_table *const *tables, size_t count)
{
    return merge(arena, state, mapping, tables, count, NULL);
}

static const struct zt_table *find(struct zt_arena *arena, const struct zt_store_state *state,
                                   const struct zt_mapping *mapping,
                                   const struct zt_merge_mark *mark)
{
    if (mapping->merge == ZT_MERGE_NONE) {
        return zt_store_find_mapped(state, &mapping->source);
    }
    /* By the store's records, since the settings may not have heard of the newest shard yet. */
    const struct zt_table **tables = NULL;
    size_t count = 0;
    for (size_t i = 0; i < state->table_count; i++) {
        if (zt_pattern_has_shard(mapping->pattern, state->tables[i], &state->discovery)) {
            *ZT_APPEND(arena, tables, count) = state->tables[i];
        }
    }
    return count ? merge(arena, state, mapping, tables, count, mark) : NULL;
}

const struct zt_table *zt_published_table(struct zt_arena *arena,
                                          const struct zt_store_state *state,
                                          const struct zt_mapping *mapping)
{
    return find(arena, state, mapping, NULL);
}

const struct zt_table *zt_published_table_from(struct zt_arena *arena,
                                               const struct zt_store_state *state,
                                               const struct zt_mapping *mapping,
                                               const struct zt_merge_mark *mark)
{
    static const struct zt_merge_mark nothing = {"", 0, ZT_NO_DAY};
    return find(arena, state, mapping, mark ? mark : &nothing);
}

/* A restored store may give the shards that it replays other ids, so then only their number tells.
 */
bool zt_merge_has_lost(const struct zt_store_state *state, const struct zt_table *table,
                       const char *ids, bool is_restored)
{
    size_t lost = count_ids(ids);
    for (size_t i = 0; lost > 0 && i < state->table_count; i++) {
        lost -= lists(ids, state->tables[i]);
    }
    return lost > 0 && !(is_restored && zt_table_part_count(table) >= count_ids(ids));
}

bool zt_merge_has_all(const struct zt_table *table, const char *ids)
{
    size_t count = 0;
    for (size_t i = 0; table->shards && i < table->shards->count; i++) {
        count += lists(ids, table->shards->items[i].table);
    }
    return count == count_ids(ids);
}

const char *zt_merge_own_name(const struct zt_table *table, size_t part, const char *name)
{
    const struct zt_shard *shard = table->shards ? &table->shards->items[part] : NULL;
    if (!shard || zt_table_resolve(shard->table, name)) {
        return name;
    }
    for (size_t s = shard->table->schema_count; s-- > 0;) {
        const struct zt_schema *own = &shard->table->schemas[s];
        size_t index = zt_schema_find_name(&table->schemas[shard->schemas[s].merged], name);
        if (index < own->column_count) {
            return own->columns[index].name;
        }
    }
    return name;
}

void zt_merge_describe(struct zt_buf *out, const struct zt_table *table)
{
    if (table->shards) {
        zt_buf_printf(out, " merged %s", table->shards->matching);
        for (size_t s = 0; s < table->schema_count; s++) {
            zt_buf_printf(out, ";%s", table->shards->signature[s]);
        }
    }
}

int64_t zt_merge_whole_until(const struct zt_table *table, int64_t until)
{
    const struct zt_shards *shards = table->shards;
    if (!shards || !shards->stand_apart || until <= shards->progress.complete_until) {
        return until;
    }
    zt_log_warning("the shard %s.%s is behind the others, so all are read as they stood at %s",
                   shards->worst->database, shards->worst->name,
                   zt_instant_text(shards->progress.complete_until).text);
    return shards->progress.complete_until;
}
