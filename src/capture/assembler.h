/* Events to whole transactions. It keeps what concerns the watched tables, takes out what was
 * rolled back, and knows nothing of schemas. */
#ifndef ZT_CAPTURE_ASSEMBLER_H
#define ZT_CAPTURE_ASSEMBLER_H

#include "capture/reach.h"
#include "capture/transaction_buffer.h"
#include "capture/watch.h"
#include "source/stream.h"

enum zt_ending {
    ZT_ENDING_NONE, /* no transaction: the position merely moves */
    ZT_ENDING_COMMIT,
    ZT_ENDING_XA_PREPARE,
    ZT_ENDING_XA_COMMIT, /* of the one that was prepared under `xid` */
    ZT_ENDING_XA_ROLLBACK,
};

struct zt_transaction {
    enum zt_ending ending;
    const char *xid;
    struct zt_gtid gtid;
    const struct zt_position *start;
    int64_t time;
    bool has_ddl; /* on a watched table */
    /* It first ran on this very server and wrote no row of the application's, as an export. */
    bool is_housekeeping;
    struct zt_text_reach
        reach; /* of its statements that were logged as text; no rollback clears it */
    struct zt_transaction_buffer *buffer;
    /* If the watch awaits newcomers: the entries of its DDL in databases that a pattern matches.
     * The buffer has all rows that follow those, of watched tables or not. */
    struct zt_buf announcements;
};

/* Its GTID, or else where it starts. */
void zt_transaction_add_label(struct zt_buf *out, const struct zt_transaction *transaction);

struct zt_assembler;

/* Opens a stream as zt_stream_open() does. Borrows the source and the watch. The caller closes. */
struct zt_assembler *zt_assembler_open(struct zt_source *source, const struct zt_watch *watch,
                                       const struct zt_position *from, uint32_t server_id,
                                       struct zt_error *err);
void zt_assembler_close(struct zt_assembler *assembler); /* accepts NULL */

/* The transaction is borrowed until it is accepted, which must come before the next call. */
ZT_MUST_CHECK enum zt_read zt_assembler_next(struct zt_assembler *assembler,
                                             const struct zt_transaction **transaction,
                                             struct zt_error *err);
/* Moves the position past the transaction. */
void zt_assembler_accept(struct zt_assembler *assembler);
/* As zt_stream_adopt_gtids(). */
void zt_assembler_adopt_gtids(struct zt_assembler *assembler, const struct zt_gtid_set *gtids);

const struct zt_position *zt_assembler_position(const struct zt_assembler *assembler);
/* Whether no transaction is half read. Only then may the watch change. */
bool zt_assembler_is_between(const struct zt_assembler *assembler);
/* Whether the position is proven, and at or past a place in this server's log. */
bool zt_assembler_has_reached(const struct zt_assembler *assembler,
                              const struct zt_log_place *place);

#endif
