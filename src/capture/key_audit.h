/* Proves, row event by row event, that no two rows of a table share a key while the source has no
 * index to see to that. Only then do the events give exact chains. */
#ifndef ZT_CAPTURE_KEY_AUDIT_H
#define ZT_CAPTURE_KEY_AUDIT_H

#include "store/store.h"

struct zt_key_audit;

/* Starts from the table's committed chains. The caller closes it, before the store. */
struct zt_key_audit *zt_key_audit_open(struct zt_store *store, const struct zt_table *table,
                                       struct zt_error *err);
void zt_key_audit_close(struct zt_key_audit *audit); /* accepts NULL */

/* Notes that an event takes a key from one state to another, each ZT_OP_OPEN, ZT_OP_SOFT_DELETE or
 * ZT_OP_CLOSE. Clears *is_sound if the key was not in the first, or there are too many to tell. */
ZT_MUST_CHECK bool zt_key_audit_step(struct zt_key_audit *audit, struct zt_bytes key,
                                     enum zt_operation_kind from, enum zt_operation_kind to,
                                     bool *is_sound, struct zt_error *err);

#endif
