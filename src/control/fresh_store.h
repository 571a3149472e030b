/* The store for a command that works on the target. It is opened anew only when the target has
 * been written since, and its threads share it. */
#ifndef ZT_CONTROL_FRESH_STORE_H
#define ZT_CONTROL_FRESH_STORE_H

#include "store/store.h"

struct zt_fresh_store;

/* Borrows the folder. The caller frees the result, after all loans have ended. */
struct zt_fresh_store *zt_fresh_store_new(const char *folder);
void zt_fresh_store_free(struct zt_fresh_store *fresh); /* accepts NULL */

/* One thread's use of it. Start with just `lender` set. */
struct zt_store_loan {
    struct zt_fresh_store *lender;
    struct zt_opened_store *opened;
};

/* A zt_store_getter, whose context is a loan. */
struct zt_store *zt_store_loan_get(void *context, int64_t since, struct zt_error *err);
void zt_store_loan_end(struct zt_store_loan *loan);

#endif
