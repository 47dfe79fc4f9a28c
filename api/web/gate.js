// The gate desk: find a passenger's tickets, hand them over, and let the passenger in and out.
import { call, randomKey } from './api.js';
import { button, field, form, h, put } from './dom.js';
import { dayAndClock } from './format.js';
import { passengerFields } from './passenger.js';
import { PlaceField } from './places.js';
import { attempt } from './presses.js';
import { leaves, rideTags } from './ride.js';
import { go } from './route.js';
import { ticketCard } from './ticket.js';
import { known, t } from './words.js';

// A check that repeats the last one within this time is the same passage, and gets the same verdict.
const passageMs = 5000;

let arriving = null, lastPassage = {};

/** passageKey returns the idempotency key of a check. */
function passageKey(check) {
  const what = JSON.stringify(check), repeated = what === lastPassage.what && performance.now() - lastPassage.at < passageMs;
  lastPassage = { what, key: repeated ? lastPassage.key : randomKey(), at: performance.now() };
  return lastPassage.key;
}

/** takeToGate opens the desk where a ticket boards, with its passenger's document filled in. */
export function takeToGate(passenger, ticket) {
  arriving = { passenger, ticket };
  go({ view: 'gate' });
}

const ticketLine = ticket => h('small',
  [ticket.train, dayAndClock(leaves(ticket)), `${ticket.from_name} → ${ticket.to_name}`, ticket.label].filter(Boolean).join(' · '));

function verdictNotice({ admit, reason, message, ticket, refunded, hint, overridden }, direction) {
  const shown = refunded ?? ticket;
  return h(`div.verdict.${admit ? 'good' : 'bad'}`, { 'data-reason': reason },
    h('strong', t(admit ? `gate.admit.${direction}` : 'gate.refuse')),
    !admit && h('span', refunded ? t('reason.refunded') : known('reason', reason, message)),
    overridden && h('span', t('gate.overridden')),
    hint && h('span', t('gate.mistyped')),
    shown && [ticketLine(shown), rideTags(shown)]);
}

/** overrideForm asks why a refused passenger may pass. It starts closed, so that no stray press can send it. */
function overrideForm(letThrough) {
  const why = h('input', { id: 'override-reason', required: true, pattern: '.*\\S.*', maxlength: 200, autocomplete: 'off' });
  return h('details.card.override', h('summary', t('gate.override')),
    form('.finder', () => letThrough(why.value.trim()), field(t('gate.overrideWhy'), why), h('button', { id: 'override' }, t('gate.overrideConfirm'))));
}

export function gateView(main) {
  const passenger = passengerFields({ named: false, draft: 'gate' }), station = new PlaceField('station', t('gate.station'), { stationsOnly: true });
  const desk = h('div.desk'), notice = h('div'), verdict = h('div', { id: 'verdict', role: 'status' }), override = h('div'), nearby = h('div.actions');
  const found = h('h2', { 'aria-live': 'polite', tabindex: -1 }), tickets = h('ul.tickets', { id: 'tickets' });
  // Only a collected ticket's reply has the name and fare that are printed on it.
  const printed = new Map();
  const act = action => passenger.valid() && attempt(desk, notice, () => {
    put(verdict);
    put(override);
    return action(passenger.get());
  });
  const unchanged = who => JSON.stringify(who) === JSON.stringify(passenger.get());

  function clear() {
    for (const element of [verdict, override, nearby, notice]) put(element);
    put(found, t('gate.tickets'));
    put(tickets, h('li.empty', t('gate.prompt')));
    printed.clear();
  }

  async function lookUp(who) {
    const reply = await call('v1/tickets/lookup?consistent=true', { role: 'gate', body: who });
    if (!unchanged(who)) return;
    put(found, t('gate.found', reply.tickets.length));
    put(tickets, reply.tickets.length ? reply.tickets.map(ticket => ticketCard({ ...printed.get(ticket.id_text), ...ticket },
      ticket.status === 'paid' && button('.collect', () => act(holder => collect(holder, ticket)), t('gate.collect'))))
      : h('li.empty', t(reply.hint ? 'gate.mistyped' : 'reason.no_ticket')));
    const stations = new Map(reply.tickets.flatMap(ticket => [[ticket.from, ticket.from_name], [ticket.to, ticket.to_name]]));
    put(nearby, stations.size > 0 && h('small', t('gate.nearby')),
      [...stations].map(([id, name]) => h('button.chip', { type: 'button', 'data-station': id, onclick: () => station.set(id, name) }, name)));
  }

  async function collect(who, ticket) {
    printed.set(ticket.id_text, await call(`v1/tickets/${ticket.id_text}/collect`, { role: 'gate', body: who }));
    await lookUp(who);
    found.focus();
  }

  /** pass asks for a verdict: a check's or, given a reason, an override's. */
  async function pass(who, direction, reason) {
    const body = { ...who, station: await station.settle(), direction, reason };
    const reply = await call(`v1/gates/${reason ? 'override' : 'check'}?consistent=true`, { role: 'gate', body, key: passageKey(body) });
    if (!unchanged(who)) return;
    put(verdict, verdictNotice(reply, direction));
    put(override, !reply.admit && overrideForm(why => act(() => pass(who, direction, why))));
    await lookUp(who);
  }

  // These are not submit buttons, because Enter in the station's field must not spend a ticket.
  const checkButton = direction =>
    h('button', { id: direction, type: 'button', onclick: () => station.input.reportValidity() && act(who => pass(who, direction)) }, t(`gate.${direction}`));

  // One passenger's verdict must never stand beside another's document.
  passenger.element.addEventListener('input', clear);
  clear();
  put(main, h('h1', t('view.gate')), put(desk,
    h('div.stack',
      form('.card.padded.stack', () => act(lookUp), h('h2', t('gate.passenger')), passenger.element, h('button.primary', { id: 'lookup' }, t('gate.lookup'))),
      form('.card.padded.stack', () => station.settle(), h('h2', t('gate.gate')), station.element, nearby,
        h('div.halves', ['entry', 'exit'].map(checkButton)))),
    h('div.stack', notice, verdict, override, h('section.card.padded.stack', found, tickets))));
  if (arriving) {
    passenger.set(arriving.passenger);
    station.set(arriving.ticket.from, arriving.ticket.from_name);
    arriving = null;
    act(lookUp);
    found.focus();
  }
}
