// Changing a paid ticket for one on another train between the same stations.
import { call, withQuery } from './api.js';
import { openDialog } from './dialog.js';
import { field, form, h, put, redrawn, select } from './dom.js';
import { className, dateOf, day, money } from './format.js';
import { Live } from './live.js';
import { attempt } from './presses.js';
import { openDays } from './railway.js';
import { remember } from './remembered.js';
import { findRide, named, orderLeg, rideKey, rideLine, runPath, withoutCounts } from './ride.js';
import { t } from './words.js';

const everyMs = 2000;

/** openChange calls onchanged with the id of the order that has the new ticket, and leaves closing the dialog to it. */
export function openChange(ticket, onchanged) {
  const { body, signal } = openDialog('.drawer', t('change.title'));
  const days = select(openDays().map(date => [date, day(date)]), dateOf(ticket.departs), { id: 'change-day', onchange: search });
  const list = h('div.stack.counts'), alarm = h('div'), notice = h('div'), price = h('small');
  const submit = h('button.primary', { id: 'change', disabled: true }, t('change.confirm'));
  let chosen, searching = new AbortController();

  async function choose(ride) {
    chosen = ride;
    submit.disabled = !ride;
    put(price);
    const run = ride && await call(runPath(ride)).catch(() => null);
    const fare = run && money(findRide(run, ride.from_stop, ride.to_stop)?.fares[ticket.class]);
    if (fare && chosen === ride) put(price, t('change.fares', fare, money(ticket.fare) || '–'));
  }

  const showRides = redrawn(list, rides => {
    const isChosen = ride => Boolean(chosen) && rideKey(ride) === rideKey(chosen);
    choose(rides.find(isChosen));
    if (!rides.length) return h('p.empty', t('change.none'));
    return rides.map(ride => h('label.summary.choice',
      h('input', { type: 'radio', name: 'ride', id: `ride ${rideKey(ride)}`, checked: isChosen(ride), onchange: () => choose(ride) }),
      h('strong', ride.train), rideLine(ride)));
  });

  function search() {
    searching.abort();
    searching = new AbortController();
    choose(undefined);
    const isOther = row => rideKey(row) !== rideKey(ticket) && row.remaining[ticket.class] > 0;
    const live = new Live(body, AbortSignal.any([signal, searching.signal]),
      answer => showRides(answer.trains.filter(isOther).map(row => withoutCounts(named(row, answer.stations)))));
    put(alarm, live.notice);
    live.poll(withQuery('v1/availability', { from: ticket.from, to: ticket.to, date: days.value, class: ticket.class }), everyMs);
  }

  async function change() {
    const reply = await call(`v1/tickets/${ticket.id_text}/change`, { role: 'sales', body: orderLeg({ ...chosen, class: ticket.class }) });
    // The reply is the new ticket or, while the change is queued, its order.
    const order = reply.order_id ? { id: reply.order_id, status: 'paid' } : reply;
    remember(order);
    onchanged(order.id);
  }

  const choices = form('.stack.purchase', () => attempt(choices, notice, change),
    h('p', `${ticket.name ?? ''} · ${ticket.train} · ${className(ticket.class)}`), field(t('search.day'), days), alarm, list,
    h('div.stack.checkout', notice, h('div.spread', price, submit)));
  put(body, choices);
  search();
}
