/* Runs a fuzz target once on each file named, so that any compiler can replay a corpus. */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static void replay(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (file == NULL || fstat(fileno(file), &status) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
    /* Not a byte more, so that ASan sees a read past the end. */
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size);
    if (data == NULL || fread(data, 1, size, file) != size) {
        errx(EXIT_FAILURE, "cannot read %s", path);
    }
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    if (LLVMFuzzerInitialize != NULL) {
        LLVMFuzzerInitialize(&argc, &argv);
    }
    for (int i = 1; i < argc; i++) {
        replay(argv[i]);
    }
    printf("PASS: %s, %d inputs\n", argv[0], argc - 1);
    return EXIT_SUCCESS;
}
