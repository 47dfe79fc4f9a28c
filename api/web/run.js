// One run, drawn stop by stop with the seats left on each leg.
import { openDialog } from './dialog.js';
import { h, meter, put, setText } from './dom.js';
import { className, day, money } from './format.js';
import { Live } from './live.js';
import { stationName } from './places.js';
import { runPath, seatCount, supply, timeFrom } from './ride.js';
import { t } from './words.js';

const everyMs = 2000;

export const findRide = (run, from, to) => run.rides.find(ride => ride.from_stop === from && ride.to_stop === to);

export const trainButton = ride =>
  h('button.train', { type: 'button', 'aria-label': t('run.open', ride.train), title: t('run.open', ride.train), onclick: () => openRun(ride) }, ride.train);

/** A cell is empty where one may not board or alight, since the run then has no such ride. */
function countCell(name, from, to) {
  const count = seatCount(), bar = meter(), element = h('td', { 'data-class': name }, h('div.gauge', count.element, bar.element));
  const update = run => {
    const left = findRide(run, from, to)?.remaining[name];
    count.set(left, left ?? '–');
    bar.set((left ?? 0) / run.seats[name]);
    bar.element.dataset.supply = supply(left);
  };
  return { element, update };
}

function legTable(run, ride) {
  const classes = Object.keys(run.seats), cells = [], fares = findRide(run, ride.from_stop, ride.to_stop)?.fares ?? {};
  const cellsFor = (from, to) => classes.map(name => cells[cells.push(countCell(name, from, to)) - 1].element);
  const stopRow = ({ stop, station, name, arrives, departs }) => {
    const last = stop === run.stops.length;
    return h('tr', { 'data-stop': stop, 'data-aboard': stop >= ride.from_stop && stop <= ride.to_stop, 'data-riding': stop >= ride.from_stop && stop < ride.to_stop },
      h('th', { scope: 'row' }, h('div.stop', timeFrom(run.stops[0].departs, last || stop === ride.to_stop ? arrives : departs), stationName(station, name))),
      !last && cellsFor(stop, stop + 1));
  };
  const element = h('table.by-leg.counts',
    h('caption.unseen', t('run.caption')),
    h('thead',
      h('tr', h('td'), classes.map(name => h('th', { scope: 'col' }, className(name), h('small', t('run.seats', run.seats[name]))))),
      h('tr.whole', h('th', { scope: 'row' }, t('run.yours')), cellsFor(ride.from_stop, ride.to_stop)),
      Object.keys(fares).length > 0 && h('tr.fares', h('th', { scope: 'row' }, t('fare')), classes.map(name => h('td', money(fares[name]))))),
    h('tbody', run.stops.map(stopRow)));
  return { element, update: newest => cells.forEach(cell => cell.update(newest)) };
}

function openRun(ride) {
  const { body, signal } = openDialog('.run', `${ride.train} · ${day(ride.departs)}`);
  const cancelled = h('strong.bad', { role: 'status' }), picture = h('div.scroll', { tabindex: 0, role: 'group', 'aria-label': t('run.caption') });
  let table;
  const live = new Live(body, signal, run => {
    if (!table) put(picture, (table = legTable(run, ride)).element);
    table.update(run);
    setText(cancelled, run.status === 'cancelled' ? t('reason.train_cancelled') : '');
  });
  put(body, h('div.spread', h('h3', t('run.caption')), cancelled, live.badge), live.notice, picture, h('p.muted', t('run.note')));
  live.poll(runPath(ride), everyMs);
}
