// Journeys with changes, and other ways onto a train that is sold out.
import { withQuery } from './api.js';
import { openPurchase } from './buy.js';
import { h, keyedList, select, setText } from './dom.js';
import { className, day, duration, money } from './format.js';
import { Live } from './live.js';
import { maxPassengers } from './passenger.js';
import { named, rideKey, rideLine, seatCount } from './ride.js';
import { go } from './route.js';
import { trainButton } from './run.js';
import { t } from './words.js';

const everyMs = 5000;

function changeNote(before, leg) {
  if (before.trip_id === leg.trip_id && before.service_date === leg.service_date) return t('journey.newSeat', leg.from_name);
  const wait = duration(before.arrives, leg.departs);
  return before.to === leg.from ? t('journey.change', leg.from_name, wait) : t('journey.cross', before.to_name, leg.from_name, wait);
}

function journeyRow(journey, stations, passengers) {
  const legs = journey.legs.map(leg => named(leg, stations)), counts = legs.map(seatCount);
  const ride = journey.ride ? named(journey.ride, stations) : { departs: legs[0].departs, arrives: legs.at(-1).arrives };
  const element = h('li.journey', { 'data-kind': journey.kind },
    h('div.legs',
      journey.kind && h('p.why', h('span.tag.warn', t(`alternative.${journey.kind}`)), t(`alternative.${journey.kind}.how`, ride.from_name, ride.to_name)),
      legs.map((leg, i) => [
        i > 0 && h('p.change', changeNote(legs[i - 1], leg)),
        h('div.row', trainButton(leg), rideLine(leg, legs[0].departs), h('div.left', h('small', className(leg.class)), counts[i].element)),
      ])),
    h('div.total',
      h('div', h('strong', duration(ride.departs, ride.arrives)), h('small', t('journey.changes', journey.changes ?? 0))),
      h('strong.fare', money(legs.reduce((sum, leg) => sum + leg.fare, 0))),
      h('button.buy', { type: 'button', 'aria-label': `${t('buy')} ${legs.map(leg => leg.train).join(', ')}`, onclick: () => openPurchase(legs, passengers) }, t('buy'))));
  return { element, update: newest => newest.legs.forEach((leg, i) => counts[i].set(leg.remaining[leg.class])) };
}

const journeyKey = journey =>
  `${journey.ride ? rideKey(journey.ride) : ''} ${journey.legs.map(leg => `${rideKey(leg)} ${leg.departs} ${leg.arrives} ${leg.class} ${leg.fare}`)}`;

export function journeysPanel(query, signal, remedies) {
  const panel = h('section.card', { id: 'journeys' }), heading = h('h2', t('show.journeys')), none = h('p.empty', { hidden: true }, t('journeys.none'));
  const seats = select(Array.from({ length: maxPassengers }, (_, i) => [i + 1, t('passengers', i + 1)]), query.seats,
    { id: 'seats', 'aria-label': t('journeys.seats'), onchange: () => go({ seats: seats.value }) });
  const journeys = h('ol.rows.counts'), alternatives = h('ol.rows.counts'), summary = h('summary');
  const marked = h('details.alternatives', { open: true, hidden: true }, summary, alternatives);
  let stations;
  const [showJourneys, showAlternatives] = [journeys, alternatives].map(list =>
    keyedList(list, journeyKey, journey => journeyRow(journey, stations, Number(seats.value))));
  const live = new Live(panel, signal, answer => {
    stations = answer.stations;
    setText(heading, `${day(query.date)} · ${t('journeys.count', answer.journeys.length)}`);
    setText(summary, t('alternatives', answer.alternatives.length));
    marked.hidden = answer.alternatives.length === 0;
    none.hidden = answer.journeys.length > 0;
    showJourneys(answer.journeys);
    showAlternatives(answer.alternatives);
  }, remedies);
  panel.append(h('div.pinned', h('header', heading, seats, live.badge), live.notice), marked, journeys, none);
  live.poll(withQuery('v1/journeys', query), everyMs);
  return panel;
}
