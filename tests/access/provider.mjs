// An OpenID Connect provider with the claims that GitLab documents: `groups` only at the userinfo
// endpoint, `groups_direct` in the ID token too, opaque access tokens, and no end_session_endpoint.
//
//   node provider.mjs FOLDER      FOLDER/provider.json is read again for each request.

import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const { Provider } = await import(createRequire(`${process.env.MODULES}/`).resolve("oidc-provider"));
const state = () => JSON.parse(readFileSync(`${process.argv[2]}/provider.json`));
const { issuer, client, tls } = state();

const provider = new Provider(issuer, {
  clients: [{ ...client, grant_types: ["authorization_code", "refresh_token"] }],
  claims: {
    openid: ["sub", "groups", "groups_direct", "address"],
    profile: ["name", "nickname", "preferred_username"],
  },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
  pkce: { required: () => true },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  ttl: { AccessToken: (_, token) => state().people[token.accountId].token_seconds ?? 7200 },
  findAccount(_, sub) {
    const person = state().people[sub];
    if (!person) return undefined;
    const { groups, ...others } = person;
    const shared = { sub, ...others, preferred_username: sub, groups_direct: groups };
    return { accountId: sub, claims: (use) => (use === "userinfo" ? { ...shared, groups } : shared) };
  },
});

async function interact(request, response) {
  const { params, session } = await provider.interactionDetails(request, response);
  const accountId = session?.accountId ?? new URLSearchParams(await text(request)).get("account");
  if (accountId === null) {
    response.setHeader("content-type", "text/html");
    // With an action, as GitLab's form has, the browser drops the address after #.
    return response.end(
      `<form method="post" action="${request.url}"><label>Account <input name="account"></label></form>`,
    );
  }
  if (!state().people[accountId]) {
    return provider.interactionFinished(request, response, { error: "access_denied" });
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const answer = provider.callback();
createServer({ cert: readFileSync(tls.certificate), key: readFileSync(tls.key) }, (request, response) => {
  if (state().down) return response.writeHead(502).end();
  return (request.url.startsWith("/interaction/") ? interact : answer)(request, response);
}).listen(new URL(issuer).port, "127.0.0.1");
