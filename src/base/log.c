#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/text.h"
#include "base/time.h"

#define TERMINAL_PROGRESS_EVERY (ZT_SECOND / 10)
#define LOGGED_PROGRESS_EVERY (10 * ZT_SECOND)
#define ERASE_LINE "\r\033[K"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_is_showing;
static int64_t last_output_at;

/* The variable alone does not tell: a service's children inherit it, whatever they redirect. */
static bool writes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    if (!journal || fstat(STDERR_FILENO, &stream) != 0) {
        return false;
    }
    ZT_LOCAL_BUF(ours);
    zt_buf_printf(&ours, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return strcmp(journal, zt_buf_text(&ours)) == 0;
}

ZT_PRINTF(4, 0)
static void write_line(const char *priority, const char *level, bool is_transient,
                       const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);

    ZT_LOCAL_BUF(line);
    pthread_mutex_lock(&lock);
    zt_buf_printf(&line, "%s%s%s", progress_is_showing ? ERASE_LINE : "",
                  writes_to_journal() ? priority : "ziptail: ", level);
    zt_text_add_printable(&line, zt_bytes_text(message));
    zt_buf_add_text(&line, is_transient ? "" : "\n");
    fwrite(line.data, 1, line.size, stderr);
    progress_is_showing = is_transient;
    last_output_at = zt_monotonic_now();
    pthread_mutex_unlock(&lock);
}

#define WRITE_LINE(priority, level, is_transient, format)                                          \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        write_line(priority, level, is_transient, format, args);                                   \
        va_end(args);                                                                              \
    } while (0)

void zt_log_info(const char *format, ...)
{
    WRITE_LINE(SD_INFO, "", false, format);
}

void zt_log_warning(const char *format, ...)
{
    WRITE_LINE(SD_WARNING, "warning: ", false, format);
}

void zt_log_error(const char *format, ...)
{
    WRITE_LINE(SD_ERR, "error: ", false, format);
}

void zt_log_progress(const char *format, ...)
{
    bool on_terminal = isatty(STDERR_FILENO);
    pthread_mutex_lock(&lock);
    int64_t quiet_for = zt_monotonic_now() - last_output_at;
    pthread_mutex_unlock(&lock);
    if (quiet_for >= (on_terminal ? TERMINAL_PROGRESS_EVERY : LOGGED_PROGRESS_EVERY)) {
        WRITE_LINE(SD_INFO, "", on_terminal, format);
    }
}
