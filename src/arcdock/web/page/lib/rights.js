// What the caller may do, so that no button is shown that would be refused.

import { showAccount } from "../parts/account.js";
import { apiUrl, get } from "./api.js";

let rights;

/** Asks until it has an answer. */
export async function loadRights() {
  rights ??= await get(apiUrl("rights"));
  showAccount(rights);
  for (const link of document.querySelectorAll("[data-operators]")) link.hidden = !rights.operator;
}

/** Without an RDI: whether it may write in all that it sees. */
export const mayWrite = (rdi) =>
  rights.operator || (rdi ? rights.rdis.includes(rdi) : rights.read_only_rdis.length === 0);

export const isOperator = () => rights.operator;

/** Where it is not known which client opened the harvest, the server decides. */
export const mayEnd = ({ rdi, client_id = rights.client_id }) =>
  rights.operator || (mayWrite(rdi) && client_id === rights.client_id);
