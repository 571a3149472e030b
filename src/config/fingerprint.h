/* Fingerprints of the settings that shape published rows. They are stored, and one that changes
 * means a rebuild and a new revision, so their form must stay as it is. */
#ifndef ZT_CONFIG_FINGERPRINT_H
#define ZT_CONFIG_FINGERPRINT_H

#include "base/memory.h"
#include "model/settings.h"

/* Sets each mapping's. Those with a mask all have the same key. */
void zt_config_set_fingerprints(struct zt_arena *arena, struct zt_settings *settings);

#endif
