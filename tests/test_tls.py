"""Every TLS mode against every kind of certificate. scripts/test runs these with each client
library that configure accepts."""

import shutil
import subprocess

import pytest

from harness.logins import disconnect, frozen
from harness.server import READER, Account

pytestmark = pytest.mark.library
MODES = ["disabled", "preferred", "required", "verify_ca", "verify_identity"]
ACCOUNT = Account("secure", READER.password, READER.privileges)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """A folder of NAME.pem and NAME.key. `ca` and `stranger` are authorities."""
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, *options, signer=None, names="IP:127.0.0.1,DNS:localhost"):
        if signer:
            options += ("-CA", f"{signer}.pem", "-CAkey", f"{signer}.key",
                        "-addext", "basicConstraints=CA:FALSE")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj",
                        f"/CN={name}", "-addext", f"subjectAltName={names}", "-out", f"{name}.pem",
                        "-keyout", f"{name}.key", *options],
                       cwd=folder, check=True, capture_output=True)

    make("ca")
    make("stranger")
    make("right", signer="ca")
    make("misnamed", signer="ca", names="DNS:elsewhere.invalid")
    make("foreign", signer="stranger")
    # Both are trusted with clients, since MySQL refuses to serve a certificate that it distrusts.
    (folder / "both.pem").write_text("".join((folder / f"{name}.pem").read_text()
                                             for name in ("ca", "stranger")))
    return folder


def copy_pair(certificates, name, to):
    for ending in ("pem", "key"):
        shutil.copy(certificates / f"{name}.{ending}", f"{to}.{ending}")


@pytest.fixture(params=["8.4", "mariadb"])
def server(request, shared_server, certificates):
    """Its method `present` changes its certificate."""
    served = certificates / f"served-{request.param}"

    def present(name):
        copy_pair(certificates, name, served)
        server.sql("FLUSH LOCAL SSL" if server.mariadb else "ALTER INSTANCE RELOAD TLS")

    copy_pair(certificates, "right", served)
    server = shared_server(f"{request.param} --ssl-ca={certificates}/both.pem "
                           f"--ssl-cert={served}.pem --ssl-key={served}.key")
    server.present = present
    present("right")
    server.create_account(ACCOUNT)
    return server


def map_t(ziptail, account=ACCOUNT):
    ziptail.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    ziptail.map("t")
    ziptail.config["source"] = ziptail.server.address(account)
    del ziptail.config["target"]


def refusal(ziptail, **tls):
    """What `run` says as it ends for a person to act, or None if it gets in."""
    ziptail.config["source"]["tls"] = {key: str(value) for key, value in tls.items()}
    result = ziptail.once(status=None)
    assert result.status in (0, 78), result.stderr
    return result.stderr if result.status else None


def verifying(mode, certificates):
    return {"mode": mode, **({"ca": certificates / "ca.pem"} if "verify" in mode else {})}


@pytest.mark.quick
def test_each_mode_encrypts_as_it_says(ziptail, server, certificates):
    map_t(ziptail)
    assert refusal(ziptail, mode="disabled") is None
    server.sql("ALTER USER secure REQUIRE SSL")
    assert "secure" in refusal(ziptail, mode="disabled")
    for mode in MODES[1:]:
        assert refusal(ziptail, **verifying(mode, certificates)) is None, mode


@pytest.mark.parametrize("name, refusing", [("misnamed", MODES[4:]), ("foreign", MODES[3:]),
                                            ("stranger", MODES[3:])])
def test_each_mode_checks_as_much_as_it_says(ziptail, server, certificates, name, refusing):
    """Connector/C checks less for a numeric loopback address than for a name."""
    map_t(ziptail)
    server.sql("ALTER USER secure REQUIRE SSL")
    server.present(name)
    for host, modes in [("127.0.0.1", MODES[1:]), ("localhost", MODES[3:])]:
        ziptail.config["source"]["host"] = host
        for mode in modes:
            said = refusal(ziptail, **verifying(mode, certificates))
            assert "certificate" in (said or "").lower() if mode in refusing else not said, \
                f"{mode} at {host}: {said}"


def test_over_a_socket(ziptail, server, certificates):
    map_t(ziptail)
    ziptail.config["source"] = {"socket": str(server.socket), "user": ACCOUNT.user,
                                "password": ACCOUNT.password}
    assert refusal(ziptail, mode="preferred") is None
    server.present("foreign")
    for mode in MODES[3:]:
        assert "source.tls" in refusal(ziptail, **verifying(mode, certificates))


def test_a_refused_server_is_not_told_the_password(ziptail, server, certificates):
    map_t(ziptail)
    server.present("foreign")
    ziptail.config["source"]["password"] = "a wrong one"
    assert "denied" not in refusal(ziptail, **verifying("verify_ca", certificates))


def test_a_client_certificate_and_its_damaged_files(ziptail, server, certificates):
    map_t(ziptail)
    server.sql("ALTER USER secure REQUIRE X509")
    ziptail.config["source"]["host"] = "localhost"
    tls = verifying("verify_identity", certificates)
    assert "secure" in refusal(ziptail, **tls)
    tls.update(cert=certificates / "misnamed.pem", key=certificates / "misnamed.key")
    assert refusal(ziptail, **tls) is None

    half, missing = ziptail.folder / "half", ziptail.folder / "missing"
    for key in ("ca", "cert", "key"):
        half.write_text(tls[key].read_text()[:500])
        for path in (half, missing):
            assert f"source.tls.{key}: cannot use {path}" in refusal(ziptail, **{**tls, key: path})
    assert "source.tls.key" in refusal(ziptail, **{**tls, "key": certificates / "right.key"})


def test_tls_files_are_read_at_each_connection(ziptail, server, certificates):
    map_t(ziptail)
    server.sql("ALTER USER secure REQUIRE SUBJECT '/CN=misnamed'")
    ca = shutil.copy(certificates / "ca.pem", ziptail.folder)
    copy_pair(certificates, "misnamed", ziptail.folder / "client")
    ziptail.config["source"]["tls"] = {"ca": "ca.pem", "cert": "client.pem", "key": "client.key"}
    ziptail.once()
    ziptail.start()
    ziptail.sql("INSERT INTO t VALUES (2)")
    ziptail.wait_until(lambda: ziptail.run("history", "2", status=None).stdout.count("binlog"))

    with frozen(ziptail):
        server.present("foreign")
        server.sql("ALTER USER secure REQUIRE SUBJECT '/CN=right'")
        shutil.copy(certificates / "stranger.pem", ca)
        copy_pair(certificates, "right", ziptail.folder / "client")
        disconnect(server, ACCOUNT)
    ziptail.sql("INSERT INTO t VALUES (3)")
    ziptail.wait_until(lambda: ziptail.run("history", "3", status=None).stdout.count("binlog"))
    ziptail.stop()


@pytest.mark.parametrize("description", ["8.4 --tls-version=", "mariadb"])
def test_a_server_without_tls(shared_server, make_ziptail, certificates, description):
    """With its cache cold, MySQL wants the password itself, and refuses it unencrypted."""
    ziptail = make_ziptail(shared_server(description))
    map_t(ziptail, READER)
    for mode in MODES:
        ziptail.server.sql("FLUSH LOCAL PRIVILEGES")
        said = refusal(ziptail, **verifying(mode, certificates))
        assert "source.tls" in (said or "") if mode in MODES[2:] else not said, f"{mode}: {said}"
