/* Each key's net change in a scope: its row before and after.
 *
 * If other transactions wrote to the key in between, what they wrote stands on both sides. So
 * `before` is what taking back just the scope's transactions leaves. */
#ifndef ZT_DIFF_NET_H
#define ZT_DIFF_NET_H

#include "diff/scope.h"

struct zt_net_side {
    bool exists;           /* the source has the row, as far as the store knows */
    bool is_live;          /* and it is not soft-deleted */
    struct zt_cell *cells; /* if it exists: one for each of the shape's columns */
};

struct zt_net {
    struct zt_net_side before, after;
    uint32_t schema; /* at the first change */
    /* A row that the source had before, and the store has no image of. Mostly there is none. */
    enum zt_predecessor unseen;
    /* The instant at which a scan found some of the change, or 0 if all is from row events. */
    int64_t scanned_at;
};

/* Whether a row that is on both sides has another value in that column. One that came in between
 * counts as NULL before, and one that went does not count. */
bool zt_net_changes(const struct zt_net *net, size_t column);

/* The net is borrowed for the call. False stops the walk. */
typedef bool zt_net_visitor(void *context, const struct zt_net *net, struct zt_error *err);

/* Visits the keys whose sides differ, in order. Under `looks_ahead`, both sides have the values
 * that columns came with, also in columns that came later. */
ZT_MUST_CHECK bool zt_net_walk(const struct zt_scope *scope, const struct zt_scope_table *table,
                               bool looks_ahead, zt_net_visitor *visit, void *context,
                               struct zt_error *err);

#endif
