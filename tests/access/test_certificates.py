"""The list of certificates in use, the warning before one ends, and renewing one."""

from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from arcdock.contracts.certificates import Use
from arcdock.ingest.access.use_cases import Certificates
from arcdock.kernel.caller import OPERATOR, Certificate
from arcdock.kernel.errors import UnavailableError
from arcdock.local.certificates import Pair
from arcdock.rpc.certificate_uses import CertificateUses
from tests.access import test_revocations
from tests.cli.conftest import Commands
from tests.e2e.api import ok
from tests.support.waiting import wait_until

operator = test_revocations.operator
NOW = datetime(2027, 1, 1, tzinfo=UTC)


def loaded(file):
    return x509.load_pem_x509_certificate(file.read_bytes())


def test_a_certificate_is_listed_warned_of_renewed_and_revoked(tls_stack, operator, rdi):
    folder = tls_stack.tls_dir
    operator("certs", "client", folder, rdi, "--rdi", rdi, "--days", 20)
    files = Pair.at(folder / "clients", rdi)
    old = loaded(files.certificate)

    def listed():
        return [one for one in operator.json("certs", "list") if one["client_id"] == rdi]

    def warnings(client):
        items = ok(client.get("/v3/status"))["attention"]
        return [one["message"] for one in items if one["kind"] == "certificate_expiring"]

    with tls_stack.client(files) as before:
        began = datetime.now(UTC)
        ok(before.get("/v3/converter"))  # Only gitsync sees this call.
        [one] = wait_until(listed)
        assert (one["entries"], one["state"]) == ([rdi], "EXPIRING")
        assert datetime.fromisoformat(one["ends_at"]) == old.not_valid_after_utc
        assert began <= datetime.fromisoformat(one["last_used"]) <= datetime.now(UTC)
        assert warnings(before) == [
            f"The certificate of {rdi} ends on {old.not_valid_after_utc:%Y-%m-%d at %H:%M} UTC."
        ]

        operator("certs", "renew", folder, rdi)
        assert loaded(files.certificate).public_key() != old.public_key()
        with tls_stack.client(files) as after:
            assert ok(after.get("/v3/rights"))["rdis"] == [rdi]
            wait_until(lambda: not warnings(after))
            assert [each["state"] for each in listed()] == ["REPLACED", "VALID"]
            [line] = [
                each
                for each in operator("certs", "list").output.split("\n")
                if "replaced" in each and rdi in each
            ]
            operator("certs", "revoke", line.split()[0])
            wait_until(lambda: before.get("/v3/rights").status_code == 401)
            assert [each["state"] for each in listed()] == ["REVOKED", "VALID"]
            ok(after.get("/v3/rights"))


def test_the_gateways_certificate_is_listed_and_cannot_be_revoked(tls_stack, operator):
    own = loaded(tls_stack.tls_dir / "tls.crt")
    [one] = wait_until(lambda: [one for one in operator.json("certs", "list") if one["gateway"]])
    assert int(one["serial"], 16) == own.serial_number
    assert "of the gateway" in operator("certs", "revoke", one["serial"], code=2).output
    assert "is no file" in operator("certs", "revoke", "absent.crt", code=2).output
    with tls_stack.client(operator.own) as client:
        bodies = ({}, {"fingerprint": "0" * 64}, {"fingerprint": "_design/a"})
        statuses = [client.post("/v3/revocations", json=body).status_code for body in bodies]
    assert statuses == [422, 404, 404]


def test_the_gateways_certificate_is_renewed_with_its_names(tmp_path):
    commands = Commands(tmp_path)
    commands("certs", "init", tmp_path, "--name", "arcdock.example")
    old = loaded(tmp_path / "tls.crt")
    commands("certs", "renew", tmp_path, "--days", 700)
    new = loaded(tmp_path / "tls.crt")
    names = new.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert x509.DNSName("arcdock.example") in names
    assert (new.not_valid_after_utc - old.not_valid_after_utc).days == 700 - 365


def use(ends, first, last, name="a", gateway=False):
    """The times are in days from now."""
    ends_at, *times = (NOW + timedelta(days=days) for days in (ends, first, last))
    return Use(Certificate(name, "01", f"{name}{ends}", ends_at, ("edal",), gateway), *times)


@pytest.mark.parametrize(
    ("uses", "warned"),
    [
        ([use(22, -9, 0)], []),
        ([use(21, -9, 0)], ["a21"]),
        ([use(-1, -9, -2)], ["a-1"]),
        ([use(5, -90, -31)], []),
        ([use(5, -9, -2), use(300, -1, 0)], []),
        ([use(5, -9, 0), use(300, -1, 0)], ["a5"]),
        ([use(5, -9, -2), use(300, -1, 0, "b")], ["a5"]),
        ([use(5, -9, -2), use(300, -1, 0, "a", gateway=True)], ["a5"]),
        ([use(5, -9, -1, gateway=True), use(300, -2, 0, "b", gateway=True)], []),
        ([use(5, -9, 0, "revoked")], []),
    ],
)
async def test_which_certificates_are_warned_of(uses, warned):
    class Revoked:
        async def fingerprints(self):
            return frozenset({"revoked5"})

    async def ending_after(_):
        return uses

    expiring = await Certificates(None, ending_after, Revoked(), lambda: NOW).expiring(OPERATOR)
    assert [one.certificate.fingerprint for one in expiring] == warned


async def test_many_calls_make_one_write_and_an_outage_loses_none():
    uses, stored, certificate = CertificateUses(), [], use(5, 0, 0).certificate

    async def fail(_):
        raise UnavailableError("Down")

    async def store(found):
        stored.extend(one.certificate for one in found)

    uses.note(certificate)
    with pytest.raises(UnavailableError):
        await uses.pass_on(fail)
    for _ in range(3):
        await uses.pass_on(store)
        uses.note(certificate)
    assert stored == [certificate]
