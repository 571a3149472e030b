/* A server's settings and a few tables, for the tests that evolve definitions without a server. */
#ifndef ZT_TESTS_EVOLUTION_FIXTURE_H
#define ZT_TESTS_EVOLUTION_FIXTURE_H

#include "schema/evolution/evolution.h"

enum {
    LATIN1 = 8,
    GBK = 28,
    UTF8MB4 = 45
};

static struct zt_collation some_collations[] = {
    {LATIN1, "latin1_swedish_ci", "latin1", 1, true},
    {47, "latin1_bin", "latin1", 1, false},
    {11, "ascii_general_ci", "ascii", 1, true},
    {13, "sjis_japanese_ci", "sjis", 2, true},
    {GBK, "gbk_chinese_ci", "gbk", 2, true},
    {33, "utf8mb3_general_ci", "utf8mb3", 3, true},
    {UTF8MB4, "utf8mb4_general_ci", "utf8mb4", 4, true},
    {46, "utf8mb4_bin", "utf8mb4", 4, false},
    {54, "utf16_general_ci", "utf16", 4, true},
    {63, "binary", "binary", 1, true},
};

/* The tables t, u and p of the database d. No other is known. */
static const char *const world_names[] = {"t", "u", "p"};

struct world {
    struct zt_arena arena;
    struct zt_server_settings server;
    struct zt_session_settings session;
    const char *charset, *database_collation;
    struct zt_evolution tables[ZT_COUNT(world_names)]; /* after the last statement */
};

static inline void world_free(struct world *world)
{
    zt_arena_free(&world->arena);
}
#define LOCAL_WORLD(name) ZT_SCOPED(world_free) struct world name = world_new()

/* MySQL 8.4, in strict mode. */
static inline struct world world_new(void)
{
    struct world world = {
        .server = {.version = 80402,
                   .default_engine = "InnoDB",
                   .utf8_charset = "utf8mb3",
                   .explicit_timestamps = true,
                   .collations = some_collations,
                   .collation_count = ZT_COUNT(some_collations)},
        .session = {ZT_MODES_STRICT, .connection_collation = UTF8MB4, .server_collation = GBK},
        .charset = "utf8mb4",
        .database_collation = "latin1_swedish_ci",
    };
    for (size_t i = 0; i < ZT_COUNT(world_names); i++) {
        world.tables[i].is_known = true;
        world.tables[i].definition = zt_definition_absent();
    }
    return world;
}

static inline const struct zt_definition *world_table(void *owner, struct zt_table_name name)
{
    struct world *world = owner;
    for (size_t i = 0; strcmp(name.database, "d") == 0 && i < ZT_COUNT(world_names); i++) {
        if (strcmp(name.table, world_names[i]) == 0 && world->tables[i].is_known) {
            return &world->tables[i].definition;
        }
    }
    return NULL;
}

static inline const char *world_collation(void *owner, const char *database)
{
    return strcmp(database, "d") == 0 ? ((struct world *)owner)->database_collation : NULL;
}

/* The statement is freed before this returns, so an answer that borrows from it shows. */
static inline void world_run(struct world *world, struct zt_bytes text)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_statement_input input = {
        text,
        zt_bytes_text("d"),
        world->charset,
        world->session.sql_mode & ZT_MODE_ANSI_QUOTES,
        world->session.sql_mode & ZT_MODE_NO_BACKSLASH_ESCAPES,
        !world->server.is_mariadb,
    };
    struct zt_statement statement = zt_statement_read(&arena, &input);
    struct zt_evolution_context context = {&world->server, world->session, world_table,
                                           world_collation, world};
    struct zt_evolution after[ZT_COUNT(world_names)];
    for (size_t i = 0; i < ZT_COUNT(world_names); i++) {
        after[i] = zt_evolve_table(&world->arena, &statement, &context,
                                   (struct zt_table_name){"d", world_names[i]});
    }
    world->database_collation = zt_evolve_database(&world->arena, &statement, &context, "d");
    memcpy(world->tables, after, sizeof after);
}

#endif
