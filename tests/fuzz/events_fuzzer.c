/* A binlog file, with the tables of the recordings. Checksums are mended on the way. */
#include "../unit/recordings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    LOCAL_PLAYBACK(playback);
    if (!play(&playback, zt_bytes_of(data, size), true) && playback.err.message[0] == '\0') {
        abort();
    }
    return 0;
}
