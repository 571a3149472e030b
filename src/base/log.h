/* Log lines and progress, on standard error. Safe from any thread. Control characters in a
 * message are escaped, so a name or value can never forge a line. For systemd's journal, a line
 * starts with its priority. */
#ifndef ZT_BASE_LOG_H
#define ZT_BASE_LOG_H

#include "base/macros.h"

void zt_log_info(const char *format, ...) ZT_PRINTF(1, 2);
void zt_log_warning(const char *format, ...) ZT_PRINTF(1, 2);
void zt_log_error(const char *format, ...) ZT_PRINTF(1, 2);

/* Call as often as is handy. A terminal gets one line, redrawn until the next log line replaces
 * it; anything else gets an ordinary line now and then. */
void zt_log_progress(const char *format, ...) ZT_PRINTF(1, 2);

#endif
