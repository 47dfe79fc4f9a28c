// Direct trains, with counts that follow the node's stream.
import { call, withQuery } from './api.js';
import { openPurchase } from './buy.js';
import { cancelledTrains } from './cancelled.js';
import { h, keyedList, redrawn, select, setText } from './dom.js';
import { rideFilters } from './filters.js';
import { className, money } from './format.js';
import { Live } from './live.js';
import { resultsHeading } from './results.js';
import { findRide, named, rideKey, rideLine, runKey, runPath, seatCount, withoutCounts } from './ride.js';
import { link } from './route.js';
import { trainButton } from './run.js';
import { t } from './words.js';

// A row costs more to make than to update, so a long answer is shown over several frames.
const newRowsPerFrame = 100;

const hasSeats = ride => Object.values(ride.remaining).some(Boolean);

function seatButton(ride, name) {
  const count = seatCount(), unit = h('span.unseen'), price = h('small.price');
  const buy = () => { if (element.ariaDisabled !== 'true') openPurchase([{ ...ride, class: name }]); };
  const element = h('button.seat', { type: 'button', 'data-class': name, onclick: buy },
    h('span.unseen', `${ride.train} `), h('small', className(name)), ' ', count.element, unit, ' ', price);
  const update = (row, fare) => {
    const left = row.remaining[name], waitlist = row.waitlist?.includes(name);
    let text = `${row.exact === false ? '≤' : ''}${left}`;
    if (left === 0) text = row.on_sale_at ? t('seat.later') : t(waitlist ? 'seat.waitlist' : 'seat.none');
    count.set(left, text);
    setText(price, money(fare));
    element.ariaDisabled = String(left === 0 && !waitlist);
    setText(unit, left ? t('seat.left') : '');
  };
  return { element, update };
}

/** trainRow shows one train. If it calls at several stations of a city, the traveller chooses among its rides. */
function trainRow(first, fareLoader) {
  const element = h('li.row', { 'data-train': first[0].train });
  let rides, run, seats, counted, chosen = rideKey(first.find(hasSeats) ?? first[0]);
  const choose = event => {
    chosen = event.target.value;
    update(rides);
  };
  const showRide = redrawn(element, ({ ride, choices }) => {
    seats = new Map(ride.classes.map(name => [name, seatButton(ride, name)]));
    counted = null;
    return [
      trainButton(ride),
      h('div', rideLine(ride), choices.length > 1 &&
        select(choices, rideKey(ride), { id: `stations ${runKey(ride)}`, class: 'stations', 'aria-label': t('trains.stations', ride.train), onchange: choose })),
      h('div.seats', [...seats.values()].map(seat => seat.element)),
    ];
  });
  function update(newest) {
    rides = newest;
    const ride = rides.find(other => rideKey(other) === chosen) ?? rides[0];
    showRide({ ride: withoutCounts(ride), choices: rides.map(other => [rideKey(other), `${other.from_name} → ${other.to_name}`]) });
    const fares = (run && findRide(run, ride.from_stop, ride.to_stop)?.fares) ?? {}, counts = JSON.stringify([ride.remaining, ride.waitlist, fares]);
    if (counts === counted) return;
    counted = counts;
    seats.forEach((seat, name) => seat.update(ride, fares[name]));
  }
  fareLoader.add(element, async () => {
    run = await call(runPath(first[0])).catch(() => undefined);
    update(rides);
  });
  return { element, update };
}

/** newFareLoader calls a row's function when it comes into view, and again under each new timetable. Rows have no fares of their own. */
function newFareLoader(list, signal) {
  const loaders = new WeakMap();
  const observer = new IntersectionObserver(entries => {
    for (const { target } of entries.filter(entry => entry.isIntersecting)) {
      observer.unobserve(target);
      loaders.get(target)();
    }
  }, { rootMargin: '200px' });
  addEventListener('timetable', () => [...list.children].forEach(row => observer.observe(row)), { signal });
  signal.addEventListener('abort', () => observer.disconnect());
  const add = (row, load) => {
    loaders.set(row, load);
    observer.observe(row);
  };
  return { add };
}

/** moveBetweenRows lets the up and down arrows keep to a column. */
function moveBetweenRows(event) {
  const row = event.target.closest('li');
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (!next || !event.target.matches('button')) return;
  event.preventDefault();
  const buttons = next.querySelectorAll('button');
  buttons[Math.min([...row.querySelectorAll('button')].indexOf(event.target), buttons.length - 1)].focus();
}

const byTrain = rides => [...Map.groupBy(rides, runKey).values()];

export function trainsPanel(query, signal, explain) {
  const panel = h('section.card', { id: 'trains' }), heading = resultsHeading(query, t('show.trains')), list = h('ol.rows.counts', { onkeydown: moveBetweenRows });
  const why = h('span'), otherWays = h('p.aside', { hidden: true }, why, ' ', link({ show: 'journeys' }, {}, t('trains.otherWays')));
  const filters = rideFilters(draw), fareLoader = newFareLoader(list, signal), cancelled = cancelledTrains(query, signal);
  const showRows = keyedList(list, rides => runKey(rides[0]), rides => trainRow(rides, fareLoader));
  let rides, frame;

  function drawRows(trains) {
    cancelAnimationFrame(frame);
    showRows(trains.slice(0, list.childElementCount + newRowsPerFrame));
    if (list.childElementCount < trains.length && !signal.aborted) frame = requestAnimationFrame(() => drawRows(trains));
  }

  function draw() {
    const all = byTrain(rides), shown = byTrain(filters.apply(rides));
    const soldOut = all.filter(train => !train.some(ride => ride.on_sale_at || hasSeats(ride))).length;
    heading.set(shown.length === all.length ? t('trains.count', all.length) : t('trains.some', shown.length, all.length), rides);
    setText(why, all.length ? t('trains.soldOut', soldOut) : t('trains.none'));
    otherWays.hidden = all.length > 0 && soldOut === 0;
    drawRows(shown);
  }

  const live = new Live(panel, signal, answer => {
    rides = answer.trains.map(row => named(row, answer.stations));
    draw();
  }, { explain });
  panel.append(h('div.pinned', h('header', heading.element, live.badge), live.notice), filters.element, otherWays, cancelled, list);
  live.watch(withQuery('v1/availability/watch', query));
  return panel;
}
