/* `backup` and `restore`. */
#include "store/backup.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/command.h"
#include "daemon/client.h"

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

static bool restore(struct zt_invocation *call, struct zt_error *err)
{
    if (!zt_store_restore(call->operands[0], call->settings.store_path, err)) {
        return false;
    }
    zt_log_info("restored the store in %s; `ziptail run` replays the binlog from there",
                call->settings.store_path);
    struct stat status;
    if (stat(call->settings.store_path, &status) == 0 && status.st_uid == 0 && geteuid() == 0) {
        zt_log_warning("the store belongs to root; if ziptail runs as another user, give it to "
                       "that one with `chown -R`");
    }
    return true;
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
    .run = back_up,
};

const struct zt_command zt_restore_command = {
    .name = "restore",
    .summary = "fill an empty store from a backup",
    .help = "usage: ziptail restore [-c FILE] DIR\n\n"
            "Verifies the backup in DIR and copies it to store.path, which must hold no store.\n"
            "The next `run` replays the binlog from where the backup stood.\n\n"
            "example:\n"
            "  ziptail restore /backups/ziptail-2024-03-05 && ziptail run --once\n",
    .min_operands = 1,
    .max_operands = 1,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = restore,
};
