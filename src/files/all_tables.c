#include "files/all_tables.h"

#include "files/manifest.h"
#include "model/table_state.h"
#include "store/shards.h"

bool zt_files_check_in_step(const struct zt_table *table, const struct zt_mapping *mapping,
                            struct zt_error *err)
{
    const char *cause = "it is catching up";
    table = table && table->shards ? table->shards->worst : table;
    switch (zt_table_status(table)) {
    case ZT_STATUS_WAITING:
    case ZT_STATUS_LOADING:
        cause = "its first load is not done";
        break;
    case ZT_STATUS_RESCANNING:
        cause = "its rescan is not done";
        break;
    case ZT_STATUS_HELD:
        cause = "it is held, and `ziptail status` says why";
        break;
    default:
        if (table && table->cohort == ZT_MAIN_COHORT) {
            return true;
        }
    }
    return ZT_FAIL(err, ZT_INCOMPLETE, "%s is behind: %s", mapping->target, cause);
}

const char *zt_files_folder_of(struct zt_arena *arena, const char *parent,
                               const struct zt_mapping *mapping, struct zt_error *err)
{
    const char *name = mapping->target;
    if (strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        zt_error_set(err, ZT_NEEDS_FIX,
                     "'%s' cannot name a folder: give the mapping another `target`, or export it "
                     "with --table",
                     name);
        return NULL;
    }
    return zt_arena_printf(arena, "%s/%s", parent, name);
}

bool zt_files_check_parent(const char *parent, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_manifest manifest;
    return zt_manifest_read(&arena, parent, &manifest, err) &&
           (!manifest.store ||
            ZT_FAIL(err, ZT_USAGE,
                    "%s holds the partitions of %s, and several tables are mapped: add --table, or "
                    "give --output a folder for them all",
                    parent, manifest.source));
}
