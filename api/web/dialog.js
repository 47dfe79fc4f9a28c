// Modal dialogs. The browser traps focus in one, closes it on Escape, and gives focus back.
import { h, icon } from './dom.js';
import { t } from './words.js';

// Chromium sometimes gives a text field its focus back but leaves the caret outside it, and the
// field then ignores every key. Focusing it afresh puts the caret back where it was.
function restoreCaret() {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLInputElement)) return;
  focused.blur();
  focused.focus({ preventScroll: true });
}

// While any dialog is open, the history has one more entry, so that Back closes the dialog and stays on the page.
export const onDialogEntry = () => history.state?.dialog === true;

const openDialogs = () => [...document.querySelectorAll('dialog[open]')];

// Leaving that entry takes the browser a moment. Until then this lists what waits for it, and otherwise it is null.
let waiting = null;

/** afterDialogHistory makes a change to the history once no step back is under way. */
export function afterDialogHistory(change) {
  if (waiting) waiting.push(change);
  else change();
}

function matchHistory() {
  const anyOpen = openDialogs().length > 0;
  if (waiting || anyOpen === onDialogEntry()) return;
  if (anyOpen) return history.pushState({ dialog: true }, '');
  waiting = [];
  history.back();
}

/** dialogTakesStep handles a step through the history if it concerns dialogs alone, and reports whether it did. */
export function dialogTakesStep() {
  const changes = waiting, top = openDialogs().at(-1);
  waiting = null;
  if (changes) changes.forEach(change => change());
  else top?.close();
  matchHistory();
  return Boolean(changes || top);
}

/** openDialog returns the body to fill, a signal that aborts when it closes, and close. */
export function openDialog(classes, title) {
  const closed = new AbortController(), body = h('div.body'), close = () => dialog.close();
  const onclose = () => {
    dialog.remove();
    restoreCaret();
    closed.abort();
    matchHistory();
  };
  const dialog = h(`dialog${classes}`, { 'aria-label': title, onclose },
    h('div.title', h('h2', title), h('button.plain.close', { type: 'button', 'aria-label': t('close'), onclick: close }, icon('M6 6l12 12M18 6L6 18'))),
    body);
  document.body.append(dialog);
  dialog.showModal();
  matchHistory();
  return { body, signal: closed.signal, close };
}

export const closeDialogs = () => openDialogs().forEach(dialog => dialog.close());

// A reload keeps the entry, but not the dialog.
if (onDialogEntry()) history.replaceState(null, '');
