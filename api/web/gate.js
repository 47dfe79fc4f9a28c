// The gate desk: find a passenger's tickets, hand them over, and let the passenger in and out.
import { attempt, call } from './api.js';
import { button, form, h, put } from './dom.js';
import { clock, day } from './format.js';
import { passengerFields } from './passenger.js';
import { PlaceField } from './places.js';
import { go } from './route.js';
import { ticketCard } from './ticket.js';
import { known, t } from './words.js';

let arriving = null;

/** takeToGate opens the desk where a ticket boards, with its passenger's document filled in. */
export function takeToGate(passenger, ticket) {
  arriving = { passenger, ticket };
  go({ view: 'gate' });
}

function verdictNotice({ admit, reason, message, ticket, hint }, direction) {
  return h(`div.verdict.${admit ? 'good' : 'bad'}`, { 'data-reason': reason },
    h('strong', t(admit ? `gate.admit.${direction}` : 'gate.refuse')),
    !admit && h('span', known('reason', reason, message)),
    hint && h('span', t('gate.mistyped')),
    ticket && h('small', `${ticket.train} · ${day(ticket.departs)} ${clock(ticket.departs)} · ${ticket.from_name} → ${ticket.to_name} · ${ticket.label}`));
}

export function gateView(main) {
  const passenger = passengerFields({ named: false }), station = new PlaceField('station', t('gate.station'), { stationsOnly: true });
  const desk = h('div.desk'), notice = h('div'), verdict = h('div', { id: 'verdict', role: 'status' }), nearby = h('div.actions');
  const found = h('h2', { 'aria-live': 'polite', tabindex: -1 }), tickets = h('ul.tickets', { id: 'tickets' });
  // Only a collected ticket's reply has the name and fare that are printed on it.
  const printed = new Map();
  const act = action => passenger.valid() && attempt(desk, notice, () => { put(verdict); return action(passenger.get()); });
  const unchanged = who => JSON.stringify(who) === JSON.stringify(passenger.get());

  function clear() {
    for (const element of [verdict, nearby, notice]) put(element);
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

  async function check(who, direction) {
    const reply = await call('v1/gates/check?consistent=true', { role: 'gate', body: { ...who, station: station.value, direction } });
    if (unchanged(who)) put(verdict, verdictNotice(reply, direction));
    await lookUp(who);
  }

  // One passenger's verdict must never stand beside another's document.
  passenger.element.addEventListener('input', clear);
  clear();
  put(main, h('h1', t('view.gate')), put(desk,
    h('div.stack',
      form('.card.padded.stack', () => act(lookUp), h('h2', t('gate.passenger')), passenger.element, h('button.primary', { id: 'lookup' }, t('gate.lookup'))),
      form('.card.padded.stack', ({ submitter }) => act(who => check(who, submitter.id)), h('h2', t('gate.gate')), station.element, nearby,
        h('div.halves', ['entry', 'exit'].map(id => h('button', { id }, t(`gate.${id}`)))))),
    h('div.stack', notice, verdict, h('section.card.padded.stack', found, tickets))));
  if (arriving) {
    passenger.set(arriving.passenger);
    station.set(arriving.ticket.from, arriving.ticket.from_name);
    arriving = null;
    act(lookUp);
    found.focus();
  }
}
