// The certificates in use, with their last use and their end.

import { apiUrl, get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { action } from "../parts/actions.js";
import { heading } from "../parts/layout.js";
import { empty, reasonFor } from "../parts/messages.js";
import { pace } from "../parts/summaries.js";
import { table } from "../parts/tables.js";
import { badge, when } from "../parts/values.js";

export async function certificatesView() {
  const { certificates } = await get(apiUrl("certificates"));
  const none = empty("No certificate has been used", "Each is listed soon after its first call.");
  return {
    title: "Certificates",
    refresh: pace(false),
    content: [
      heading("Certificates", { lede: "Those that have been used, in the order of their ends." }),
      h("section.card", certificates.length ? certificateTable(certificates) : none),
    ],
  };
}

const certificateTable = (certificates) =>
  table(certificates, ({ fingerprint }) => fingerprint, [
    ["Client", ({ client_id, gateway }) => (gateway ? "The gateway" : h("bdi", client_id))],
    ["RDIs", ({ entries }) => h("bdi", entries.join(", "))],
    ["ID", ({ fingerprint, serial }) => h("code", { title: `Serial ${serial}` }, idOf(fingerprint))],
    ["Last used", ({ last_used }) => when(last_used)],
    ["Ends", ({ ends_at }) => when(ends_at)],
    ["State", ({ state }) => badge(state)],
    ["Action", (one) => !one.gateway && !["REVOKED", "EXPIRED"].includes(one.state) && revoke(one)],
  ]);

const idOf = (fingerprint) => fingerprint.slice(0, 12);

const revoke = ({ client_id, fingerprint }) =>
  action(`revoke ${fingerprint}`, "Revoke…", async () => {
    const question = `Revoke the certificate ${idOf(fingerprint)} of ${client_id}?`;
    const consequence = "It is refused within 30 seconds, and for good. The client needs a new one.";
    const why = await reasonFor(question, [consequence], "Revoke");
    if (!why) return null;
    await post(apiUrl("revocations"), { fingerprint, ...why });
    return "The certificate is revoked.";
  });
