/* What the store knows of one source table, besides its chains. Plain data in an arena.
 * Text may be NULL where it does not apply. model/table_state.h alone edits `state`, `suspension`,
 * `cascaded_since`, `hold` and the gaps. */
#ifndef ZT_MODEL_TABLE_H
#define ZT_MODEL_TABLE_H

#include "model/definition.h"
#include "model/erasure.h"
#include "model/operation.h"
#include "model/position.h"
#include "model/schema.h"
#include "model/settings.h"

/* What its chains are worth. The numbers are part of the store's format. */
enum zt_table_state {
    ZT_TABLE_UNLOADED,  /* its first load is not done; readers see no chains */
    ZT_TABLE_FOLLOWED,  /* its chains are exact at its cohort's position */
    ZT_TABLE_DROPPED,   /* the source has no such table, and every chain is closed */
    ZT_TABLE_SUSPENDED, /* waits for a rescan */
};

/* A name under which the configuration listed a column, kept so that it survives renames. */
struct zt_alias {
    const char *name;
    uint32_t column_id;
};

/* A column's name at the table's position, which may be ahead of the newest schema. */
struct zt_column_name {
    const char *name;
    bool is_dropped;
};

/* A period whose changes are known only by their result. */
struct zt_gap {
    int64_t from, to;
    const char *cause;
};

/* What a statement cannot have done to a table's rows. {0} may have done anything. */
struct zt_impact {
    bool adds_no_row, removes_no_row;
    uint32_t *kept_columns; /* by id: each row that stays has the value that it had, or a default */
    size_t kept_count;
};

/* How a column of a copy stands to the table that the copy may replace. */
struct zt_lineage {
    uint32_t column_id;       /* of the column that it was made like; 0 if it is new */
    bool is_kept;             /* its type holds that one's values, or it has the constant */
    struct zt_bytes constant; /* if it is new: one value of model/value.h, or empty */
};

/* Another table whose definition is kept up with its DDL, for this one's sake: a copy, or else
 * an ancestor by foreign keys. */
struct zt_relative {
    const char *database, *name;
    struct zt_definition definition;
    /* One for each column, if it is a copy that may be renamed into this table's place. */
    struct zt_lineage *lineages;
    size_t lineage_count;
    /* Unless it is 0: the definition is the catalog's at that place in the log, and is taken to
     * have held from this earlier instant. DDL on the way there disproves that. */
    int64_t presumed_since;
    struct zt_log_place read_at;
};

/* Why a table is suspended, and what that will mean for its history. */
struct zt_suspension {
    int64_t since;
    const char *cause;
    const char *transaction; /* the one that began it; "" for none */
    bool has_gap;            /* more has happened than that transaction */
    bool rows_still_fit;     /* the newest schema is the table's, so full row events are captured */
    bool is_keyless;         /* the key's index was dropped, so two rows may share a key */
    bool changed_no_row;     /* that is all there is to the cause */
    bool doubts_definition;  /* rows have not fitted it, so no DDL is to be read by it */
    struct zt_impact impact;
};

/* A change of the key that a worker has yet to refile the chains for. Until then the table's
 * definition is the new one, its schemas are the old ones, and it does not move on in the log. */
struct zt_key_change {
    int64_t since;           /* 0 if there is none */
    const char *transaction; /* that made it; "" for none */
    /* What that did besides. No lineages: anything. */
    struct zt_lineage *lineages;
    size_t lineage_count;
    bool adds_no_row, removes_no_row;
    /* Once history is found not to fit the key: how many of the publications it had then. */
    size_t old_publications;
};

/* Why a table waits for a person. */
struct zt_hold {
    const char *problem; /* the cause and the fix; NULL if it is not held */
    bool is_log_lost;    /* that is the problem */
};

/* The settings under which a mapping was last run, and how often they have changed. */
struct zt_publication {
    const char *target;
    const char *fingerprint;
    uint64_t changes;
};

/* What `renamed_from` has made of a record. model/renaming.h edits this and the departures. */
struct zt_renaming {
    struct zt_table_name from; /* the setting that was last applied */
    struct zt_table_name to;   /* its mappings' source, until the log has brought the rename */
    struct zt_table_name earlier_from; /* meanwhile, what `from` was before */
    bool is_proven;                    /* capture has seen the table get that name */
};

/* A point at which the chains parted from the table that they were of: it was renamed away, or
 * capture lost sight of it. */
struct zt_departure {
    struct zt_table_name successor; /* what that table is called now, if that is known */
    const char *savepoint;          /* see store/savepoint.h */
    bool is_replaced;               /* the chains have gone on with another table since */
    bool is_followed;               /* they went along, on the way to the mapped name */
};

/* See model/retention.h. */
struct zt_retention {
    uint32_t configured_days; /* `retain`, as it was last seen; 0 for none */
    uint32_t confirmed_days;  /* the shortest that may be applied unasked; likewise */
    int64_t horizon;          /* an instant, or 0 for none */
    bool is_pending;          /* the chains still hold operations from before it */
    uint64_t last_pruned;     /* the rows as of an earlier sequence are no longer known */
    uint64_t first_labelled;  /* no earlier transaction needs its label for this table's sake */
};

/* How a pattern came by a table. */
struct zt_arrival {
    uint32_t rank; /* among the store's tables; 0 if a mapping named it first */
    bool is_late;  /* it was not there at the pattern's first run */
    /* Of the statement that brought it, if the log had one. Its history begins there. */
    int64_t time;
    const char *transaction; /* NULL too once a load can no longer stand there */
};

struct zt_table {
    uint32_t id;                     /* from 1. A refile gives it another */
    uint32_t first_id;               /* the one that its history began with; 0 if that is `id` */
    uint32_t next_id;                /* under which a refile is being written; or 0 */
    const char *database, *name;     /* at its position */
    struct zt_table_name first_name; /* none if it has had no other */
    struct zt_arrival arrival;
    struct zt_renaming renaming;
    struct zt_departure *departures; /* oldest first */
    size_t departure_count;
    uint64_t withdrawals; /* how often committed operations were taken back */
    enum zt_table_state state;
    struct zt_suspension suspension;
    /* From this instant on, foreign keys may have changed rows unlogged. 0: they have not. */
    int64_t cascaded_since;
    /* The time of the latest cascade that a scan may have seen before its turn in the log. */
    int64_t scanned_ahead_until;
    struct zt_key_change key_change;
    /* The log has overwritten what an unlogged cascade left, so that no rescan can find it. */
    bool has_covered_cascade;
    bool is_misfiled; /* it has gone back to before a refile, and its chains have yet to */
    bool is_retired;  /* its history has ended, and it bears a name that the source never had */
    struct zt_hold hold;
    uint32_t cohort; /* see store/store.h */

    struct zt_schema *schemas; /* every one that it has had, oldest first */
    size_t schema_count;
    /* At its position, for reading DDL by. It does not exist if it is not known. */
    struct zt_definition definition;
    /* The time of the first DDL since the definition was last held against the catalog; or 0. */
    int64_t unconfirmed_since;
    struct zt_relative *relatives;
    size_t relative_count;
    struct zt_column_name *column_names; /* by column id, less one */
    size_t column_name_count;
    struct zt_alias *aliases;
    size_t alias_count;

    /* The soft delete under which the newest operations were stored. */
    uint32_t soft_delete_column;   /* an id, or 0 for none */
    const char *soft_delete_value; /* NULL: the default test */

    struct zt_moment load_time; /* what the first load stands for */
    int64_t first_run;          /* the instant at which it really ran */
    const char *load_position;  /* where in the log it stands, as text */
    /* While unloaded: the key of the last row that the load has stored, as a row. */
    struct zt_bytes load_bookmark;
    uint64_t loaded_rows;
    uint64_t revision; /* raised when a complete day's operations change */
    int64_t *repairs;  /* the instants of those that stored anything, oldest first */
    size_t repair_count;
    /* See store/rewrite.h. */
    bool is_being_rewritten;
    uint64_t rewrites;                 /* that have finished */
    struct zt_table_erasure *erasures; /* in the order in which they are applied */
    size_t erasure_count;
    /* Of the records that were parted from it with some of its past, as zt_erasure_history(). */
    const char **other_histories;
    size_t other_history_count;
    struct zt_retention retention;
    struct zt_publication *publications;
    size_t publication_count;
    struct zt_gap *gaps; /* the newest; zt_view_read_gaps() has all */
    size_t gap_count;
    uint64_t archived_gaps; /* how many came before those */

    const struct zt_shards *shards; /* NULL in every stored record; see store/shards.h */
};

/* Replaces the contents of `out` with a text that no other table has, and returns that. */
const char *zt_table_index_name(struct zt_buf *out, const char *database, const char *name);

/* The same from its first load until it is forgotten, and no other table's. */
uint32_t zt_table_history_id(const struct zt_table *table);
/* In its stead for a merged table. Shards come and go, so an output lists them apart. */
#define ZT_MERGED_HISTORY "shards"
/* Whether the mapping is to publish the history that takes this one's place, since it was set
 * after this one was found not to fit the table's new key. */
bool zt_table_is_left_by(const struct zt_table *table, const struct zt_mapping *mapping);

/* The newest schema. The table must have been loaded. */
const struct zt_schema *zt_table_schema(const struct zt_table *table);

/* The id of the column that the configuration means by `name`, or 0: the one that it meant
 * before, else the newest one to have had that name. */
uint32_t zt_table_resolve(const struct zt_table *table, const char *name);
/* Whether the column has had that name, in any letter case. */
bool zt_table_column_was_named(const struct zt_table *table, uint32_t id, const char *name);
/* Under its newest schema. */
bool zt_table_stores_column(const struct zt_table *table, uint32_t id);

/* The default that the column came with, and in *schema the first schema to have the column. NULL
 * if it has none. */
const struct zt_default *zt_table_first_default(const struct zt_table *table, uint32_t id,
                                                size_t *schema);

/* Whether it only gives a live row the default of an added column. */
static inline bool zt_operation_is_fill(const struct zt_table *table,
                                        const struct zt_operation *operation)
{
    return operation->kind == ZT_OP_OPEN && operation->sequence > 0 &&
           operation->sequence == table->schemas[operation->schema].fill_sequence;
}

bool zt_impact_keeps(const struct zt_impact *impact, uint32_t column_id);

/* The instant before which the table's history is whole, given its cohort's. */
int64_t zt_table_complete_until(const struct zt_table *table, int64_t cohort_complete_until);
/* The last day before that instant, or ZT_NO_DAY. The table may be NULL. */
int64_t zt_table_complete_through(const struct zt_table *table, int64_t cohort_complete_until);

/* No replay of the log brings a repair back, so an output notes the last one, or 0 for none, and a
 * store that may be an earlier copy must have it. Every table has 0. */
int64_t zt_table_last_repair(const struct zt_table *table);
bool zt_table_has_repair(const struct zt_table *table, int64_t instant);

/* The mapping's fingerprint under the table's first name, since a rename changes no row. */
struct zt_fingerprint zt_table_fingerprint(const struct zt_table *table,
                                           const struct zt_mapping *mapping);

/* The mapping's revision: the table's, plus one for each change of the mapping's settings. */
uint64_t zt_table_revision(const struct zt_table *table, const struct zt_mapping *mapping);

#endif
