/* `backup`: a consistent copy of the store. */
#include "store/backup.h"

#include "base/log.h"
#include "cli/command.h"
#include "control/client.h"

static bool back_up(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_store *store = zt_client_open_store(call->settings.store_path, NULL, err);
    bool ok = store && zt_store_backup(store, call->operands[0], err);
    zt_store_close(store);
    if (ok) {
        zt_log_info("backed up the store to %s", call->operands[0]);
    }
    return ok;
}

const struct zt_command zt_backup_command = {
    .name = "backup",
    .summary = "copy the store, also while the daemon runs",
    .help = "usage: ziptail backup [-c FILE] DIR\n\n"
            "Writes a consistent copy of the store to DIR, which must be missing or empty.\n\n"
            "example:\n"
            "  ziptail backup /backups/ziptail-$(date +%F)\n",
    .min_operands = 1,
    .max_operands = 1,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .leaves_patterns = true,
    .run = back_up,
};
