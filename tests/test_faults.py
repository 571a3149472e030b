"""A small dose of each play that scripts/soak repeats."""

from harness.cascading import Cascades
from harness.faults import SPECIAL_PHASES, TABLE_PHASES, Tally
from harness.migrating import Migrations
from harness.scenes import Phases
from harness.sharding import Shards


def test_no_fault_loses_doubles_or_tears_a_transaction(private_server, make_ziptail):
    source, target = private_server("8.4"), private_server("mariadb")
    tally = Tally()
    for play, faults_per_scene, dear_faults in [(Phases, 3, ["source restart", "target restart"]),
                                                (Migrations, 1, []), (Cascades, 1, []),
                                                (Shards, 1, [])]:
        ziptail = make_ziptail(source)
        ziptail.publish_to(target)
        play(ziptail, "1", tally).play(faults_per_scene, dear_faults)
    print(tally.table(), tally.checked, sep="\n")
    assert sum(tally.faults.values()) >= 20
    assert {phase for phase, _ in tally.faults} >= {*TABLE_PHASES, *SPECIAL_PHASES}
    assert tally.checked["reads of the target"] > 0
