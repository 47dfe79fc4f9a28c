// A station's departure board.
import { problemNotice, withQuery } from './api.js';
import { button, form, h, keyedList, put, redrawn } from './dom.js';
import { className } from './format.js';
import { Live } from './live.js';
import { PlaceField, searchedPlace, stationName } from './places.js';
import { localNow } from './railway.js';
import { named, rideKey, rideTags, seatCount, timeFrom, withoutCounts } from './ride.js';
import { go, route } from './route.js';
import { trainButton } from './run.js';
import { t } from './words.js';

const everyMs = 2000, length = 30;

/** boardRide gives a line of a board its stations' names, and its status as a ticket has it. */
export const boardRide = (row, stations) =>
  ({ ...named(row, stations), train_status: { cancelled: 'cancelled', not_stopping: 'stop_skipped' }[row.status] });

function departureRow(first) {
  const element = h('li.departure', { 'data-train': first.train });
  let counts;
  const show = redrawn(element, ride => {
    counts = new Map((ride.on_sale_at ? [] : ride.classes).map(name => [name, seatCount()]));
    return [
      timeFrom(ride.today, ride.departs, ride.expected_departs),
      trainButton(ride),
      h('div.towards', stationName(ride.to, ride.to_name), ride.severalStations && h('small', t('board.from', ride.from_name))),
      rideTags(ride) || h('div.tags', h('span.tag.good', t('board.onTime'))),
      h('div.seats', [...counts].map(([name, count]) => h('div.left', h('small', className(name)), count.element))),
    ];
  });
  const update = ride => {
    show(withoutCounts(ride));
    counts.forEach((count, name) => count.set(ride.remaining[name]));
  };
  return { element, update };
}

function boardPanel(station, signal) {
  const panel = h('section.card', { id: 'board' }), heading = h('h2', t('view.board')), list = h('ol.rows.counts');
  const none = h('p.empty', { hidden: true }, t('board.none')), showRows = keyedList(list, rideKey, departureRow);
  const explain = problem => problemNotice(problem, h('span.actions', problem.candidates.map(place => button('', () => go({ station: place }), place))));
  const live = new Live(panel, signal, answer => {
    const rides = answer.departures.map(row => boardRide(row, answer.stations));
    const severalStations = rides.some(ride => ride.from !== rides[0].from), today = localNow().slice(0, 10);
    searchedPlace(station, rides.map(ride => ride.from_name)).then(name => put(heading, name));
    none.hidden = rides.length > 0;
    showRows(rides.map(ride => ({ ...ride, severalStations, today })));
  }, { explain });
  panel.append(h('div.pinned', h('header', heading, live.badge), live.notice), list, none);
  live.poll(withQuery('v1/departures', { station, limit: length }), everyMs);
  return panel;
}

export function boardView(main, signal) {
  const submit = async () => go({ station: await place.settle() });
  const place = new PlaceField('board-station', t('board.station'), { onchoose: submit }), results = h('div');
  put(main, h('h1.unseen', t('view.board')), form('.card.padded.finder', submit, place.element, h('button.primary', t('board.show'))), results);
  let current = new AbortController();
  return () => {
    const station = route().station || route().from || '';
    place.follow(station);
    current.abort();
    current = new AbortController();
    put(results, station ? boardPanel(station, AbortSignal.any([signal, current.signal])) : h('p.card.empty', t('board.prompt')));
  };
}
