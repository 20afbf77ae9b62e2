"""`arcdock pull --model` against the whole stack, and without the extras."""

import asyncio
import io
import json
import subprocess
import sys

import openpyxl
import pytest

from tests.sources.model_server import KEY, landing_page, model  # noqa: F401
from tests.support.processes import arcdock, environment

# ruff: noqa: F811


async def test_the_arc_names_the_model_and_a_dry_runs_answers_are_kept(
    stack, website, model, rdi, tmp_path
):
    website.pages["/a"] = landing_page(0)
    website.list("/a")
    variables = {
        "ARCDOCK_MODEL_URL": model.url,
        "ARCDOCK_MODEL_NAME": "tiny",
        "ARCDOCK_MODEL_KEY": KEY,
        "XDG_CACHE_HOME": str(tmp_path),
    }
    arguments = ["pull", website.sitemap, "--rdi", rdi, "--url", stack.url, "--model"]
    dry = await asyncio.to_thread(arcdock, *arguments, "--dry-run", **variables)
    assert "The model used 700 tokens." in dry.stdout, dry.stderr
    done = await asyncio.to_thread(arcdock, *arguments, "--wait", "--json", **variables)
    assert (json.loads(done.stdout)["statistics"]["arcs_new"], len(model.requests)) == (1, 1)

    [arc] = stack.client().get("/v3/arcs", params={"rdi": rdi}).json()["arcs"]
    assert "The language model tiny chose the fields" in arc["sync"]["adjustments"][0]
    show = [
        "git",
        "-C",
        stack.git_dir / f"{arc['arc_id']}.git",
        "show",
        "main:isa.investigation.xlsx",
    ]
    rows = openpyxl.load_workbook(io.BytesIO(subprocess.check_output(show))).active.values
    assert ("Comment[Fields chosen by]", "the language model tiny") in [row[:2] for row in rows]
    assert b"Moths" not in (tmp_path / "arcdock" / "answers.sqlite").read_bytes()


@pytest.mark.parametrize("extra", ["browser", "model"])
def test_without_its_extra_an_option_gives_the_command_that_installs_it(website, extra):
    program = (
        "import sys; sys.modules.update(playwright=None, openai=None, psutil=None);"
        "from arcdock.cli.main import main; main()"
    )
    arguments = ["pull", website.sitemap, "--rdi", "a", "--url", website.url, f"--{extra}"]
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert (done.returncode, website.requests) == (2, [])
    assert f"pip install '.[{extra}]'" in " ".join(done.stderr.split())
