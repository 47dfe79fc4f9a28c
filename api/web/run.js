// One run, drawn stop by stop with the seats left on each leg.
import { openDialog } from './dialog.js';
import { h, meter, put, redrawn } from './dom.js';
import { className, day, money } from './format.js';
import { Live } from './live.js';
import { stationName } from './places.js';
import { disruption, findRide, rideOn, rideTags, runPath, seatCount, supply, timeFrom, whyNotOnSale, withoutCounts } from './ride.js';
import { t } from './words.js';

const everyMs = 2000;

export const trainButton = ride =>
  h('button.train', { type: 'button', 'aria-label': t('run.open', ride.train), title: t('run.open', ride.train), onclick: () => openRun(ride) }, ride.train);

/** A cell has a dash where nothing can be bought: the train is not on sale, or one may not board or alight. */
function countCell(name, from, to, onSale) {
  const count = seatCount(), bar = meter(), element = h('td', { 'data-class': name }, h('div.gauge', count.element, bar.element));
  const update = run => {
    const left = onSale ? findRide(run, from, to)?.remaining[name] : undefined;
    count.set(left ?? 0, left ?? '–');
    bar.set((left ?? 0) / run.seats[name]);
    bar.element.dataset.supply = supply(left);
  };
  return { element, update };
}

/** stopHeading counts days from the traveller's own departure, which may be a day after the train's. */
function stopHeading(call, lastStop, ride) {
  const time = (word, timetabled, expected) => h('span', h('small', t(word)), ' ', timeFrom(ride.departs, timetabled, expected));
  return h('th', { scope: 'row' }, h('div.stop',
    stationName(call.station, call.name),
    h('div.times', call.skipped ? h('span.tag.bad', t('run.skipped')) : [
      call.stop > 1 && time('run.arrives', call.arrives, call.expected_arrives),
      call.stop < lastStop && time('run.departs', call.departs, call.expected_departs),
    ])));
}

function legTable({ stops, seats, ride }) {
  const classes = Object.keys(seats), cells = [];
  const onSale = !whyNotOnSale(ride) || disruption(ride) === 'stop_skipped';
  const cellsFor = (from, to) => classes.map(name => {
    const cell = countCell(name, from, to, onSale && !stops[from - 1]?.skipped && !stops[to - 1]?.skipped);
    cells.push(cell);
    return cell.element;
  });
  const stopRow = call => {
    const { stop } = call, aboard = stop >= ride.from_stop && stop <= ride.to_stop;
    const next = stops.slice(stop).find(later => !later.skipped);
    return h('tr', { 'data-stop': stop, 'data-aboard': aboard, 'data-riding': aboard && stop < ride.to_stop },
      stopHeading(call, stops.length, ride), next && !call.skipped && cellsFor(stop, next.stop));
  };
  const element = h('table.by-leg.counts',
    h('caption.unseen', t('run.caption')),
    h('thead',
      h('tr', h('td'), classes.map(name => h('th', { scope: 'col' }, className(name), h('small', t('run.seats', seats[name]))))),
      h('tr.whole', h('th', { scope: 'row' }, t('run.yours')), cellsFor(ride.from_stop, ride.to_stop)),
      Object.keys(ride.fares).length > 0 && h('tr.fares', h('th', { scope: 'row' }, t('fare')), classes.map(name => h('td', money(ride.fares[name]))))),
    h('tbody', stops.map(stopRow)));
  return { element, update: run => cells.forEach(cell => cell.update(run)) };
}

function openRun(ride) {
  const { body, signal } = openDialog('.run', `${ride.train} · ${day(ride.departs)}`);
  const state = h('div', { role: 'status' }), picture = h('div.scroll', { tabindex: 0, role: 'group', 'aria-label': t('run.caption') });
  let table;
  const showState = redrawn(state, rideTags);
  const showTable = redrawn(picture, shape => {
    table = legTable(shape);
    return table.element;
  });
  const live = new Live(body, signal, run => {
    const current = withoutCounts(rideOn(run, ride));
    showState(current);
    showTable({ stops: run.stops, seats: run.seats, ride: current });
    table.update(run);
  });
  put(body, h('div.spread', h('h3', t('run.caption')), state, live.badge), live.notice, picture, h('p.muted', t('run.note')));
  live.poll(runPath(ride), everyMs);
}
