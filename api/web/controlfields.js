// The form's fields for what operators can say of a run.
import { field, h, select } from './dom.js';
import { clock } from './format.js';
import { stationName } from './places.js';
import { t } from './words.js';

const longestDelayMinutes = 2880;

const closureText = ({ coach, class: name, seat }) => [coach, name, seat].filter(part => part != null).join('/');

/** readClosures reads a list such as "4, 5/17, 6/first". It returns null if some entry is not of that form. */
function readClosures(text) {
  const entries = text.normalize('NFKC').split(/[,;、]/).map(entry => entry.trim()).filter(Boolean);
  const matches = entries.map(entry => entry.match(/^(\d+)(?: *\/ *([^\d\s/][^/]*?))?(?: *\/ *(\d+))?$/));
  if (matches.includes(null)) return null;
  return matches.map(([, coach, name, seat]) => ({ coach: Number(coach), class: name, seat: seat && Number(seat) }));
}

function stopFields(call, current) {
  const delay = h('input.delay', {
    type: 'number', min: 0, max: longestDelayMinutes, 'aria-label': t('control.delayAt', call.name),
    value: current.delays?.find(({ stop }) => stop === call.stop)?.minutes,
  });
  const skip = h('input.skip-stop', { type: 'checkbox', 'aria-label': t('control.skipAt', call.name), checked: current.skipped_stops?.includes(call.stop) });
  const element = h('tr', { 'data-stop': call.stop },
    h('th', { scope: 'row' }, h('b', clock(call.departs)), ' ', stationName(call.station, call.name)), h('td', delay), h('td', skip));
  return { element, stop: call.stop, delay, skip };
}

/** controlFields starts from what holds now. `changes` returns only what has been edited, so that the rest stays as others have left it. */
export function controlFields(run, { current = {}, consists = [] }) {
  const cancelled = h('input', { id: 'cancelled', type: 'checkbox', checked: (current.status ?? run.status) === 'cancelled' });
  const stops = run.stops.map(call => stopFields(call, current));
  const closed = h('input', {
    id: 'closed', autocomplete: 'off', value: (current.closed ?? []).map(closureText).join(', '),
    oninput: () => closed.setCustomValidity(readClosures(closed.value) ? '' : t('control.closedNote')),
  });
  const consist = select([['', t('control.planned')], ...consists.map(name => [name, name])], current.consist ?? '', { id: 'consist' });
  const read = () => ({
    status: cancelled.checked ? 'cancelled' : 'open',
    delays: stops.filter(({ delay }) => delay.value !== '').map(({ stop, delay }) => ({ stop, minutes: delay.valueAsNumber })),
    skipped_stops: stops.filter(({ skip }) => skip.checked).map(({ stop }) => stop),
    closed: readClosures(closed.value),
    consist: consist.value,
  });
  const before = read();
  return {
    changes: () => Object.fromEntries(Object.entries(read()).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]))),
    element: [
      h('label.check', cancelled, t('control.cancelled')),
      h('table.calls',
        h('thead', h('tr', ['stop', 'delay', 'skip'].map(word => h('th', { scope: 'col' }, t(`control.${word}`))))),
        h('tbody', stops.map(stop => stop.element))),
      h('p.muted', t('control.delayNote')),
      field(t('control.closed'), closed), h('p.muted', t('control.closedNote')),
      field(t('control.consist'), consist),
    ],
  };
}
