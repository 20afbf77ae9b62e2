import os

import pytest

from arcdock.ingest.settings import IngestSettings


@pytest.fixture
def load(monkeypatch):
    for name in [name for name in os.environ if name.startswith("ARCDOCK_")]:
        monkeypatch.delenv(name)

    def with_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"ARCDOCK_{name}", str(value))
        return IngestSettings.load()

    return with_variables


def test_each_mistake_is_named_by_its_variable(load):
    with pytest.raises(SystemExit) as refused:
        load(PORT="many", RDIS="edal, not one")
    named = {line.partition(":")[0] for line in str(refused.value).splitlines()[1:]}
    assert named == {"ARCDOCK_PORT", "ARCDOCK_RDIS", "ARCDOCK_COUCHDB_PASSWORD"}


def test_a_service_stays_on_loopback_unless_its_callers_are_known(load, tmp_path):
    with pytest.raises(SystemExit, match="ARCDOCK_INTERNAL_TLS_DIR"):
        load(HOST="0.0.0.0", COUCHDB_PASSWORD="p")
    assert load(MESH="true").require_certificates
    assert load(MESH="false", INTERNAL_TLS_DIR=tmp_path).internal_tls_dir == tmp_path
    with pytest.raises(SystemExit, match="ARCDOCK_REQUIRE_CERTIFICATES"):
        load(REQUIRE_CERTIFICATES="false")


def test_a_secret_can_come_from_a_file(load, tmp_path):
    (tmp_path / "ARCDOCK_COUCHDB_PASSWORD").write_text("hidden\n")
    settings = load(SECRETS_DIR=tmp_path, RDIS="edal, bonares")
    assert settings.couchdb_password.get_secret_value() == "hidden"
    assert settings.rdis == ["edal", "bonares"]
    assert "hidden" not in repr(settings)
