/* `restore`: a store from a backup, with the erasures that came later. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/command.h"
#include "store/backup.h"
#include "target/erasures.h"

#define TARGET_TIMEOUT_SECONDS 5

/* An export looks again, but the commands that read the store do not. */
static void ask_target(void *context, const char *store_id, struct zt_erasures *erasures)
{
    const struct zt_settings *settings = context;
    struct zt_error err;
    /* The store's id finds those of patterns' tables, and of earlier `target` names. */
    struct zt_target target = {zt_sql_connect(&settings->target, TARGET_TIMEOUT_SECONDS, &err),
                               settings->target_database,
                               .mapping = &(struct zt_mapping){.target = ""}};
    bool ok = target.sql && zt_target_read_erasures(&target, store_id, erasures, &err);
    for (size_t i = 0; ok && i < settings->mapping_count; i++) {
        target.mapping = &settings->mappings[i];
        ok = zt_target_read_erasures(&target, NULL, erasures, &err);
    }
    zt_sql_close(target.sql);
    if (!ok) {
        zt_log_warning("the target's record of erasures is left to the first export: %s",
                       err.message);
    }
}

static bool restore(struct zt_invocation *call, struct zt_error *err)
{
    const char *path = zt_option(call, "erasures");
    ZT_LOCAL_ERASURES(erasures);
    if (path && !zt_erasures_read_file(&erasures, path, err)) {
        return false;
    }
    if (!zt_store_restore(call->operands[0], call->settings.store_path, &erasures,
                          call->settings.target_database ? ask_target : NULL, &call->settings,
                          err)) {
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

const struct zt_command zt_restore_command = {
    .name = "restore",
    .summary = "fill an empty store from a backup",
    .help = "usage: ziptail restore [-c FILE] [--erasures FILE] DIR\n\n"
            "Verifies the backup in DIR and copies it to store.path, which must hold no store.\n"
            "The next `run` replays the binlog from where the backup stood, and repeats the\n"
            "later erasures that the target has recorded.\n\n"
            "  --erasures FILE   also those in the file `erasures` of the earlier store\n\n"
            "example:\n"
            "  ziptail restore /backups/ziptail-2024-03-05 && ziptail run --once\n",
    .options = (const char *const[]){"erasures=", NULL},
    .min_operands = 1,
    .max_operands = 1,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .leaves_patterns = true,
    .run = restore,
};
