"""One short round of what scripts/soak repeats."""

from harness.faults import TABLE_PHASES, Round, Tally


def test_no_fault_loses_doubles_or_tears_a_transaction(private_server, make_ziptail):
    ziptail = make_ziptail(private_server("8.4"))
    ziptail.publish_to(private_server("mariadb"))
    tally = Tally()
    Round(ziptail, "1", tally).play(4, ["source restart", "target restart"])
    print(tally.table(), tally.checked, sep="\n")
    assert sum(tally.faults.values()) >= 20
    assert {phase for phase, _ in tally.faults} >= set(TABLE_PHASES)
    assert tally.checked["reads of the target"] > 0
