// Builds and updates elements. Text only ever becomes text nodes and attribute values.

const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit", "ondragover", "ondrop"];

const nodesIn = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.button", {href}, "Open")`. Attributes are optional; falsy children but 0 are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value != null && value !== false) setAttribute(element, name, value);
  }
  element.append(...nodesIn(children));
  return element;
}

function setAttribute(element, name, value) {
  // The Content-Security-Policy refuses a style attribute, and allows the property.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value === true ? "" : value);
}

/** Gives `parent` this content in place, so that focus, selection and open sections stay. */
export function patch(parent, ...content) {
  const focused = document.activeElement;
  patchChildren(parent, h("div", content));
  if (document.activeElement === document.body && focused !== document.body) {
    (focused.isConnected ? focused : document.querySelector("main")).focus({ preventScroll: true });
  }
}

// A `data-key` ties an element to its record, so a refresh cannot give a focused button to another.
function byIdentity(parent) {
  const counts = new Map();
  return new Map(
    [...parent.childNodes].map((node) => {
      const kind = `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0]}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      return [`${kind} ${counts.get(kind)}`, node];
    }),
  );
}

function patchChildren(parent, model) {
  const [present, wanted] = [byIdentity(parent), byIdentity(model)];
  for (const [identity, node] of present) if (!wanted.has(identity)) node.remove();
  let place = parent.firstChild;
  for (const [identity, next] of wanted) {
    const node = present.get(identity) ?? next;
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
    if (node !== next) patchNode(node, next);
  }
}

function patchNode(node, model) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name !== "open" && node.getAttribute(name) !== value) setAttribute(node, name, value);
  }
  for (const name of HANDLERS) node[name] = model[name];
  const value = model.value;
  patchChildren(node, model);
  if (node.matches("input, select") && node.value !== value) node.value = value;
}
