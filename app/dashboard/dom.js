// Building and updating elements. Text only ever becomes text nodes, so nothing that a user typed can become markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => unknown)>} Attributes */

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {(Child | Child[])[]} children */
function nodes(children) {
  return children
    .flat()
    .filter((child) => child !== false && child != null)
    .map((child) => (child instanceof Node ? child : new Text(String(child))));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Give `parent` these children, changing only what differs: a button keeps its focus and a press in progress.
 * An element is only ever reused for the same `data-key`, so that a press never lands on a different thing's button.
 * @param {Element} parent @param {(Child | Child[])[]} children
 */
export function show(parent, ...children) {
  const wanted = nodes(children);
  const identities = new Set(wanted.map(identity));
  for (const shown of [...parent.childNodes]) if (!identities.has(identity(shown))) shown.remove();
  wanted.forEach((next, place) => {
    /** @type {ChildNode | null} */
    let shown = parent.childNodes[place] ?? null;
    while (shown && identity(shown) !== identity(next)) shown = shown.nextSibling;
    if (shown !== parent.childNodes[place]) parent.insertBefore(shown ?? next, parent.childNodes[place] ?? null);
    if (shown) update(shown, next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {Node} node */
function identity(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : node.nodeName;
}

/** @param {Node} shown @param {Node} next */
function update(shown, next) {
  if (!(shown instanceof Element && next instanceof Element)) {
    if (shown.nodeValue !== next.nodeValue) shown.nodeValue = next.nodeValue;
    return;
  }
  takeValue(shown, next);
  for (const name of shown.getAttributeNames()) if (!next.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of next.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  if (shown instanceof HTMLElement && next instanceof HTMLElement)
    Object.assign(shown, { onclick: next.onclick, onchange: next.onchange, oninput: next.oninput });
  show(shown, [...next.childNodes]);
}

/**
 * A control that has been used no longer follows its attributes. What is being typed stays until they change.
 * @param {Element} shown @param {Element} next
 */
function takeValue(shown, next) {
  if (shown instanceof HTMLInputElement && next instanceof HTMLInputElement) {
    if (shown.defaultValue !== next.defaultValue) shown.value = next.defaultValue;
    if (shown.defaultChecked !== next.defaultChecked) shown.checked = next.defaultChecked;
  } else if (shown instanceof HTMLOptionElement && next instanceof HTMLOptionElement) {
    if (shown.defaultSelected !== next.defaultSelected) shown.selected = next.defaultSelected;
  }
}
