// The page's state lives in the query string, so a search can be shared, reloaded and gone back to.
import { withQuery } from './api.js';
import { afterDialogHistory, onDialogEntry } from './dialog.js';
import { h } from './dom.js';

export const route = () => Object.fromEntries(new URLSearchParams(location.search));

const address = changes => withQuery(location.pathname, { ...route(), ...changes });

/** go changes the address, and has the page follow it even if it is the same. */
export const go = changes => afterDialogHistory(() => {
  if (onDialogEntry()) history.replaceState(null, '', address(changes));
  else if (address(changes) !== address({})) history.pushState(null, '', address(changes));
  dispatchEvent(new Event('route'));
});

export const amend = changes => history.replaceState(history.state, '', address(changes));

/** link stays in the page on a plain click, and leaves every other click to the browser. */
export function link(changes, attributes, ...children) {
  const refresh = () => { element.href = address(changes); };
  const onclick = event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  const element = h('a', { ...attributes, href: address(changes), onclick, onpointerenter: refresh, onfocus: refresh }, ...children);
  return element;
}
