// Makes and updates elements. Strings only ever become text nodes or attribute values, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h('td.number', {title}, ...children) makes an element. The attributes may be left out, and so are empty children. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (value != null && value !== false) setAttribute(element, name, value);
    }
  }
  element.append(...present(children));
  return element;
}

function setAttribute(element, name, value) {
  // The content security policy allows a style to be set only through the object model.
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** Gives parent these children, reusing the nodes that it has, so that focus, selection and scrolling survive. */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, present(children));
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ''}`;

function patchChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const nodes = wanted.map((node) => patchNode(spare.get(identity(node))?.shift(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

function patchNode(old, node) {
  if (!old) return node;
  if (old.isEqualNode(node)) return old;
  if (old instanceof Text) {
    old.textContent = node.textContent;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && name !== 'open') old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  patchChildren(old, [...node.childNodes]);
  return old;
}
