#include "daemon/service/reload.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "daemon/mappings/matching.h"

static int hangups = -1;

static void on_signal(int number)
{
    (void)number;
    int saved_errno = errno;
    eventfd_write(hangups, 1);
    errno = saved_errno;
}

int zt_reload_on_signal(void)
{
    hangups = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    return hangups;
}

static bool check(const struct zt_settings *old, const struct zt_settings *new, bool folds_names,
                  struct zt_error *err)
{
    const char *key = strcmp(old->store_path, new->store_path) != 0 ? "store.path"
                      : strcmp(old->time_zone, new->time_zone) != 0 ? "time_zone"
                      : !zt_same_text(old->metrics_host, new->metrics_host) ||
                              old->metrics_port != new->metrics_port
                          ? "metrics.listen"
                          : NULL;
    return (!key || ZT_FAIL(err, ZT_NEEDS_FIX, "%s has changed, which takes a restart", key)) &&
           zt_matching_check_spellings(new, folds_names, err);
}

static void log_finding(const char *message, bool is_warning)
{
    (is_warning ? zt_log_warning : zt_log_error)("%s", message);
}

void zt_reload(struct zt_configuration_file file, struct zt_store *store,
               struct zt_activity *activity, struct zt_exporter *exporter)
{
    struct zt_configuration *old = zt_activity_configuration(activity);
    struct zt_configuration *new = zt_configuration_new();
    struct zt_configuration *expanded = NULL;
    struct zt_findings findings = {.show = log_finding};
    struct zt_error err = {.message = "the file has mistakes"};
    if (file.read(&new->arena, file.path, &new->settings, &findings) &&
        check(&old->settings, &new->settings, atomic_load(&activity->source_folds_names), &err) &&
        (expanded = zt_configuration_recall(new, store, &err))) {
        zt_activity_reload(activity, exporter, expanded);
        zt_log_info("reloaded the configuration: %zu mappings", expanded->settings.mapping_count);
    } else {
        zt_log_error("the configuration was not reloaded, and the old one stays in force: %s",
                     err.message);
    }
    zt_configuration_release(expanded);
    zt_configuration_release(new);
    zt_configuration_release(old);
}
