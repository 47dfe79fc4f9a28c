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

/** openDialog returns the body to fill, a signal that aborts when it closes, and close. */
export function openDialog(classes, title) {
  const closed = new AbortController(), body = h('div.body'), close = () => dialog.close();
  const dialog = h(`dialog${classes}`, { 'aria-label': title, onclose: () => { dialog.remove(); restoreCaret(); closed.abort(); } },
    h('header', h('h2', title), h('button.plain.close', { type: 'button', 'aria-label': t('close'), onclick: close }, icon('M6 6l12 12M18 6L6 18'))),
    body);
  document.body.append(dialog);
  dialog.showModal();
  return { body, signal: closed.signal, close };
}

export const closeDialogs = () => document.querySelectorAll('dialog').forEach(dialog => dialog.close());
