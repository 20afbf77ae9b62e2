import json

from tests.sources.shapes import LICENCE, arc


def test_the_catalog_is_printed_in_either_form(cli, rdi):
    cli.write({"a.json": json.dumps(arc("a", name="Böden", license=LICENCE)).encode()})
    cli("push", "a.json", "--rdi", rdi)
    assert json.loads(cli("catalog", rdi).stdout)["dataset"][0]["name"] == "Böden"
    [dataset] = json.loads(cli("catalog", rdi, "--profile", "FAIRagro").stdout)
    assert dataset["license"] == LICENCE
    assert len(cli.json("arcs", "list", "--rdi", rdi, "--lacks", "subject")) == 1
