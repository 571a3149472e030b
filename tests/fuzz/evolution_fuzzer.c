/* Two bytes pick the server and the session. The rest is statements, a line each. */
#include <stdlib.h>

#include "../unit/evolution_fixture.h"
#include "model/value.h"

#define MAX_STATEMENTS 8

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static void check_definition(struct zt_arena *arena, const struct zt_definition *definition)
{
    size_t count = definition->schema.column_count;
    require(definition->exists == (count > 0) && definition->trait_count == count);
    require(!zt_definition_difference(arena, definition, definition));
    const struct zt_table_index *index = NULL;
    for (size_t i = 0; (index = zt_definition_index(definition, i)); i++) {
        for (size_t k = 0; k < index->part_count; k++) {
            require(index->parts[k].column < count);
        }
    }
    for (size_t i = 0; i < definition->foreign_key_count; i++) {
        const struct zt_foreign_key *key = &definition->foreign_keys[i];
        for (size_t k = 0; k < key->reference_count; k++) {
            require(key->references[k].column < count);
        }
    }
}

static void check(struct world *before, const struct zt_evolution *answer)
{
    require((answer->cause != NULL) == (!answer->is_known || answer->values == ZT_VALUES_UNKNOWN));
    require(answer->is_known || answer->values != ZT_VALUES_KEPT);
    const struct zt_definition *old =
        answer->origin.table ? world_table(before, answer->origin) : NULL;
    for (size_t i = 0; i < answer->definition.schema.column_count; i++) {
        const struct zt_column_origin *origin = &answer->columns[i];
        require(origin->before == ZT_NOT_FOUND ||
                (old && origin->before < old->schema.column_count));
        require(origin->values != ZT_COLUMN_UNKNOWN || answer->values != ZT_VALUES_KEPT);
        if (origin->values == ZT_COLUMN_CONSTANT) {
            struct zt_reader in = zt_reader_of(origin->constant);
            bool is_null = zt_value_read(&in).kind == ZT_VALUE_NULL;
            require(in.left == 0 && !in.overrun && origin->before == ZT_NOT_FOUND);
            require(!is_null || answer->definition.schema.columns[i].is_nullable);
        } else {
            require(origin->values == ZT_COLUMN_UNKNOWN || origin->before != ZT_NOT_FOUND);
        }
    }
}

static void configure(struct world *world, uint8_t server, uint8_t mode)
{
    static const unsigned versions[] = {50720, 80402, 90600, 101119};
    static const char *const charsets[] = {"utf8mb4", "latin1", "gbk", "binary"};
    static const unsigned collations[] = {UTF8MB4, LATIN1, GBK, 63};
    world->server.version = versions[server & 3];
    world->server.is_mariadb = (server & 3) == 3;
    world->charset = charsets[server >> 2 & 3];
    world->session.connection_collation = collations[server >> 2 & 3];
    world->server.folds_names = server & 16;
    world->session.has_timestamp_setting = server & 32;
    world->session.time_zone = zt_bytes_text(server & 64 ? "SYSTEM" : "+08:00");
    world->session.sql_mode = (mode & 1 ? 0 : ZT_MODES_STRICT) |
                              (mode & 2 ? ZT_MODE_ANSI_QUOTES : 0) |
                              (mode & 4 ? ZT_MODE_NO_BACKSLASH_ESCAPES : 0) |
                              (mode & 8 ? ZT_MODE_ALLOW_INVALID_DATES : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) {
        return 0;
    }
    LOCAL_WORLD(world);
    configure(&world, data[0], data[1]);
    struct zt_reader in = zt_reader_of(zt_bytes_of(data + 2, size - 2));
    for (unsigned count = 0; in.left > 0 && count < MAX_STATEMENTS; count++) {
        const uint8_t *end = memchr(in.at, '\n', in.left);
        struct world before = world;
        world_run(&world, zt_read_bytes(&in, end ? (size_t)(end - in.at) + 1 : in.left));
        for (size_t i = 0; i < ZT_COUNT(world_names); i++) {
            check_definition(&world.arena, &world.tables[i].definition);
            check(&before, &world.tables[i]);
        }
    }
    return 0;
}
