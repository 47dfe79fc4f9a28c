// The pieces that every picture of a ride is made of.
import { h, setText } from './dom.js';
import { clock, daysBetween, duration } from './format.js';
import { stationName } from './places.js';
import { t } from './words.js';

const few = 10;
const calm = matchMedia('(prefers-reduced-motion: reduce)');

export const rideKey = ride => `${ride.trip_id} ${ride.service_date} ${ride.from_stop} ${ride.to_stop}`;

export const runPath = ride => `v1/runs/${encodeURIComponent(ride.trip_id)}/${ride.service_date}`;

/** named gives a row its stations' names, as a ticket has them. */
export const named = (ride, stations) => ({ ...ride, from_name: stations[ride.from], to_name: stations[ride.to] });

/** timeFrom shows a time, and how many days after `start` it falls. */
export function timeFrom(start, time) {
  const days = daysBetween(start, time);
  return h('time', { datetime: time }, clock(time),
    days > 0 && [h('sup', { 'aria-hidden': 'true' }, `+${days}`), h('span.unseen', t('daysLater', days))]);
}

export const rideLine = (ride, start = ride.departs) => h('div.ride',
  h('div.end', timeFrom(start, ride.departs), stationName(ride.from, ride.from_name)),
  h('div.span', duration(ride.departs, ride.arrives)),
  h('div.end', timeFrom(start, ride.arrives), stationName(ride.to, ride.to_name)));

export const supply = n => (n === 0 ? 'none' : n < few ? 'few' : 'plenty');

/** seatCount shows a number of seats, and glows for a moment when it changes. */
export function seatCount() {
  const element = h('b.count');
  let shown;
  const set = (n, text = n) => {
    setText(element, text);
    if (n === shown) return;
    if (shown !== undefined && !calm.matches && element.checkVisibility({ contentVisibilityAuto: true })) {
      element.animate({ backgroundColor: ['#ffc24bb0', '#ffc24b00'] }, 1800);
    }
    element.dataset.supply = supply(shown = n);
  };
  return { element, set };
}
