/* The YAML file to checked settings. */
#ifndef ZT_CONFIG_CONFIG_H
#define ZT_CONFIG_CONFIG_H

#include "base/error.h"
#include "base/memory.h"
#include "model/settings.h"

/* Reads and checks the file, and sets the process's time zone from it. Every problem goes to
 * `findings`, with its file and line; the result is false if there was one. The settings live in
 * `arena`. Unless `needs_passwords`, a password that cannot be read is left NULL and is no
 * problem, so that `status` works without it. A mask key is always needed. */
ZT_MUST_CHECK bool zt_config_load(struct zt_arena *arena, const char *path, bool needs_passwords,
                                  struct zt_settings *settings, struct zt_findings *findings);
/* The same, beside other threads: it leaves the time zone alone, so the settings are not to be used
 * unless they name the one in force. */
ZT_MUST_CHECK bool zt_config_reload(struct zt_arena *arena, const char *path,
                                    struct zt_settings *settings, struct zt_findings *findings);

#endif
