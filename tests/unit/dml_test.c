#include "schema/statement/dml.h"

#include "unit.h"

/* The targets, with "?" for a statement that is not understood. */
static void expect_in(const char *charset, const char *sql, const char *targets)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(found);
    ZT_LOCAL_BUF(wanted);
    struct zt_statement_input input = {zt_bytes_text(sql), zt_bytes_text("d"), .charset = charset};
    struct zt_dml dml = zt_dml_read(&arena, &input);
    zt_buf_printf(&found, "%s:%s", sql, dml.kind == ZT_DML_UNKNOWN ? " ?" : "");
    for (size_t i = 0; i < dml.target_count; i++) {
        zt_buf_printf(&found, " %s.%s", dml.targets[i].database, dml.targets[i].table);
    }
    zt_buf_printf(&wanted, "%s: %s", sql, targets);
    assert_string_equal(zt_buf_text(&found), zt_buf_text(&wanted));
}

static void expect(const char *sql, const char *targets)
{
    expect_in("utf8mb4", sql, targets);
}

UNIT_TEST(one_target)
{
    expect("INSERT INTO mysql.hb(id, v) values (1,2) ON DUPLICATE KEY UPDATE v = 2", "mysql.hb");
    expect("/* x */ insert low_priority ignore t SELECT * FROM o.u, v", "d.t");
    expect("REPLACE /*!50000 DELAYED */ INTO `p.q` . `a``b` SET a = 1", "p.q.a`b");
    expect("UPDATE IGNORE p.t PARTITION (p0) x SET a = 1, b = 2 ORDER BY a, b LIMIT 1", "p.t");
    expect("DELETE QUICK FROM p.t AS x WHERE a IN (SELECT a FROM u JOIN v USING (a))", "p.t");
    expect("LOAD DATA LOCAL INFILE 'INTO TABLE x' REPLACE INTO TABLE `t` (a)", "d.t");
    expect("WITH c (a) AS (SELECT 1 FOR UPDATE), e AS (SELECT 2) DELETE FROM p.t", "p.t");
}

UNIT_TEST(joined_updates)
{
    expect("UPDATE p.a x JOIN m.t y ON x.id = y.id SET x.v = y.v, x.w = f(1, y.v)", "p.a");
    expect("UPDATE p.a x JOIN m.t y USING (id) SET x.v = y.limit, y.v = 1", "p.a m.t");
    expect("UPDATE p.a t, m.t AS a SET a.v = 1", "m.t");
    expect("UPDATE p.a, m.t SET p.a.v = 1", "p.a");
    expect("UPDATE p.a LEFT JOIN m.t ON a.set = @set AND 1. JOIN u SET v = 1", "p.a m.t d.u");
    expect("UPDATE (p.a USE INDEX FOR JOIN (i), (m.t STRAIGHT_JOIN u)) SET v = 1", "p.a m.t d.u");
    expect("UPDATE (SELECT 1 v FROM m.t, u) s JOIN p.a ON a.v = 1.5 SET v = 2", "p.a");
}

UNIT_TEST(joined_deletes)
{
    expect("DELETE x FROM p.a x JOIN m.t ON x.id = t.id", "p.a");
    expect("DELETE a.*, m.t FROM p.a, m.t, u WHERE 1", "p.a m.t");
    expect("DELETE FROM a USING m.t a JOIN p.a b", "m.t");
    expect("DELETE FROM a.*, u USING p.a NATURAL JOIN u, m.t", "p.a d.u");
}

UNIT_TEST(what_is_not_understood_has_no_targets)
{
    expect("REPAIR TABLE p.t", "?");
    expect("UPDATE p.a JOIN p.b ON 1.0JOIN m.t SET v = 1", "?");
    expect("UPDATE p.a, p.b SET c.v = 1", "?");
    expect("UPDATE p.a, p.b SET a.v = 'open", "?");
    expect("UPDATE { OJ p.a LEFT JOIN m.t ON 1 } SET v = 1", "?");
    expect("DELETE x FROM p.a", "?");
    expect("INSERT INTO", "?");
    expect("DELETE FROM p.`é`", "p.é");
    expect_in("latin1", "DELETE FROM p.`é`", "?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_target),
        cmocka_unit_test(joined_updates),
        cmocka_unit_test(joined_deletes),
        cmocka_unit_test(what_is_not_understood_has_no_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
