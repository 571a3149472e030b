#include "cli/fresh_store.h"

#include "daemon/client.h"

struct zt_store *zt_fresh_store_get(void *context, struct zt_error *err)
{
    struct zt_fresh_store *fresh = context;
    zt_store_close(fresh->store);
    fresh->store = zt_client_open_store(fresh->folder, NULL, err);
    return fresh->store;
}
