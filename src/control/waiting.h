/* How a daemon that has closed its store for lack of room shows that it is still there. That must
 * take no room, so it is a lock on the store's folder, of a kind that the store does not use. */
#ifndef ZT_CONTROL_WAITING_H
#define ZT_CONTROL_WAITING_H

#include <stdbool.h>

/* The descriptor that holds the sign until it is closed; -1 if there is no such folder. */
int zt_waiting_show(const char *folder);
bool zt_is_waiting_for_room(const char *folder);

#endif
