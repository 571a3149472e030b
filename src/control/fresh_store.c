#include "control/fresh_store.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/time.h"
#include "control/client.h"

struct zt_opened_store {
    struct zt_store *store;
    int64_t asked_at; /* on the monotonic clock */
    atomic_uint holders;
};

struct zt_fresh_store {
    const char *folder;
    pthread_mutex_t lock;
    struct zt_opened_store *newest;
};

static void release(struct zt_opened_store **opened)
{
    if (*opened && atomic_fetch_sub(&(*opened)->holders, 1) == 1) {
        zt_store_close((*opened)->store);
        free(*opened);
    }
    *opened = NULL;
}

struct zt_fresh_store *zt_fresh_store_new(const char *folder)
{
    struct zt_fresh_store *fresh = zt_alloc(1, sizeof *fresh);
    fresh->folder = folder;
    pthread_mutex_init(&fresh->lock, NULL);
    return fresh;
}

void zt_fresh_store_free(struct zt_fresh_store *fresh)
{
    if (fresh) {
        release(&fresh->newest);
        pthread_mutex_destroy(&fresh->lock);
        free(fresh);
    }
}

static void renew(struct zt_fresh_store *fresh, struct zt_error *err)
{
    release(&fresh->newest);
    int64_t now = zt_monotonic_now();
    struct zt_store *store = zt_client_open_store(fresh->folder, NULL, err);
    if (store) {
        fresh->newest = zt_alloc(1, sizeof *fresh->newest);
        *fresh->newest = (struct zt_opened_store){store, now, 1};
    }
}

struct zt_store *zt_store_loan_get(void *context, int64_t since, struct zt_error *err)
{
    struct zt_store_loan *loan = context;
    struct zt_fresh_store *fresh = loan->lender;
    zt_store_loan_end(loan);
    pthread_mutex_lock(&fresh->lock);
    if (!fresh->newest || fresh->newest->asked_at < since) {
        renew(fresh, err);
    }
    loan->opened = fresh->newest;
    if (loan->opened) {
        atomic_fetch_add(&loan->opened->holders, 1);
    }
    pthread_mutex_unlock(&fresh->lock);
    return loan->opened ? loan->opened->store : NULL;
}

void zt_store_loan_end(struct zt_store_loan *loan)
{
    release(&loan->opened);
}
