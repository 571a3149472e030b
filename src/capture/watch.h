/* The tables whose events matter: those that are followed, and those that cascade into them. */
#ifndef ZT_CAPTURE_WATCH_H
#define ZT_CAPTURE_WATCH_H

#include "base/index.h"
#include "source/ancestors.h"

struct zt_descendant {
    size_t table; /* an index into the followed tables */
    bool on_delete, on_update;
    bool is_traced; /* as that table is */
};

struct zt_watched {
    struct zt_bytes database, table;
    size_t number; /* among the names */
    bool is_followed;
    bool is_traced; /* its cascades are worked out by capture/cascades.h */
    bool has_traced_descendant;
    size_t index; /* if so, among the followed tables */
    /* Two followed tables share a name while one of them awaits its rename. */
    struct zt_watched *twin;
    struct zt_descendant *descendants;
    size_t descendant_count;
};

/* The members are to be read only. */
struct zt_watch {
    const struct zt_settings *settings;
    struct zt_watched **names;
    size_t name_count;
    size_t followed_count;
    bool folds_names, logs_cascades;
    bool is_mysql_5;
    bool awaits_newcomers; /* the settings' patterns matter too. Its owner may set this */
    struct zt_index by_name, databases;
    struct zt_arena arena;
};

/* An empty one, which borrows the settings. The caller frees it. */
struct zt_watch zt_watch_new(const struct zt_source *source, const struct zt_settings *settings);
void zt_watch_free(struct zt_watch *watch);

/* Adds a followed table, with the next index, and its ancestors. It copies the names. */
void zt_watch_add(struct zt_watch *watch, const char *database, const char *table,
                  const struct zt_ancestors *ancestors);

/* Whether a table of that database matters. */
bool zt_watch_has_database(const struct zt_watch *watch, const char *database);

/* NULL if the table does not matter. */
const struct zt_watched *zt_watch_find(const struct zt_watch *watch, struct zt_bytes database,
                                       struct zt_bytes table);

/* A NULL table means all of the database. */
bool zt_watched_is_named(const struct zt_watch *watch, const struct zt_watched *watched,
                         const char *database, const char *table);

#endif
