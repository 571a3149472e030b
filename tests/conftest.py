"""Fixtures for tests that run the real binary against real servers.

    @pytest.mark.parametrize("server", KINDS, indirect=True)      # without it: MySQL 8.4
    def test_an_update_opens_a_version(ziptail):
        ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1)")
        ziptail.map("t", first_load={"day": "2024-01-01"})
        ziptail.once()
        ziptail.commit("UPDATE t SET a = 2", at="2024-01-02 10:00")
        ziptail.once()
        assert ziptail.rows("dim_t_zip_all") == [("1", "1", "2024-01-01", "2024-01-02"),
                                                 ("1", "2", "2024-01-02", "9999-12-31")]
        ziptail.assert_mirrors("t")

`server` is shared by the tests of one worker, which run one after another. Its parameter is a kind
and any options: "mariadb", "8.4-nogtid", "8.4 --binlog-row-metadata=FULL". Each spelling costs one
more server, so prefer a session variable or `set_global`. A test that purges, resets, restarts or
replicates takes a `private_server`, which costs a few seconds:

    def test_restart(private_server, make_ziptail):
        ziptail = make_ziptail(private_server("8.4", "--max-binlog-size=4096"))

A failed test shows ziptail's configuration, its last commands and the daemon's log. To run some:

    /usr/bin/python3 -m pytest tests/test_cases.py -k userinfo
"""

import inspect
import os
import random
import signal
from collections import defaultdict
from contextlib import ExitStack

import pytest
import yaml

from harness import product
from harness.product import CASES, ROOT, Ziptail
from harness.proxy import Proxy
from harness.server import WITHOUT_MYSQL, Server
from harness.story import Story

ZIPTAILS = pytest.StashKey[list]()


def pytest_configure():
    # So that a terminated run tears its fixtures down, as one stopped by Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--servers-per-test", type=int, metavar="N",
                     help="run each case on at most N of its servers, the same ones every time")
    parser.addoption("--quick", action="store_true",
                     help="run one case of each test marked quick or sanitize, on one server")


def parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def beyond_quick(items):
    """All but the first marked case of each test that needs no server but the default one."""
    kept = {}
    for item in items:
        marked = item.get_closest_marker("quick") or item.get_closest_marker("sanitize")
        asked = inspect.signature(item.function).parameters
        if (marked and parameters(item).get("server", "8.4") == "8.4"
                and "private_server" not in item.fixturenames and "shared_server" not in asked):
            kept.setdefault(item.function, item)
    return set(items) - set(kept.values())


def beyond_servers(items, most):
    cases = defaultdict(list)
    for item in items:
        given = parameters(item)
        if "server" in given and not item.get_closest_marker("sanitize"):
            others = [value for name, value in given.items() if name not in ("server", "seed")]
            cases[item.path.name, item.originalname, repr(others)].append(item)
    left_out = set()
    for (_, name, _), runs in cases.items():
        random.Random(name + runs[0].name).shuffle(runs)
        left_out.update(runs[most:])
    return left_out


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        left_out = beyond_quick(items)
    elif most := config.getoption("--servers-per-test"):
        left_out = beyond_servers(items, most)
    else:
        return
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed:
        report.sections += [("ziptail", each.report()) for each in item.stash.get(ZIPTAILS, [])]


def pytest_generate_tests(metafunc):
    """Runs each test marked `library` with every one of these builds, on the same servers."""
    builds = os.environ.get("ZIPTAIL_LIBRARY_BUILDS", "").split()
    if builds and metafunc.definition.get_closest_marker("library"):
        metafunc.parametrize("build", builds, indirect=True)


@pytest.fixture(autouse=True)
def build(request, monkeypatch):
    if hasattr(request, "param"):
        monkeypatch.setattr(product, "BINARY", ROOT / request.param / "ziptail")


def new_server(kind="8.4", *options):
    if WITHOUT_MYSQL and kind != "mariadb":
        pytest.skip("MySQL needs micromamba, mamba or conda")
    return Server(kind, *options)


@pytest.fixture(scope="session")
def shared_server():
    """shared_server("mariadb") is this worker's server of that kind, started on first use."""
    servers = {}
    with ExitStack() as stack:
        def get(description="8.4"):
            if description not in servers:
                servers[description] = stack.enter_context(new_server(*description.split()))
            servers[description].start()
            return servers[description]

        yield get


@pytest.fixture
def server(request, shared_server):
    """A shared server, at the start of a new binlog file."""
    stands_in = WITHOUT_MYSQL and request.node.get_closest_marker("any_server")
    chosen = shared_server(getattr(request, "param", "mariadb" if stands_in else "8.4"))
    chosen.sql("FLUSH BINARY LOGS")
    return chosen


@pytest.fixture
def private_server():
    """private_server(kind, *options) starts a server that ends with the test."""
    with ExitStack() as stack:
        yield lambda *description: stack.enter_context(new_server(*description))


@pytest.fixture
def set_global():
    """set_global(server, name=value, ...) holds until the test ends."""
    with ExitStack() as stack:
        def change(server, **variables):
            for name, value in variables.items():
                (before,), = server.sql(f"SELECT @@global.{name}")
                server.sql(f"SET GLOBAL {name} = %s", value)
                stack.callback(server.sql, f"SET GLOBAL {name} = %s", before)

        yield change


@pytest.fixture
def make_ziptail(request, tmp_path):
    """make_ziptail(server) is a new Ziptail; with database=, it follows a database that exists."""
    made = request.node.stash.setdefault(ZIPTAILS, [])
    with ExitStack() as databases, ExitStack() as daemons:
        def make(server, database=None):
            ziptail = Ziptail(server, tmp_path / str(len(made)), database)
            made.append(ziptail)
            databases.callback(ziptail.drop_databases)
            daemons.callback(ziptail.close)
            return ziptail

        yield make


@pytest.fixture
def ziptail(server, make_ziptail):
    return make_ziptail(server)


@pytest.fixture
def proxy_for():
    """proxy_for(ziptail) puts a proxy between it and its source; or its "target"."""
    with ExitStack() as stack:
        def insert(ziptail, side="source"):
            proxy = stack.enter_context(Proxy(ziptail.config[side]["port"]))
            ziptail.config[side]["port"] = proxy.port
            return proxy

        yield insert


@pytest.fixture
def story(ziptail):
    """Told while ziptail is stopped."""
    return Story(ziptail, follows=False)


@pytest.fixture(params=["following", "stopped"])
def each_way(request, ziptail):
    """A story that is told twice: while the daemon follows, and while it is stopped."""
    return Story(ziptail, follows=request.param == "following")


@pytest.fixture
def prepare(server, make_ziptail):
    """Runs a case's before.sql and maps its table."""
    databases = []

    def prepare(case):
        mapping = yaml.safe_load((CASES / case / "mapping.yaml").read_text())
        databases.append(mapping["source"].split(".")[0])
        server.run_script(CASES / case / "before.sql")
        ziptail = make_ziptail(server, databases[-1])
        ziptail.config["tables"] = [mapping]
        return ziptail

    yield prepare
    for database in databases:
        server.sql(f"DROP DATABASE IF EXISTS {database}")


@pytest.fixture
def replay(server, prepare):
    def replay(case):
        ziptail = prepare(case)
        ziptail.once()
        server.run_script(CASES / case / "after.sql")
        ziptail.once()
        return ziptail

    return replay
