#include "cli/reading.h"

#include "control/client.h"
#include "rows/merged_table.h"
#include "store/erasures.h"

bool zt_reading_open(struct zt_reading *reading, const struct zt_invocation *call,
                     const struct zt_mapping *mapping, struct zt_error *err)
{
    reading->folder = call->settings.store_path;
    reading->store = zt_client_open_store(call->settings.store_path, NULL, err);
    reading->view = reading->store ? zt_view_open(reading->store, err) : NULL;
    if (reading->view) {
        zt_reading_turn_to(reading, mapping);
    }
    return reading->view != NULL;
}

void zt_reading_turn_to(struct zt_reading *reading, const struct zt_mapping *mapping)
{
    reading->table = zt_published_table(&reading->arena, zt_view_state(reading->view), mapping);
}

void zt_reading_close(struct zt_reading *reading)
{
    zt_view_close(reading->view);
    zt_store_close(reading->store);
    zt_arena_free(&reading->arena);
    *reading = (struct zt_reading){0};
}

bool zt_reading_need_rows(const struct zt_reading *reading, const struct zt_mapping *mapping,
                          struct zt_error *err)
{
    if (!reading->table && mapping->source.renamed_from.table) {
        return ZT_FAIL(err, ZT_FAILED,
                       "`renamed_from` has not been applied to %s.%s: `ziptail run` or a reload "
                       "does that, and `ziptail check` shows what stands in the way",
                       mapping->source.database, mapping->source.table);
    }
    if (reading->table && reading->table->state != ZT_TABLE_UNLOADED) {
        ZT_LOCAL_ERASURES(erasures);
        return zt_erasures_read(&erasures, reading->folder, err) &&
               zt_erasures_check(&erasures, zt_view_state(reading->view), reading->table, err);
    }
    return ZT_FAIL(err, ZT_FAILED,
                   "the first load of %s.%s is not done; `ziptail run` does it, and "
                   "`ziptail status` shows how far it is",
                   zt_mapping_source(mapping).database, zt_mapping_source(mapping).table);
}
