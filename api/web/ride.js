// The pieces that every picture of a ride is made of. A ride is a row, a leg or a ticket, with its stations' names.
import { h, setText } from './dom.js';
import { clock, dayAndClock, daysBetween, duration, minutesBetween } from './format.js';
import { stationName } from './places.js';
import { railwayNow } from './railway.js';
import { t } from './words.js';

const few = 10;
const calm = matchMedia('(prefers-reduced-motion: reduce)');

export const runKey = ride => `${ride.trip_id} ${ride.service_date}`;

export const rideKey = ride => `${runKey(ride)} ${ride.from_stop} ${ride.to_stop}`;

export const runPath = ride => `v1/runs/${encodeURIComponent(ride.trip_id)}/${ride.service_date}`;

/** orderLeg is the part of a ride that an order or a change takes. */
export const orderLeg = ride =>
  ({ trip_id: ride.trip_id, service_date: ride.service_date, from_stop: ride.from_stop, to_stop: ride.to_stop, class: ride.class });

/** named gives a row its stations' names, as a ticket has them. */
export const named = (ride, stations) => ({ ...ride, from_name: stations[ride.from], to_name: stations[ride.to] });

export const leaves = ride => ride.expected_departs ?? ride.departs;

export const reaches = ride => ride.expected_arrives ?? ride.arrives;

/** disruption says why a ride will not take place: cancelled, stop_skipped or withdrawn. It is false for one that will. */
export const disruption = ride => ride.train_status !== 'late' && (ride.train_status || false);

export const findRide = (run, from, to) => run.rides.find(ride => ride.from_stop === from && ride.to_stop === to);

/** rideOn returns a ride as its run now has it. A new timetable may have renumbered its stops, or dropped them. */
export function rideOn(run, ride) {
  const callAt = (station, stop) => [run.stops[stop - 1], ...run.stops].find(call => call?.station === station);
  const from = callAt(ride.from, ride.from_stop), to = callAt(ride.to, ride.to_stop);
  if (!from || !to) return { ...ride, train_status: 'withdrawn', remaining: {}, fares: {} };
  const { remaining = {}, fares = {} } = findRide(run, from.stop, to.stop) ?? {};
  const skipped = (from.skipped || to.skipped) && 'stop_skipped';
  return {
    ...ride, from_stop: from.stop, to_stop: to.stop, remaining, fares, exact: run.exact,
    departs: from.departs, expected_departs: from.expected_departs, arrives: to.arrives, expected_arrives: to.expected_arrives,
    train_status: run.status === 'open' ? skipped : run.status,
    on_sale_at: Date.parse(ride.on_sale_at) > railwayNow() && !Object.values(remaining).some(Boolean) && ride.on_sale_at,
  };
}

/** whyNotOnSale says why a ride cannot be bought however many seats are free, or nothing if it can. */
export function whyNotOnSale(ride) {
  if (disruption(ride)) return t(`disruption.${disruption(ride)}`);
  return ride.on_sale_at ? t('seat.opens', dayAndClock(ride.on_sale_at)) : '';
}

function punctuality(ride) {
  const departure = minutesBetween(ride.departs, leaves(ride)), arrival = minutesBetween(ride.arrives, reaches(ride));
  if (departure) return departure > 0 ? t('ride.late', duration(ride.departs, leaves(ride))) : t('ride.early', duration(leaves(ride), ride.departs));
  return arrival > 0 ? t('ride.arrivesLate', duration(ride.arrives, reaches(ride))) : '';
}

/** rideTags names each way in which a ride is not an ordinary one. */
export function rideTags(ride) {
  const closed = whyNotOnSale(ride), late = !disruption(ride) && punctuality(ride);
  const tags = [
    closed && h(disruption(ride) ? 'span.tag.bad' : 'span.tag', closed),
    late && h('span.tag.warn', late),
    ride.exact === false && h('span.tag.warn', t('ride.inexact')),
  ].filter(Boolean);
  return tags.length > 0 && h('div.tags', tags);
}

/** timeFrom shows a time, and how many days from `start` it falls. An expected time takes the place of the timetable's. */
export function timeFrom(start, timetabled, expected = timetabled) {
  const days = daysBetween(start, expected);
  return h('span.when',
    h('time', { datetime: expected }, clock(expected),
      days !== 0 && [
        h('sup', { 'aria-hidden': 'true' }, days > 0 ? `+${days}` : `−${-days}`),
        h('span.unseen', t(days > 0 ? 'daysLater' : 'daysEarlier', Math.abs(days))),
      ]),
    expected.slice(0, 16) !== timetabled.slice(0, 16) && h('s', h('span.unseen', t('ride.timetabled')), clock(timetabled)));
}

export const rideLine = (ride, start = ride.departs) => h('div.ride', { 'data-disruption': disruption(ride) },
  h('div.end', timeFrom(start, ride.departs, ride.expected_departs), stationName(ride.from, ride.from_name)),
  h('div.span', duration(leaves(ride), reaches(ride))),
  h('div.end', timeFrom(start, ride.arrives, ride.expected_arrives), stationName(ride.to, ride.to_name)),
  rideTags(ride));

/** withoutCounts is what of a ride changes seldom. A picture is made again when that does, and only updated otherwise. */
export const withoutCounts = ({ remaining, waitlist, ...ride }) => ({ ...ride, classes: Object.keys(remaining ?? {}) });

export const supply = n => (!n ? 'none' : n < few ? 'few' : 'plenty');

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
