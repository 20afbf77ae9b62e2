"""The few pages that the gateway itself shows to a browser which cannot have the web page."""

import base64
import hashlib

_STYLE = (
    ":root{color-scheme:light dark}"
    "body{font:1rem/1.5 system-ui,sans-serif;max-width:36rem;margin:15vh auto;padding:0 1rem}"
)
# No server sees the part of an address after #, so this carries it through the provider's pages.
_SCRIPT = 'location.replace("/ui/sign-in?" + encodeURIComponent(location.hash.slice(1)))'
_SIGN_IN = '<p><a href="/ui/">Sign in</a></p>'
_TEXTS = {
    "no_certificate": (
        "A certificate is needed",
        "<p>This browser showed no client certificate, or one that is no longer accepted.</p><ol>"
        "<li>Ask an operator of this installation for a certificate for your RDI, as a PKCS #12 "
        "(.p12) file.</li><li>Import it in the browser's settings, under your own certificates."
        "</li><li>Restart the browser, open this page again, and choose the certificate.</li></ol>",
    ),
    "signing_in": (
        "Signing in",
        f"<script>{_SCRIPT}</script><noscript>This page needs JavaScript.</noscript>",
    ),
    "signed_out": (
        "You are signed out",
        "<p>On a shared computer, sign out at the site that took your password too.</p>" + _SIGN_IN,
    ),
    "failed": (
        "You are not signed in",
        "<p>The sign-in was declined, took too long, or this browser keeps no cookies.</p>"
        + _SIGN_IN,
    ),
    "no_group": (
        "Your account has no access",
        "<p>You are in none of the groups that may use arcdock. Ask an operator to add you to your "
        'RDI\'s group, then reload.</p><p><a href="/ui/sign-out">Sign out</a></p>',
    ),
    "provider_down": (
        "Your account cannot be checked",
        "<p>The site where you signed in does not answer. Try again shortly.</p>",
    ),
}


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


POLICY = (
    f"default-src 'none'; frame-ancestors 'none'; "
    f"style-src {_hash(_STYLE)}; script-src {_hash(_SCRIPT)}"
)
PAGES = {
    name: '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    f"<title>{title} - arcdock</title><style>{_STYLE}</style><main><h1>{title}</h1>{text}</main>"
    for name, (title, text) in _TEXTS.items()
}
