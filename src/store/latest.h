/* A key's newest operation in the database, as a row of the table's newest schema. Unlike a view,
 * it sees what a writer has written ahead of its commit. */
#ifndef ZT_STORE_LATEST_H
#define ZT_STORE_LATEST_H

#include "model/table.h"
#include "store/database.h"

struct zt_latest;

/* Reads the database as it stands now. Borrows the table. The caller closes the result. */
struct zt_latest *zt_latest_open(struct zt_db *db, const struct zt_table *table);
void zt_latest_close(struct zt_latest *latest); /* accepts NULL */

/* The bytes are borrowed until the next call. */
struct zt_latest_row {
    struct zt_bytes key;
    struct zt_bytes row; /* empty unless the key is live */
    uint64_t sequence;   /* of its operation; 0 if it has none */
};

/* Passes over operations after `sequence`. */
ZT_MUST_CHECK bool zt_latest_find(struct zt_latest *latest, struct zt_bytes key, uint64_t sequence,
                                  struct zt_latest_row *found, struct zt_error *err);
/* The same for an operation's record that is not in the database. */
ZT_MUST_CHECK bool zt_latest_read(struct zt_latest *latest, struct zt_record record,
                                  struct zt_latest_row *found, struct zt_error *err);
/* The same for each key in order, on one that has done nothing else. */
ZT_MUST_CHECK enum zt_step zt_latest_next(struct zt_latest *latest, uint64_t sequence,
                                          struct zt_latest_row *found, struct zt_error *err);

#endif
