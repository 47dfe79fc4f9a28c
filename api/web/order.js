// One order, from the queue to its tickets, and what can be done with them.
import { call, nodeNow, problemNotice } from './api.js';
import { openChange } from './change.js';
import { closeDialogs, openDialog } from './dialog.js';
import { button, everySecond, h, put, redrawn, setText } from './dom.js';
import { className, day, dayAndClock, money } from './format.js';
import { takeToGate } from './gate.js';
import { Live } from './live.js';
import { mistyped } from './passenger.js';
import { attempt } from './presses.js';
import { forget, isOpen, remember } from './remembered.js';
import { disruption, rideLine } from './ride.js';
import { ticketCard } from './ticket.js';
import { known, t } from './words.js';

const everyMs = 1000;

const unused = ticket => ['paid', 'collected', 'displaced'].includes(ticket.status);

const stranded = ticket => unused(ticket) && (ticket.status === 'displaced' || Boolean(disruption(ticket)));

const orderPath = id => `v1/orders/${encodeURIComponent(id)}`;

export const namedOrderPath = id => `${orderPath(id)}?names=true`;

/** orderState is an order's status, except that a paid one takes the status that all its tickets have ended in. */
export function orderState({ status, tickets }) {
  if (status !== 'paid' || !tickets.length) return status;
  if (tickets.some(stranded)) return 'stranded';
  return ['refunded', 'changed'].find(ended => tickets.every(ticket => ticket.status === ended)) ?? status;
}

export const orderTone = order => ({ paid: 'good', refunded: 'plain', changed: 'plain' }[orderState(order)] ?? (isOpen(order) ? 'warn' : 'bad'));

/** orderDetail is the deadline of an open order, or what there is to know of another. */
export function orderDetail(order) {
  switch (orderState(order)) {
    case 'held': {
      const seconds = Math.floor((Date.parse(order.expires_at) - nodeNow()) / 1000);
      return seconds < 0 ? t('problem.expired') : t('order.payWithin', Math.floor(seconds / 60), seconds % 60);
    }
    case 'queued': return t('order.place', order.place ?? 1);
    case 'waitlisted': return order.waitlist_closes_at ? t('order.waitingUntil', dayAndClock(order.waitlist_closes_at)) : '';
    case 'stranded': return t('order.strandedHow');
    case 'paid': return t(order.reason ? 'problem.failover' : 'order.travel');
    case 'expired': return t(order.reason === 'waitlist_closed' ? 'problem.waitlist_closed' : 'problem.expired');
    default: return known('problem', order.reason, '');
  }
}

export function openOrder(id) {
  const { body, signal } = openDialog('.drawer', t('order.title'));
  put(body, orderPanel({ id }, signal));
}

function openInstead(id) {
  closeDialogs();
  openOrder(id);
}

/** askedFor stands in for the tickets of an order that has none. */
const askedFor = (legs, names) => legs.map(leg => h('li.ticket',
  h('strong', `${leg.train} · ${day(leg.departs)}`), rideLine(leg),
  h('div.stub', h('div', h('small', className(leg.class)), h('span', names.join(' · '))))));

function confirmRefund(ticket, onrefunded) {
  const { body, close } = openDialog('.confirm', t('refund.title')), notice = h('div');
  const refund = () => attempt(body, notice, async () => {
    await call(`v1/tickets/${ticket.id_text}/refund`, { role: 'sales', body: {} });
    close();
    onrefunded();
  });
  put(body, h('ul.tickets', ticketCard(ticket)), h('p', t('refund.how')), notice,
    h('div.halves', button('', close, t('refund.keep')), h('button.primary', { id: 'refund', onclick: refund }, t('refund'))));
}

/**
 * orderPanel follows an order. Given only an id, it starts empty. The form that placed the order passes its
 * passengers, and takes over again through onrejected, or through oncorrect with a passenger's index.
 */
export function orderPanel(first, signal, { passengers = [], onrejected, oncorrect } = {}) {
  const panel = h('div.stack', { id: 'order', tabindex: -1 }), path = namedOrderPath(first.id);
  const headline = h('strong', { role: 'status' }), detail = h('span'), verdict = h('div', headline, detail);
  const notice = h('div'), tickets = h('ul.tickets'), actions = h('div.stack');
  const doubtful = passengers.findIndex(mistyped);
  let shown;

  const act = action => () => attempt(panel, notice, action);
  const conclude = async step => show(await call(`${orderPath(first.id)}/${step}`, { role: 'sales', body: {} }));
  const refresh = act(async () => show(await call(path, { role: 'sales' })));
  const correct = act(async () => {
    await conclude('cancel');
    forget(first.id);
    oncorrect(doubtful);
  });

  const showActions = redrawn(actions, ({ status, total }) => isOpen({ status }) && [
    doubtful >= 0 && h('div.notice.warn', { id: 'hint' },
      h('strong', passengers[doubtful].name), t('gate.mistyped'), h('span.actions', button('', correct, t('order.correct')))),
    status === 'waitlisted' && h('p.muted', t('order.waiting')),
    h('div.halves',
      h('button', { id: 'cancel', onclick: act(() => conclude('cancel')) }, t('order.cancel')),
      status === 'held' && h('button.primary', { id: 'pay', onclick: act(() => conclude('pay')) }, `${t('order.pay')} ${money(total)}`)),
  ]);

  function ticketActions(ticket) {
    const passenger = passengers[ticket.passenger];
    const action = (name, label, onclick) => h(`button.${name}`, { id: `${name}-${ticket.id_text}`, onclick }, t(label));
    return unused(ticket) && [
      action('refund', 'refund', () => confirmRefund(ticket, refresh)),
      action('change-train', 'change', () => openChange(ticket, openInstead)),
      passenger && action('to-gate', 'order.toGate', () => takeToGate(passenger, ticket)),
    ];
  }

  const showTickets = redrawn(tickets, ({ sold, legs, names }) => (sold.length
    ? sold.map(ticket => ({ ...ticket, name: names[ticket.passenger] })).map(ticket => ticketCard(ticket, ticketActions(ticket)))
    : askedFor(legs, names)));

  function show(order) {
    if (order.status === 'rejected' && onrejected) return onrejected(order);
    const focused = panel.contains(document.activeElement), state = orderState(order);
    if (state !== panel.dataset.status) put(notice); // a message about the former state would now mislead
    // Only a reading of the order has its legs and passengers.
    shown = { legs: shown?.legs ?? [], passengers: shown?.passengers ?? passengers, ...order };
    remember(order);
    panel.dataset.status = state;
    verdict.className = `verdict ${orderTone(order)}`;
    setText(headline, t(`order.${state}`));
    setText(detail, orderDetail(order));
    showActions({ status: order.status, total: order.total });
    showTickets({ sold: order.tickets, legs: shown.legs, names: shown.passengers.map(passenger => passenger.name) });
    if (focused && !panel.contains(document.activeElement)) panel.focus();
  }

  const explain = problem => {
    if (problem.status === 404) forget(first.id);
    return problemNotice(problem);
  };
  const live = new Live(panel, signal, show, { explain });
  everySecond(signal, () => shown && setText(detail, orderDetail(shown)));
  put(panel, live.notice, verdict, actions, notice, tickets, h('small', t('order.number'), ' ', h('code', first.id)));
  if (first.status) show(first);
  live.poll(path, everyMs, 'sales');
  return panel;
}
