/* A stored chain, read as history. Capture appends without reading, so a chain holds operations
 * that change nothing and times that run backwards. Every reader takes those out here. */
#ifndef ZT_ZIPPER_CHAIN_H
#define ZT_ZIPPER_CHAIN_H

#include "zipper/calendar.h"
#include "zipper/image.h"

/* A copy of an operation's row. */
struct zt_link_row {
    struct zt_image image;
    uint64_t sequence;
};

/* The members are to be read only, but for zt_zipper_restore(). */
struct zt_chain {
    struct zt_link_row live; /* the key's row, if it is live */
    int64_t time;            /* of the last link; INT64_MIN before the first */
    bool has_ended;          /* a link at or after `until` was seen */
    int64_t until;
    int64_t load_time;
    int64_t last_load_time; /* no loaded row is later. Shards are loaded at any time */
    struct zt_calendar *calendar;
    struct zt_comparer *comparer;
};

/* An operation that counts, at the instant at which it counts. */
struct zt_link {
    enum zt_operation_kind kind;
    int64_t time;
    int64_t born; /* ZT_OP_LOADED_DELETED lived from this instant to `time` */
    uint32_t schema;
    struct zt_bytes row; /* the operation's */
    uint64_t sequence;
};

static inline void zt_link_row_set(struct zt_link_row *row, const struct zt_link *link)
{
    zt_image_set(&row->image, link->schema, link->row);
    row->sequence = link->sequence;
}

static inline void zt_link_row_copy(struct zt_link_row *to, const struct zt_link_row *from)
{
    zt_image_copy(&to->image, &from->image);
    to->sequence = from->sequence;
}

/* Reads history before the instant `until`, as the mapping does, or under NULL as the defaults do.
 * Borrows the table. Free it with zt_chain_free(). */
void zt_chain_init(struct zt_chain *chain, const struct zt_table *table,
                   const struct zt_mapping *mapping, int64_t until);
void zt_chain_free(struct zt_chain *chain);

/* Starts on another key. */
void zt_chain_reset(struct zt_chain *chain);

/* False if the operation does not count. Otherwise pass the link to zt_chain_add(); until then,
 * the chain shows the state before it. A row that the load found deleted is an open if `until`
 * falls in its life. */
bool zt_chain_judge(struct zt_chain *chain, const struct zt_operation *operation,
                    struct zt_link *link);
void zt_chain_add(struct zt_chain *chain, const struct zt_link *link);

#endif
