/* What is kept of an `erase`, so that it can be done again to a restored or replayed history. It
 * holds no key and no value. Plain data in an arena. */
#ifndef ZT_MODEL_ERASURE_H
#define ZT_MODEL_ERASURE_H

#include "model/table_name.h"
#include "model/value.h"

struct zt_table;

struct zt_erasure_column {
    uint32_t id;
    const char *name;
};

struct zt_erasure {
    const char *id;      /* random; it salts the hashes */
    const char *history; /* see zt_erasure_history() */
    struct zt_table_name source;
    /* It reaches all before this position, at which the source's clock showed `time`. */
    int64_t time;
    const char *log_file;
    uint64_t log_offset;
    const char *gtids;  /* NULL if the source had none */
    bool is_of_columns; /* these lose their values. Otherwise they are the key that was hashed */
    struct zt_erasure_column *columns;
    size_t column_count;
};

/* An erasure that a table's record knows of. */
struct zt_table_erasure {
    struct zt_erasure erasure;
    bool is_done;
    /* If it was ordered for these very chains: it reaches all before this sequence. Otherwise 0. */
    uint64_t sequence;
    bool needs_rescan; /* the live rows that it kept have been taken back since */
};

/* The same through restores, renames and changes of key. In `arena`. */
const char *zt_erasure_history(struct zt_arena *arena, const char *store_id,
                               const struct zt_table *table);
/* Whether it is of that history, or of another one of the same source table. */
bool zt_erasure_concerns(const struct zt_erasure *erasure, const char *history,
                         const struct zt_table *table);
/* Notes that the other record keeps some of the table's past, with all that that knows of. */
void zt_table_add_other_history(struct zt_arena *arena, struct zt_table *table,
                                const char *store_id, const struct zt_table *other);
/* The same for one that has followed the table since a rename. The log will bring back what that
 * has erased, so the table is to erase it too. */
void zt_table_take_over(struct zt_arena *arena, struct zt_table *table, const char *store_id,
                        const struct zt_table *other);
/* Undoes that: there was no such rename. */
void zt_table_disown(struct zt_table *table, const char *store_id, const struct zt_table *other);
/* Whether the other was noted, or the table was the other record's until a rename. */
bool zt_table_has_past_in(const struct zt_table *table, const char *store_id,
                          const struct zt_table *other);
/* Enters an erasure that is yet to be applied. */
struct zt_table_erasure *zt_table_add_erasure(struct zt_arena *arena, struct zt_table *table,
                                              const struct zt_erasure *erasure);
/* NULL if the record does not know of it. */
struct zt_table_erasure *zt_table_find_erasure(const struct zt_table *table, const char *id);
bool zt_table_has_erased_all(const struct zt_table *table);

/* Fails, as ZT_INCOMPLETE, because the table may hold history that has been erased. */
bool zt_fail_for_erasure(const struct zt_table *table, struct zt_error *err);

/* An erasure's hashes: SHA-256 of its id and a key's values, cut to 128 bits. */
struct zt_erased_keys;

/* `hashes` is what zt_erased_keys_text() gave, or "". The caller frees the result. */
struct zt_erased_keys *zt_erased_keys_new(const char *erasure_id, const char *hashes);
void zt_erased_keys_free(struct zt_erased_keys **keys); /* accepts NULL, and suits ZT_SCOPED */

/* Give a key's values one by one, and then end it with one of the next two. */
void zt_erased_keys_feed(struct zt_erased_keys *keys, const struct zt_value *value);
void zt_erased_keys_add(struct zt_erased_keys *keys);
bool zt_erased_keys_has(struct zt_erased_keys *keys);

/* In hex, in `arena`. */
const char *zt_erased_keys_text(struct zt_erased_keys *keys, struct zt_arena *arena);

#endif
