/* Where an export's bytes go: standard output, or a file that appears whole or not at all. */
#ifndef ZT_FILES_OUTPUT_H
#define ZT_FILES_OUTPUT_H

#include "base/buffer.h"
#include "base/error.h"

struct zt_output;

/* NULL or "-" is standard output. A name that ends in .gz is compressed. A file that is replaced
 * keeps its permissions; a pipe or device is written in place. The caller closes the result. */
struct zt_output *zt_output_open(const char *path, struct zt_error *err);
/* Unless it was finished, the file stays as it was. Accepts NULL. */
void zt_output_close(struct zt_output *output);

/* Append to the buffer, and then drain it, which writes once enough has gathered. */
struct zt_buf *zt_output_buffer(struct zt_output *output);
ZT_MUST_CHECK bool zt_output_drain(struct zt_output *output, struct zt_error *err);
ZT_MUST_CHECK bool zt_output_finish(struct zt_output *output, struct zt_error *err);

bool zt_output_is_terminal(const struct zt_output *output);
/* For nameless files that its writer needs: the file's own, or else the system's. Borrowed. */
const char *zt_output_scratch_folder(struct zt_output *output);

/* Whether the last failure was that of a closed pipe. */
bool zt_output_lost_its_reader(const struct zt_output *output);

/* All of the above, for a small file. */
ZT_MUST_CHECK bool zt_output_write_file(const char *path, struct zt_bytes content,
                                        struct zt_error *err);

#endif
