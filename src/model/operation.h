/* One link of a key's chain: the state that a transaction left the key in. */
#ifndef ZT_MODEL_OPERATION_H
#define ZT_MODEL_OPERATION_H

#include "base/time.h"

/* The numbers of these enums are part of the store's format. */
enum zt_operation_kind {
    ZT_OP_OPEN,           /* live, with this row; closes whatever was open */
    ZT_OP_CLOSE,          /* gone; no row */
    ZT_OP_SOFT_DELETE,    /* soft-deleted, with this row */
    ZT_OP_LOADED_DELETED, /* found soft-deleted by the first load: lived from `time` to `until` */
};

enum zt_origin {
    ZT_ORIGIN_BINLOG,
    ZT_ORIGIN_LOAD,
    ZT_ORIGIN_IMPORT,
    ZT_ORIGIN_RESCAN,
    ZT_ORIGIN_REPAIR,
    ZT_ORIGIN_CASCADE,
    ZT_ORIGIN_ERASURE, /* the row that a live key keeps */
};

/* What a key held before a transaction, in a table with a soft delete. It matters where the chain
 * has no row then, since the source may have had a soft-deleted one all the same. */
enum zt_predecessor {
    ZT_PREDECESSOR_UNKNOWN,
    ZT_PREDECESSOR_SOFT_DELETED,
    ZT_PREDECESSOR_NONE,
    ZT_PREDECESSOR_DISPLACED, /* soft-deleted, and it went to another key or another row came */
};

/* A time that was given as a date or a DATETIME stays a wall time, so that it keeps its day if
 * the zone changes. */
struct zt_moment {
    int64_t micros;
    bool is_wall;
};

static inline int64_t zt_moment_instant(struct zt_moment moment)
{
    return moment.is_wall ? zt_instant_of(moment.micros) : moment.micros;
}

struct zt_operation {
    uint64_t sequence; /* of its transaction in the store, from 1; 0 for the first load */
    enum zt_operation_kind kind;
    enum zt_origin origin;
    struct zt_moment time; /* as found: readers keep a chain from running backwards */
    struct zt_moment until;
    uint32_t schema;         /* the row's, as an index into its table's schemas */
    struct zt_bytes row;     /* borrowed */
    struct zt_bytes carried; /* likewise; empty, unless zipper/carried.h has made it */
    enum zt_predecessor predecessor;
};

/* An erasure can leave its row in the load's place. */
static inline bool zt_operation_is_loaded(const struct zt_operation *operation)
{
    return operation->sequence == 0 && operation->origin != ZT_ORIGIN_ERASURE;
}

#endif
