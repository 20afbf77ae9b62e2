import shutil
import subprocess
import sys
from pathlib import Path

from tests.cli.samples import crate
from tests.support.processes import environment

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_service_harvests_over_grpc_with_its_certificate(tls_stack, rdi, tmp_path):
    files = tls_stack.internal_certificate("catalogue", rdi)
    shutil.copy(files.certificate, tmp_path / "tls.crt")
    shutil.copy(files.key, tmp_path / "tls.key")
    shutil.copy(tls_stack.internal_tls_dir / "ca.crt", tmp_path)

    def run(name):
        script = [sys.executable, EXAMPLES / "harvest_over_grpc.py", "--tls", tmp_path]
        words = [tls_stack.target("harvest"), name, EXAMPLES / "crates/wheat-trial.json"]
        return subprocess.run([*script, *words], capture_output=True, text=True)

    done = run(rdi)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "wheat-trial.json: new")
    assert "FORBIDDEN: " in run("another").stderr


def test_a_service_follows_the_events(cli, stack, rdi):
    cli("push", "-", "--rdi", rdi, "--wait", stdin=crate("a"))
    commit = cli.json("arcs", "show", "a", "--rdi", rdi)["sync"]["commit"]
    script = [sys.executable, EXAMPLES / "follow_events.py", stack.nats_url, rdi]
    env = environment(ARCDOCK_NATS_TOKEN=stack.nats_token)
    with subprocess.Popen(script, env=env, stdout=subprocess.PIPE, text=True) as follower:
        try:
            ours = (line.strip() for line in follower.stdout if line.startswith(rdi))
            heard = {next(ours) for _ in range(3)}
        finally:
            follower.terminate()
    assert heard == {
        f"{rdi}: 'a' is ACTIVE at revision 1",
        f"{rdi}: 'a' is SYNCED at {commit}",
        f"{rdi}: a harvest is COMPLETED with 1 ARCs",
    }
