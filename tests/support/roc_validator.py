"""roc-validator's verdict on folders, for the profile RO-Crate 1.2, with no network."""

import json
import subprocess
from pathlib import Path

from arctrl.py.ROCrate.rocrate_context import init_v1_2

from tests.support.programs import python_with

REQUIREMENTS = Path(__file__).with_name("roc-validator-requirements.txt")

# With no context in its cache, the validator runs few checks and passes a broken crate.
_PROGRAM = """
import io, json, sys
from pathlib import Path
from requests.adapters import HTTPAdapter
from requests_cache import CachedSession
from urllib3 import HTTPResponse
from rocrate_validator import models, services

CONTEXT = "https://w3id.org/ro/crate/1.2/context"
context = sys.stdin.buffer.read()

class Shipped(HTTPAdapter):
    def send(self, request, **_):
        headers = {"Content-Type": "application/ld+json"}
        raw = HTTPResponse(
            io.BytesIO(context), headers, 200, preload_content=False, request_url=CONTEXT
        )
        return self.build_response(request, raw)

cache, *folders = sys.argv[1:]
with CachedSession(cache) as session:
    session.mount("https://", Shipped())
    session.get(CONTEXT)
verdicts = []
for folder in folders:
    settings = models.ValidationSettings(
        rocrate_uri=folder, profile_identifier="ro-crate-1.2", cache_path=Path(cache),
        offline=True, skip_availability_check=True,
    )
    result = services.validate(settings)
    issues = [issue.message for issue in result.get_issues()]
    verdicts.append([len(result.executed_checks), issues])
Path(cache).with_suffix(".json").write_text(json.dumps(verdicts))
"""


def verdicts(scratch, folders):
    """For each folder, the number of checks that ran, and the requirements that it fails."""
    cache = scratch / "contexts"
    context = {"@context": dict(init_v1_2().Mappings)}  # arctrl has a copy of its terms.
    command = [python_with(REQUIREMENTS), "-c", _PROGRAM, cache, *folders]
    subprocess.run(command, input=json.dumps(context).encode(), check=True)
    return json.loads(cache.with_suffix(".json").read_text())
