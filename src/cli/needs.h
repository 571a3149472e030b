/* What a command may need of its settings, beyond what its declaration asks for. */
#ifndef ZT_CLI_NEEDS_H
#define ZT_CLI_NEEDS_H

#include "cli/command.h"

/* Fails, with ZT_NEEDS_FIX, if the configuration has no target. */
ZT_MUST_CHECK bool zt_need_target(const struct zt_invocation *call, struct zt_error *err);

/* For a command with ZT_CONFIG_NO_PASSWORDS that turns out to need them. */
ZT_MUST_CHECK bool zt_need_passwords(struct zt_invocation *call, struct zt_error *err);

/* Gives the settings' patterns the store's tables, if there is a store. */
ZT_MUST_CHECK bool zt_expand_patterns(struct zt_invocation *call, struct zt_error *err);

#endif
