/* A place in a source's log, between two transactions. */
#ifndef ZT_MODEL_POSITION_H
#define ZT_MODEL_POSITION_H

#include "model/gtid.h"

#define ZT_LOG_NAME_SIZE 512
#define ZT_LOG_FIRST_OFFSET 4 /* of a file's first event */

/* A place in one server's files. */
struct zt_log_place {
    char file[ZT_LOG_NAME_SIZE]; /* "": not known yet, which only GTIDs can do without */
    uint64_t offset;
    /* The last event read in that file, to prove later that the log is still the same one. */
    uint64_t proof_offset; /* 0: none */
    uint32_t proof_hash;
};

/* {0} is no position. The owner frees it with zt_position_free(). */
struct zt_position {
    char server[64]; /* whose files `place` means: a server_uuid, or MariaDB's server_id */
    struct zt_log_place place;
    bool has_gtids;
    struct zt_gtid_set gtids;
};

void zt_position_free(struct zt_position *position);
/* Replaces the contents of `to`. */
void zt_position_copy(struct zt_position *to, const struct zt_position *from);
/* The GTID set, or else "file:offset". */
void zt_position_add_text(struct zt_buf *out, const struct zt_position *position);

/* Whether all before `goal` is also before `position`. */
bool zt_position_reached(const struct zt_position *position, const struct zt_position *goal);
/* Orders two places in one server's log. */
int zt_log_place_compare(const struct zt_log_place *a, const struct zt_log_place *b);

#endif
