// Building and updating elements. Strings only ever become text nodes or attribute values.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return put(element, children);
}

/** h('p.note.small', {lang: 'en'}, 'text') makes an element. The attributes are optional. */
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  return fill(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const icon = d => svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d }));

/** put replaces an element's children, leaving out false, null and empty ones. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

/** setText leaves equal text alone, so that a screen reader does not say it again. */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

export const button = (classes, onclick, ...children) => h(`button${classes}`, { type: 'button', onclick }, ...children);

export const field = (label, control) => h('label.field', h('span', label), control);

/** select takes [value, label] pairs. */
export const select = (options, chosen, attributes = {}) =>
  h('select', attributes, options.map(([value, label]) => h('option', { value, selected: String(value) === String(chosen) }, label)));

export const form = (classes, submit, ...children) =>
  h(`form${classes}`, { onsubmit: event => { event.preventDefault(); submit(event); } }, ...children);

export function meter() {
  const bar = h('span');
  return { element: h('span.meter', { 'aria-hidden': 'true' }, bar), set: share => { bar.style.width = `${100 * share}%`; } };
}

/**
 * keyedList returns a function that makes parent's children match a list. A row, {element, update},
 * is made once for its key and then only updated, so focus and scroll position survive.
 */
export function keyedList(parent, keyOf, makeRow) {
  let rows = new Map();
  return items => {
    const focused = document.activeElement, next = new Map();
    for (const item of items) {
      const key = keyOf(item), row = rows.get(key) ?? makeRow(item);
      row.update(item);
      next.set(key, row);
    }
    for (const [key, { element }] of rows) {
      if (next.has(key)) continue;
      if (element.contains(document.activeElement)) {
        (element.nextElementSibling ?? element.previousElementSibling)?.querySelector('button')?.focus({ preventScroll: true });
      }
      element.remove();
    }
    let cursor = parent.firstElementChild;
    for (const { element } of next.values()) {
      if (element === cursor) cursor = cursor.nextElementSibling;
      else parent.insertBefore(element, cursor);
    }
    if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
    rows = next;
  };
}

/**
 * redrawn returns a function that fills an element from some data, and again whenever the data differs.
 * Whatever is drawn through it cannot outlive the answer that it came from. Focus returns by id.
 */
export function redrawn(element, draw) {
  let shown;
  return data => {
    const text = JSON.stringify(data);
    if (text === shown) return;
    shown = text;
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    put(element, draw(data));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  };
}

/** everySecond calls tick until the signal aborts. */
export function everySecond(signal, tick) {
  const timer = setInterval(tick, 1000);
  signal.addEventListener('abort', () => clearInterval(timer));
}

const drafts = new Map();

/** drafted makes a control keep its value, in memory, when a change of view or language makes it again. */
export function drafted(name, control) {
  if (drafts.has(name)) control.value = drafts.get(name).value;
  drafts.set(name, control);
  return control;
}
