/* The configuration, checked and with its defaults filled in. Plain data that config/ owns. */
#ifndef ZT_MODEL_SETTINGS_H
#define ZT_MODEL_SETTINGS_H

#include "base/buffer.h"
#include "base/error.h"
#include "model/pattern.h"
#include "model/table_name.h"

enum zt_tls_mode {
    ZT_TLS_PREFERRED,
    ZT_TLS_DISABLED,
    ZT_TLS_REQUIRED,
    ZT_TLS_VERIFY_CA,
    ZT_TLS_VERIFY_IDENTITY,
};

/* Text that was not set is NULL. Paths are absolute. */
struct zt_endpoint {
    const char *section; /* "source" or "target": where to point a person */
    const char *host;    /* exactly one of host and socket is set */
    unsigned port;
    const char *socket;
    const char *user;
    const char *password;
    const char *password_file; /* if set, each login reads the password there afresh */
    enum zt_tls_mode tls_mode;
    const char *tls_ca, *tls_cert, *tls_key;
};

/* With all its texts, in `arena`. */
const struct zt_endpoint *zt_endpoint_copy(struct zt_arena *arena,
                                           const struct zt_endpoint *endpoint);

struct zt_names {
    const char **items;
    size_t count;
};

enum zt_keep {
    ZT_KEEP_LAST_LIVE,
    ZT_KEEP_DELETED,
    ZT_KEEP_BOTH,
};

enum zt_merge {
    ZT_MERGE_NONE,
    ZT_MERGE_STRICT, /* merge: true */
    ZT_MERGE_LATEST,
};

/* The settings that shape what is stored. Text that was not set is NULL. */
struct zt_capture_rules {
    const char *database;
    const char *table;
    struct zt_table_name renamed_from;
    struct zt_names key; /* empty: the primary key */
    struct zt_names exclude;
    bool has_include; /* then `exclude` is empty, and `include` may be too */
    struct zt_names include;
    uint32_t retain_days; /* 0: for ever */
    const char *soft_delete_column;
    const char *soft_delete_value;
    bool from_oldest_binlog;
    bool has_load_day;
    int64_t load_day;
    const char *start_from;
    const char *deleted_at;
    bool is_matched;            /* by a pattern, so the table may lack a listed column */
    const char *unknown_column; /* but not this one, which all the pattern's tables lack */
};

static inline struct zt_table_name zt_source_name(const struct zt_capture_rules *rules)
{
    return (struct zt_table_name){rules->database, rules->table};
}

static inline bool zt_same_source(const struct zt_capture_rules *a,
                                  const struct zt_capture_rules *b)
{
    return strcmp(a->database, b->database) == 0 && strcmp(a->table, b->table) == 0;
}

bool zt_rules_allow_missing(const struct zt_capture_rules *rules, const char *column);

/* Either may be NULL. */
bool zt_same_text(const char *a, const char *b);
/* Whether a scan stores the same under both. */
bool zt_same_rules(const struct zt_capture_rules *a, const struct zt_capture_rules *b);
/* Whether a connection made to one is as good as one to the other, whatever their passwords. */
bool zt_same_connection(const struct zt_endpoint *a, const struct zt_endpoint *b);

/* A masked value is published as this many ASCII characters. */
#define ZT_MASK_LENGTH 64

/* A format for the source table's name. */
#define ZT_DEFAULT_TARGET "dim_%s_zip"

/* One source table and its target: an entry under `tables`, or one that a pattern stands for. */
struct zt_mapping {
    struct zt_capture_rules source;
    const char *target;
    bool is_single;    /* layout: single */
    bool is_closed;    /* interval: closed */
    bool is_instant;   /* grain: instant, which is never closed */
    bool has_null_end; /* open_end: null. Then `open_end` is the default, and published as NULL */
    int64_t instant_offset; /* microseconds east of UTC */
    const char *start_column;
    const char *end_column;
    int64_t open_end;                       /* a day; at grain instant, a wall time */
    const char *id_column, *current_column; /* NULL for none */
    /* Each of such a pattern's mappings captures one shard, and stands for all in what it
     * publishes. */
    enum zt_merge merge;
    const char *shard_column; /* NULL for none */
    const char *changes;      /* NULL for none */
    struct zt_names ignore;
    struct zt_names mask;
    struct zt_bytes mask_key;
    enum zt_keep keep;
    bool backfills;        /* added_columns: backfill */
    bool has_invoker_view; /* target.view_security */
    /* Hex. Differs whenever a setting does that shapes the published rows, the time zone and
     * the mask key included. */
    const char *fingerprint;
    struct zt_bytes terms; /* what it is made from, beside the source's name */

    const struct zt_table_pattern *pattern; /* that stands for it; or NULL */
    /* Why it is held: its target is not its own, and nothing may be written or read under that
     * name. Its table is captured all the same. NULL but for some of a pattern's. */
    const char *problem;
};

/* Gives it a source, and fills that in for {database} and {table}. It borrows the name. */
void zt_mapping_set_source(struct zt_arena *arena, struct zt_mapping *mapping,
                           struct zt_table_name source);
/* Fails with ZT_NEEDS_FIX if it has a problem. */
ZT_MUST_CHECK bool zt_mapping_check_publishable(const struct zt_mapping *mapping,
                                                struct zt_error *err);

/* In lower case, since a target may not tell cases apart. */
struct zt_published_name {
    const char *name;
    const char *setting;
};
#define ZT_MAX_PUBLISHED_NAMES 4
/* Stands for any day's digits. No name in lower case can be taken for it. */
#define ZT_ANY_DAY "_YYYYMMDD"

/* Those of its tables and its view, in `arena`. Returns how many. */
size_t zt_mapping_published_names(struct zt_arena *arena, const struct zt_mapping *mapping,
                                  struct zt_published_name names[ZT_MAX_PUBLISHED_NAMES]);

/* An entry under `tables` whose source has wildcards. */
struct zt_table_pattern {
    const char *text;
    struct zt_pattern source;
    struct zt_patterns except;
    struct zt_table_name literal; /* what it would name without wildcards, if it may mean that */
    struct zt_mapping model;      /* of its mappings: with no source, and placeholders */
    size_t rules_like;            /* the first pattern that stores its tables in the same way */

    /* model/expansion.h sets these: */
    bool is_literal;                   /* there is such a table, so it is no pattern after all */
    const struct zt_mapping *mappings; /* a stretch of the settings', by source name */
    size_t mapping_count;
    const struct zt_mapping *written; /* the settings', which begin with those that name a table */
    size_t written_count;
};

/* Whether they are one, or shards of one merged mapping. Those stand together. `b` may be NULL. */
static inline bool zt_same_publication(const struct zt_mapping *a, const struct zt_mapping *b)
{
    return a == b || (b && a->merge != ZT_MERGE_NONE && a->pattern == b->pattern);
}

/* What it publishes: its source table, or under `merge` its pattern. */
static inline struct zt_table_name zt_mapping_source(const struct zt_mapping *mapping)
{
    return mapping->merge == ZT_MERGE_NONE
               ? zt_source_name(&mapping->source)
               : (struct zt_table_name){mapping->pattern->source.database,
                                        mapping->pattern->source.table};
}

/* What to tell a person of an expanded pattern, in `arena`; or NULL. */
const char *zt_pattern_warning(struct zt_arena *arena, const struct zt_table_pattern *pattern);

struct zt_fingerprint {
    char text[65];
};

/* The one that it would have with that source. Outputs go by zt_table_fingerprint(). */
struct zt_fingerprint zt_mapping_fingerprint(const struct zt_mapping *mapping,
                                             struct zt_table_name source);

struct zt_settings {
    struct zt_endpoint source;
    struct zt_patterns ignore_statements_on;
    uint32_t server_id;            /* 0: the store's own */
    uint64_t scan_rows_per_second; /* 0: no limit */
    const char *target_database;   /* NULL: there is no target */
    struct zt_endpoint target;     /* a copy of `source` under same_as_source */
    const char *store_path;
    const char *time_zone;
    int64_t export_every;     /* microseconds; 0: never */
    const char *metrics_host; /* NULL: no listener */
    unsigned metrics_port;
    /* The written ones, and then, once model/expansion.h has run, those of the patterns. Those of
     * one source table agree on `source`, unless they have a problem. */
    struct zt_mapping *mappings;
    size_t mapping_count, written_count;
    struct zt_table_pattern *patterns;
    size_t pattern_count;
};

/* The mappings of one source table in turn, from NULL to NULL. It searches a pattern's by halves.
 */
const struct zt_mapping *zt_next_mapping_of(const struct zt_settings *settings,
                                            struct zt_table_name source,
                                            const struct zt_mapping *previous);

#endif
