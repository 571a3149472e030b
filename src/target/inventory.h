/* The tables of the target database that concern one mapping, and whose they are.
 *
 * A table of ours says so in its comment, with its own name, so that a user's copy of one is not
 * ours. Our view says so in its text. */
#ifndef ZT_TARGET_INVENTORY_H
#define ZT_TARGET_INVENTORY_H

#include "target/layout.h"
#include "target/target.h"

#define ZT_STATE_COMMENT "Kept by ziptail: how far each mapping is published"
#define ZT_VIEW_MARK "kept_by_ziptail"
/* Of a row of information_schema.views: whose rights the view runs with. */
#define ZT_VIEW_RIGHTS "IF(security_type = 'INVOKER', 'invoker', definer = CURRENT_USER())"

enum zt_owner {
    ZT_OWNER_OTHER,
    ZT_OWNER_MAPPING,
    ZT_OWNER_WORK, /* part of one of the mapping's rebuilds */
    ZT_OWNER_VIEW, /* a work table that the view reads */
};

struct zt_item {
    const char *name;
    enum zt_owner owner;
    bool is_view;
    bool has_place; /* the mapping, as it is now, could have a table of this name */
    struct zt_place place;
    /* From the comment of one of the mapping's tables. */
    const char *origin;
    size_t naming_schema; /* see target/indexes.h */
    bool is_adopted;      /* a changes table that was made under another `target` */
    /* Of a view. */
    bool is_hidden;   /* this account may not see its text */
    bool is_outdated; /* an export would make it with other rights */
};

struct zt_inventory {
    struct zt_item *entries; /* by name */
    size_t count;
    bool has_state_table, has_own_tables;
    struct zt_item *view; /* whatever has the view's name, or NULL */
};

/* Unless `is_thorough`, it misses tables of ours that have an earlier `changes` name. Fails if
 * someone else's table has the state table's name. The inventory lives in `arena`. */
ZT_MUST_CHECK bool zt_inventory_read(const struct zt_target *target, struct zt_arena *arena,
                                     bool is_thorough, struct zt_inventory *inventory,
                                     struct zt_error *err);

/* Whether the place has a table of ours. Any listing makes the server go through the names of all
 * tables in the database; this does not. */
ZT_MUST_CHECK bool zt_inventory_look_up(const struct zt_target *target, struct zt_place place,
                                        bool *is_published, struct zt_error *err);

/* A condition that `column` has a name that one of the mapping's tables could have. */
void zt_inventory_add_filter(struct zt_buf *out, const struct zt_target *target,
                             const char *column);
/* What a table's name and comment say of it. It borrows both. */
struct zt_item zt_item_read(const struct zt_target *target, struct zt_arena *arena,
                            const char *name, const char *comment);

/* Brings the inventory up to date with a view of its published tables that was just made. */
void zt_inventory_note_view(const struct zt_target *target, struct zt_arena *arena,
                            struct zt_inventory *inventory);

/* What ZT_VIEW_RIGHTS gives for the view that an export would make. */
const char *zt_inventory_view_rights(const struct zt_mapping *mapping);

/* NULL if nothing has the place's name. */
const struct zt_item *zt_inventory_find(const struct zt_inventory *inventory,
                                        struct zt_place place);
/* Whether it is a table of ours that the mapping, as it is now, publishes to. */
bool zt_item_is_published(const struct zt_item *entry);
/* Fails if the entry, which may be NULL, is someone else's. */
ZT_MUST_CHECK bool zt_item_check_owner(const struct zt_target *target, const struct zt_item *entry,
                                       struct zt_error *err);

/* Differs if a published table or the view comes or goes, or is adopted. */
const char *zt_inventory_digest(struct zt_arena *arena, const struct zt_inventory *inventory);
/* That is the digest of what this appends for each entry, in the order of their names. */
void zt_item_add_to_digest(struct zt_buf *subject, const struct zt_item *entry);

/* The same text for two names that the server takes for one. */
const char *zt_inventory_fold(struct zt_arena *arena, const struct zt_sql *sql, const char *name);

/* The comment of the table that is, or will be, called `name`. */
const char *zt_inventory_comment(struct zt_arena *arena, const struct zt_target *target,
                                 const char *name, const char *origin, size_t naming_schema);
/* How the names of the mapping's work tables begin. It is unique on the server. */
const char *zt_inventory_work_prefix(struct zt_arena *arena, const struct zt_target *target);

#endif
