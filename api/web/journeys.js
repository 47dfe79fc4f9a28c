// Journeys with changes, and other ways onto a train that is sold out.
import { call, withQuery } from './api.js';
import { openPurchase } from './buy.js';
import { h, keyedList, select, setText } from './dom.js';
import { className, dayAndClock, duration, money } from './format.js';
import { Live } from './live.js';
import { maxPassengers } from './passenger.js';
import { partySize } from './query.js';
import { resultsHeading } from './results.js';
import { leaves, named, reaches, rideLine, seatCount, withoutCounts } from './ride.js';
import { go } from './route.js';
import { trainButton } from './run.js';
import { t } from './words.js';

const everyMs = 5000;

function changeNote(before, leg) {
  if (before.trip_id === leg.trip_id && before.service_date === leg.service_date) return t('journey.newSeat', leg.from_name);
  const wait = duration(reaches(before), leaves(leg));
  return before.to === leg.from ? t('journey.change', leg.from_name, wait) : t('journey.cross', before.to_name, leg.from_name, wait);
}

/** wholeRide is a journey from end to end. */
function wholeRide(journey, stations) {
  if (journey.ride) return named(journey.ride, stations);
  const first = journey.legs[0], last = journey.legs.at(-1);
  return named({ from: first.from, to: last.to, departs: leaves(first), arrives: reaches(last) }, stations);
}

function partyPrice(legs, passengers) {
  const price = money(passengers * legs.reduce((sum, leg) => sum + leg.fare, 0));
  return price && h('div.price', h('strong.fare', price), h('small', t('journey.for', passengers)));
}

function journeyRow(journey, stations, passengers) {
  const legs = journey.legs.map(leg => named(leg, stations)), counts = legs.map(seatCount);
  const ride = wholeRide(journey, stations);
  const element = h('li.journey', { 'data-kind': journey.kind },
    h('div.legs',
      journey.kind && h('p.why', h('span.tag.warn', t(`alternative.${journey.kind}`)), t(`alternative.${journey.kind}.how`, ride.from_name, ride.to_name)),
      legs.map((leg, i) => [
        i > 0 && h('p.change', changeNote(legs[i - 1], leg)),
        h('div.row', trainButton(leg), rideLine(leg, legs[0].departs), h('div.left', h('small', className(leg.class)), counts[i].element)),
      ])),
    h('div.total',
      h('div', h('strong', duration(leaves(ride), reaches(ride))), h('small', t('journey.changes', journey.changes ?? 0))),
      partyPrice(legs, passengers),
      h('button.buy', { type: 'button', 'aria-label': `${t('buy')} ${legs.map(leg => leg.train).join(', ')}`, onclick: () => openPurchase(legs, passengers) }, t('buy'))));
  return { element, update: newest => newest.legs.forEach((leg, i) => counts[i].set(leg.remaining[leg.class])) };
}

const journeyKey = journey => JSON.stringify([journey.ride, journey.legs.map(withoutCounts)]);

/** whyNone asks for journeys whatever their seats, to tell a day that is sold out from one that is not yet on sale. */
async function whyNone(query) {
  const answer = await call(withQuery('v1/journeys', { ...query, seats: '0' })).catch(() => null);
  if (answer?.journeys.length === 0) return t('journeys.noTrains');
  const opening = journey => journey.legs.map(leg => leg.on_sale_at).filter(Boolean).sort().at(-1);
  const [opens] = answer?.journeys.map(opening).filter(Boolean).sort() ?? [];
  return opens ? t('journeys.notYet', dayAndClock(opens)) : t('journeys.none');
}

export function journeysPanel(query, signal, explain) {
  const panel = h('section.card', { id: 'journeys' }), heading = resultsHeading(query, t('show.journeys')), none = h('p.empty', { hidden: true });
  const passengers = partySize();
  const seats = select(Array.from({ length: maxPassengers }, (_, i) => [i + 1, t('passengers', i + 1)]), passengers,
    { id: 'seats', 'aria-label': t('journeys.seats'), onchange: () => go({ seats: seats.value }) });
  const journeys = h('ol.rows.counts'), alternatives = h('ol.rows.counts'), summary = h('summary');
  const marked = h('details.alternatives', { open: true, hidden: true }, summary, alternatives);
  let stations;
  const [showJourneys, showAlternatives] = [journeys, alternatives].map(list =>
    keyedList(list, journeyKey, journey => journeyRow(journey, stations, passengers)));
  const live = new Live(panel, signal, answer => {
    stations = answer.stations;
    heading.set(t('journeys.count', answer.journeys.length), [...answer.journeys, ...answer.alternatives].map(journey => wholeRide(journey, stations)));
    setText(summary, t('alternatives', answer.alternatives.length));
    marked.hidden = answer.alternatives.length === 0;
    none.hidden = answer.journeys.length > 0;
    if (!none.hidden) whyNone(query).then(why => setText(none, why));
    showJourneys(answer.journeys);
    showAlternatives(answer.alternatives);
  }, { explain });
  panel.append(h('div.pinned', h('header', heading.element, seats, live.badge), live.notice), marked, journeys, none);
  live.poll(withQuery('v1/journeys', { ...query, seats: passengers }), everyMs);
  return panel;
}
