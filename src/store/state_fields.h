/* What the JSON records hold. A member of these structs, or of those inside them, is stored only
 * if state_fields.c lists it; its name there is part of the store's format. */
#ifndef ZT_STORE_STATE_FIELDS_H
#define ZT_STORE_STATE_FIELDS_H

#include "store/fields.h"
#include "store/store.h"

/* The writers' counters, as they were at one commit. */
struct zt_counters {
    uint64_t commits;
    uint32_t last_table;
    uint64_t last_parking;
};

/* Rewritten by every commit of its cohort. */
struct zt_head {
    uint32_t cohort;
    struct zt_counters counters;
    struct zt_progress progress;
};

/* One table's share of a prepared transaction. The entry with no table says that the cohort has
 * seen the prepare. */
struct zt_parked {
    const char *xid;
    uint32_t table;
    bool is_missed;
    uint64_t number; /* never used twice */
    uint64_t parts;
};

struct zt_parked_list {
    struct zt_parked *transactions;
    size_t count;
};

struct zt_savepoint {
    struct zt_progress progress;
    struct zt_table table;
};

extern const struct zt_field zt_savepoint_fields[];
extern const struct zt_field zt_identity_fields[]; /* of zt_store_state */
extern const struct zt_field zt_head_fields[];
extern const struct zt_field zt_parked_list_fields[];
extern const struct zt_field zt_table_fields[];
extern const struct zt_field zt_discovery_fields[];
extern const struct zt_field zt_gap_fields[];
extern const struct zt_field zt_erasure_line_fields[];
extern const struct zt_field zt_definition_fields[];

#endif
