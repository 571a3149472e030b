/* Whether two sets of rows are equal, in whatever order they come: each row's SHA-256 is added for
 * the one, and subtracted for the other. */
#ifndef ZT_TARGET_BALANCE_H
#define ZT_TARGET_BALANCE_H

#include <openssl/sha.h>

#include "target/rows.h"

/* {0} has seen no row. */
struct zt_balance {
    uint64_t words[SHA256_DIGEST_LENGTH / sizeof(uint64_t)];
};

/* A row of the store and that row read back cancel out. `scratch` is the caller's, for reuse. */
void zt_balance_enter(struct zt_balance *balance, const struct zt_server *server,
                      const struct zt_target_row *row, bool is_read_back, struct zt_buf *scratch);
bool zt_balance_is_zero(const struct zt_balance *balance);

#endif
