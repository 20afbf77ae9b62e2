"""npm's oidc-provider on loopback, set up by provider.mjs to answer as GitLab does."""

import contextlib
import json
import os
import secrets
import subprocess
from pathlib import Path

from arcdock.local import conda
from arcdock.local.certificates import Authority
from arcdock.local.folder import write_private
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from tests.support.programs import installed

_NODE, _PACKAGE = ("nodejs", "22"), ("oidc-provider", "9.16.1")


class Provider:
    def __init__(self, folder, port, sites):
        self.folder, self.url = folder, f"https://{HOST}:{port}"
        pair = Authority(folder, "the provider's CA").issue_server()
        client = {"client_id": "arcdock", "client_secret": f"gloas-{secrets.token_hex(32)}"}
        self.settings = {f"ARCDOCK_OIDC_{name.upper()}": value for name, value in client.items()}
        self.settings["ARCDOCK_OIDC_ISSUER"] = self.url
        self.settings["ARCDOCK_OIDC_CA_FILE"] = str(folder / "ca.crt")
        self._state = {
            "issuer": self.url,
            "client": client | {"redirect_uris": [f"{site}/ui/callback" for site in sites]},
            "tls": {"certificate": str(pair.certificate), "key": str(pair.key)},
            "people": {},
        }
        self.set()

    def set(self, **state):
        self._state |= state
        write_private(self.folder / "provider.json", json.dumps(self._state))

    def add(self, *groups, name="Ada Lovelace", **claims):
        """Gives the new person's account."""
        account = f"user-{secrets.token_hex(4)}"
        self.set(
            people=self._state["people"] | {account: {"name": name, "groups": groups} | claims}
        )
        return account

    def block(self, account):
        del self._state["people"][account]
        self.set()


@contextlib.contextmanager
def running_provider(folder, sites):
    """`sites` are the addresses of arcdock that it may send people back to."""
    programs, modules = installed(*_NODE), conda.prefix_of(*_PACKAGE)
    variables = {"PATH": f"{programs}:{os.environ['PATH']}", "MODULES": str(modules)}
    if not conda.is_installed(modules):
        command = ["npm", "install", "--ignore-scripts", "--prefix", modules, "@".join(_PACKAGE)]
        subprocess.run(command, env=os.environ | variables, check=True)
        (modules / "installed").touch()
    with contextlib.closing(Ports()) as ports:
        port = ports.reserve()
        provider = Provider(folder, port, sites)
        command = [programs / "node", Path(__file__).with_suffix(".mjs"), folder]
        part = Part("provider", command, port=port, logs=folder, environment=variables)
        try:
            part.start()
            yield provider
        finally:
            part.kill()
