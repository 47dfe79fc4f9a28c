// API keys. They last as long as the tab.
import { openDialog } from './dialog.js';
import { field, form, h, put } from './dom.js';
import { t } from './words.js';

const slot = role => `seatgrid.key.${role}`;

/** takeKeysFromLink moves #sales=…&gate=…&ops=… out of the address bar. */
export function takeKeysFromLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  const roles = ['sales', 'gate', 'control', 'ops'].filter(role => given.has(role));
  for (const role of roles) sessionStorage.setItem(slot(role), given.get(role));
  if (roles.length) history.replaceState(null, '', location.pathname + location.search);
}

export const storedKey = role => sessionStorage.getItem(slot(role)) ?? sessionStorage.getItem(slot('ops'));

/** askForKey resolves to the key that was typed, or to null. */
export function askForKey(role, refused) {
  sessionStorage.removeItem(slot(role));
  const { body, signal, close } = openDialog('.key', t('key.title', t(`role.${role}`)));
  const input = h('input', { id: 'key', type: 'password', required: true, autocomplete: 'off', pattern: '\\s*[!-~]+\\s*' });
  const keep = () => { sessionStorage.setItem(slot(role), input.value.trim()); close(); };
  put(body, form('.stack', keep,
    refused && h('p.notice.bad', { role: 'alert' }, t('key.refused')),
    field(t('key.label'), input),
    h('p.muted', t('key.where', role), ' ', h('code', `seatgrid keys add NAME --role ${role}`)),
    h('button.primary', t('key.use'))));
  input.focus();
  return new Promise(resolve => signal.addEventListener('abort', () => resolve(sessionStorage.getItem(slot(role)))));
}
