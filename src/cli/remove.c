#include "cli/remove.h"

#include <sys/socket.h>

#include "base/file.h"
#include "cli/make_current.h"
#include "control/client.h"
#include "control/socket.h"
#include "daemon/export/once.h"
#include "store/cohorts.h"
#include "store/purge.h"

struct access {
    const struct zt_settings *settings;
    int daemon; /* a connection; or -1, and then: */
    struct zt_store *store;
    struct zt_writers writers;
};

static void close_access(struct access *access)
{
    zt_file_close(&access->daemon);
    zt_writers_close(&access->writers);
    zt_store_close(access->store);
}

static bool ask_daemon(struct access *access, const struct zt_order *order, struct zt_error *err)
{
    struct zt_reply reply = {0};
    if (!zt_socket_send_order(access->daemon, order) ||
        recv(access->daemon, &reply, sizeof reply, 0) != sizeof reply) {
        return ZT_FAIL(err, ZT_FAILED,
                       "the daemon stopped before it had finished: run this command again");
    }
    return zt_reply_accept(&reply, err);
}

static bool carry_out(struct access *access, const struct zt_order *order, struct zt_error *err)
{
    if (!access->store) {
        return ask_daemon(access, order, err);
    }
    struct zt_removal removal = {.store = access->store, .settings = access->settings};
    removal.table =
        zt_writers_find_table(&access->writers, order->database, order->table, &removal.writer);
    return removal.table ? zt_removal_run(&removal, order, err)
                         : ZT_FAIL(err, ZT_FAILED, "the store has no history of %s.%s",
                                   order->database, order->table);
}

/* The daemon has taken shards aside for their orders, and no export goes on until they are back. */
static bool wait_for_shards(const struct access *access, const bool *is_selected,
                            struct zt_error *err)
{
    const struct zt_settings *settings = access->settings;
    const struct zt_mapping *last = NULL;
    for (size_t i = 0; !access->store && i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        if (is_selected[i] && mapping->merge != ZT_MERGE_NONE &&
            !zt_same_publication(mapping, last)) {
            last = mapping;
            if (!zt_make_current(settings, mapping, err)) {
                return ZT_FAIL(err, ZT_FAILED, "the shards of %s have not caught up",
                               mapping->target);
            }
        }
    }
    return true;
}

static bool export(const struct access *access, const struct zt_order *orders, size_t count,
                   struct zt_error *err)
{
    const struct zt_settings *settings = access->settings;
    ZT_LOCAL_ARENA(arena);
    bool *is_selected = zt_arena_alloc(&arena, settings->mapping_count, sizeof *is_selected);
    for (size_t i = 0; i < count; i++) {
        struct zt_capture_rules source = {.database = orders[i].database, .table = orders[i].table};
        for (size_t m = 0; m < settings->mapping_count; m++) {
            is_selected[m] |= !settings->mappings[m].problem &&
                              zt_same_source(&settings->mappings[m].source, &source);
        }
    }
    struct zt_export_request request = {
        .settings = settings, .is_selected = is_selected, .store = access->store};
    return !settings->target_database || count == 0 ||
           (wait_for_shards(access, is_selected, err) && zt_export_once(&request, err));
}

bool zt_remove(const struct zt_settings *settings, const struct zt_order *orders, size_t count,
               struct zt_error *err)
{
    ZT_SCOPED(close_access) struct access access = {.settings = settings, .daemon = -1};
    bool ok = zt_client_take_store(settings->store_path, &access.store, &access.daemon, err) &&
              (!access.store || zt_writers_open(access.store, &access.writers, err));
    for (size_t i = 0; ok && i < count; i++) {
        ok = carry_out(&access, &orders[i], err);
    }
    struct zt_error unpublished;
    bool is_published = ok && export(&access, orders, count, &unpublished);
    struct zt_order purge = {ZT_ORDER_NONE, "", "", {0}};
    return ok &&
           (access.store ? zt_store_purge(access.store, NULL, NULL, err)
                         : ask_daemon(&access, &purge, err)) &&
           (is_published ||
            ZT_FAIL(err, ZT_FAILED,
                    "it is gone from the store, but not yet from the target; the next export "
                    "finishes the job. This one failed: %s",
                    unpublished.message));
}
