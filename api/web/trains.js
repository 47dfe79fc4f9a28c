// Direct trains, with counts that follow the node's stream.
import { withQuery } from './api.js';
import { openPurchase } from './buy.js';
import { h, keyedList, setText } from './dom.js';
import { className, clock, day } from './format.js';
import { Live } from './live.js';
import { named, rideKey, rideLine, seatCount } from './ride.js';
import { link } from './route.js';
import { trainButton } from './run.js';
import { t } from './words.js';

// A row costs more to make than to update, so a long answer is shown over several frames.
const newRowsPerFrame = 100;

function seatButton(ride, name) {
  const count = seatCount();
  const buy = () => { if (element.ariaDisabled !== 'true') openPurchase([{ ...ride, class: name }]); };
  const element = h('button.seat', { type: 'button', 'data-class': name, onclick: buy }, h('small', className(name)), ' ', count.element);
  const update = row => {
    const left = row.remaining[name], waitlist = row.waitlist?.includes(name);
    let text = String(left);
    if (left === 0) text = row.on_sale_at ? t('seat.later') : t(waitlist ? 'seat.waitlist' : 'seat.none');
    count.set(left, text);
    element.ariaDisabled = String(left === 0 && !waitlist);
    element.ariaLabel = `${ride.train} ${className(name)} ${left ? t('seat.left', left) : text}`;
  };
  return { element, update };
}

function trainRow(ride) {
  const seats = Object.keys(ride.remaining).map(name => seatButton(ride, name)), opens = h('p.opens');
  const element = h('li.row', { 'data-train': ride.train }, trainButton(ride), rideLine(ride), h('div.seats', seats.map(seat => seat.element), opens));
  let shown;
  const update = row => {
    const state = `${Object.values(row.remaining)} ${row.waitlist} ${row.on_sale_at}`;
    if (state === shown) return;
    shown = state;
    for (const seat of seats) seat.update(row);
    setText(opens, row.on_sale_at ? t('seat.opens', day(row.on_sale_at), clock(row.on_sale_at)) : '');
  };
  return { element, update };
}

/** moveBetweenRows lets the up and down arrows keep to a column. */
function moveBetweenRows(event) {
  const row = event.target.closest('li');
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  const buttons = next.querySelectorAll('button');
  buttons[Math.min([...row.querySelectorAll('button')].indexOf(event.target), buttons.length - 1)].focus();
}

export function trainsPanel(query, signal, remedies) {
  const panel = h('section.card', { id: 'trains' }), heading = h('h2', t('show.trains')), list = h('ol.rows.counts', { onkeydown: moveBetweenRows });
  const why = h('span'), otherWays = h('p.aside', { hidden: true }, why, ' ', link({ show: 'journeys' }, {}, t('trains.otherWays')));
  let answer, frame;
  // A new timetable can move a ride or change its classes, and then its row is made again.
  const keyOf = row => `${rideKey(row)} ${row.from} ${row.to} ${row.departs} ${row.arrives} ${Object.keys(row.remaining)}`;
  const showRows = keyedList(list, keyOf, row => trainRow(named(row, answer.stations)));
  const draw = () => {
    cancelAnimationFrame(frame);
    showRows(answer.trains.slice(0, list.childElementCount + newRowsPerFrame));
    if (list.childElementCount < answer.trains.length && !signal.aborted) frame = requestAnimationFrame(draw);
  };
  const live = new Live(panel, signal, newest => {
    const { trains } = answer = newest;
    const soldOut = trains.filter(row => !row.on_sale_at && !Object.values(row.remaining).some(Boolean)).length;
    setText(heading, `${day(query.date)} · ${t('trains.count', trains.length)}`);
    setText(why, trains.length ? t('trains.soldOut', soldOut) : t('trains.none'));
    otherWays.hidden = trains.length > 0 && soldOut === 0;
    draw();
  }, remedies);
  panel.append(h('div.pinned', h('header', heading, live.badge), live.notice), otherWays, list);
  live.watch(withQuery('v1/availability/watch', query));
  return panel;
}
