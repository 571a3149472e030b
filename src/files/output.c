#include "files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/temp_file.h"

#define BLOCK_SIZE (256 * ZT_KIB)
#define GZIP_WINDOW (16 + MAX_WBITS)

struct zt_output {
    struct zt_arena arena;
    const char *name;
    const char *destination; /* of the draft; NULL if there is none */
    struct zt_temp_file draft;
    int fd;
    bool is_compressed;
    bool has_lost_reader;
    z_stream gzip;
    struct zt_buf text, packed;
};

static bool open_file(struct zt_output *output, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        output->draft.fd = open(path, O_WRONLY | O_CLOEXEC);
        return output->draft.fd >= 0;
    }
    /* A link stays a link. */
    char real[PATH_MAX];
    output->destination = zt_arena_text(&output->arena, realpath(path, real) ? real : path);
    return zt_temp_file_open(&output->draft, zt_path_parent(&output->arena, output->destination)) &&
           (!exists || fchmod(output->draft.fd, old.st_mode & ACCESSPERMS) == 0 || errno == EPERM);
}

struct zt_output *zt_output_open(const char *path, struct zt_error *err)
{
    struct zt_output *output = zt_alloc(1, sizeof *output);
    output->draft.fd = -1;
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        output->name = "to standard output";
        output->fd = STDOUT_FILENO;
        return output;
    }
    output->name = zt_arena_text(&output->arena, path);
    const char *suffix = strrchr(path, '.');
    output->is_compressed = suffix && strcasecmp(suffix, ".gz") == 0;
    if (!open_file(output, path) ||
        (output->is_compressed && deflateInit2(&output->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                               GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)) {
        zt_fail_on_file(err, "write", path);
        zt_output_close(output);
        return NULL;
    }
    output->fd = output->draft.fd;
    return output;
}

void zt_output_close(struct zt_output *output)
{
    if (output) {
        deflateEnd(&output->gzip);
        zt_temp_file_close(&output->draft);
        zt_buf_free(&output->text);
        zt_buf_free(&output->packed);
        zt_arena_free(&output->arena);
        free(output);
    }
}

struct zt_buf *zt_output_buffer(struct zt_output *output)
{
    return &output->text;
}

static bool write_compressed(struct zt_output *output, bool is_last)
{
    z_stream *gzip = &output->gzip;
    uint8_t *packed = zt_buf_reserve(&output->packed, BLOCK_SIZE);
    size_t left = output->text.size;
    gzip->next_in = output->text.data;
    do {
        size_t offered = ZT_MIN(left, BLOCK_SIZE);
        gzip->avail_in = (uInt)offered;
        gzip->next_out = packed;
        gzip->avail_out = BLOCK_SIZE;
        deflate(gzip, is_last && offered == left ? Z_FINISH : Z_NO_FLUSH);
        left -= offered - gzip->avail_in;
        if (!zt_write_all(output->fd, zt_bytes_of(packed, BLOCK_SIZE - gzip->avail_out))) {
            return false;
        }
    } while (left > 0 || gzip->avail_out == 0);
    return true;
}

static bool write_text(struct zt_output *output, bool is_last, struct zt_error *err)
{
    bool ok = output->is_compressed ? write_compressed(output, is_last)
                                    : zt_write_all(output->fd, zt_buf_bytes(&output->text));
    output->text.size = 0;
    output->has_lost_reader = !ok && errno == EPIPE;
    return ok || zt_fail_on_file(err, "write", output->name);
}

bool zt_output_drain(struct zt_output *output, struct zt_error *err)
{
    return output->text.size < BLOCK_SIZE || write_text(output, false, err);
}

bool zt_output_finish(struct zt_output *output, struct zt_error *err)
{
    return write_text(output, true, err) &&
           (!output->destination || zt_temp_file_publish(&output->draft, output->destination) ||
            zt_fail_on_file(err, "write", output->name));
}

bool zt_output_is_terminal(const struct zt_output *output)
{
    return isatty(output->fd);
}

const char *zt_output_scratch_folder(struct zt_output *output)
{
    const char *folder = getenv("TMPDIR");
    if (output->destination) {
        return zt_path_parent(&output->arena, output->destination);
    }
    return folder && folder[0] ? folder : "/tmp";
}

bool zt_output_lost_its_reader(const struct zt_output *output)
{
    return output->has_lost_reader;
}

bool zt_output_write_file(const char *path, struct zt_bytes content, struct zt_error *err)
{
    struct zt_output *output = zt_output_open(path, err);
    if (output) {
        zt_buf_add_bytes(&output->text, content);
    }
    bool ok = output && zt_output_finish(output, err);
    zt_output_close(output);
    return ok;
}
