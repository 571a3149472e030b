/* Global transaction identifiers and sets of them, in MySQL's form and in MariaDB's. */
#ifndef ZT_MODEL_GTID_H
#define ZT_MODEL_GTID_H

#include "base/buffer.h"
#include "base/error.h"

struct zt_gtid {
    uint64_t number; /* 0: the transaction has no GTID */
    bool is_mariadb;
    uint8_t uuid[16];           /* MySQL */
    char tag[33];               /* MySQL; "" for none */
    uint32_t domain, server_id; /* MariaDB */
};

/* "uuid:7", "uuid:tag:7" or "0-1-7". */
void zt_gtid_add_text(struct zt_buf *out, const struct zt_gtid *gtid);
/* Sets the tag, in lower case. False if MySQL allows no such tag. */
ZT_MUST_CHECK bool zt_gtid_take_tag(struct zt_gtid *gtid, struct zt_bytes tag);

/* MySQL's ranges, or MariaDB's last GTID of each domain. {0} is the empty set; the owner frees
 * it with zt_gtid_set_free(). The members are private. */
struct zt_gtid_set {
    struct zt_gtid_range *ranges;
    size_t count, capacity;
};

void zt_gtid_set_free(struct zt_gtid_set *set);
/* Replaces the contents of `to`. */
void zt_gtid_set_copy(struct zt_gtid_set *to, const struct zt_gtid_set *from);
/* Replaces the contents of `set` with either server's text, as it prints it. */
ZT_MUST_CHECK bool zt_gtid_set_parse(struct zt_gtid_set *set, const char *text,
                                     struct zt_error *err);
/* On one line, in a form that the server accepts. */
void zt_gtid_set_add_text(struct zt_buf *out, const struct zt_gtid_set *set);
/* A MySQL set, as COM_BINLOG_DUMP_GTID carries it. */
void zt_gtid_set_add_wire(struct zt_buf *out, const struct zt_gtid_set *set);

/* Cheap when the GTID extends a range. MariaDB's replaces its domain's last, even a higher one.
 * Number 0 adds nothing, and is in no set. */
void zt_gtid_set_insert(struct zt_gtid_set *set, const struct zt_gtid *gtid);
bool zt_gtid_set_contains(const struct zt_gtid_set *set, const struct zt_gtid *gtid);
bool zt_gtid_set_covers(const struct zt_gtid_set *set, const struct zt_gtid_set *part);

#endif
