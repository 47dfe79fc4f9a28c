// An order from the queue to its tickets.
import { attempt, call, nodeNow } from './api.js';
import { openDialog } from './dialog.js';
import { button, h, put, setText } from './dom.js';
import { money } from './format.js';
import { takeToGate } from './gate.js';
import { Live } from './live.js';
import { ticketCard } from './ticket.js';
import { known, t } from './words.js';

const everyMs = 1000, slot = 'seatgrid.orders', changes = new EventTarget();

// An order only moves on, so a slow reply from an earlier stage can be told and dropped.
const openStages = ['queued', 'waitlisted', 'held'];
const isOpen = order => openStages.includes(order.status);
const stage = order => (isOpen(order) ? openStages.indexOf(order.status) : openStages.length);

const remembered = () => JSON.parse(sessionStorage.getItem(slot)) ?? {};

/** remember keeps an open order's id and trains for this tab, so that closing the dialog does not lose it. */
export function remember(order, trains = remembered()[order.id]) {
  sessionStorage.setItem(slot, JSON.stringify({ ...remembered(), [order.id]: isOpen(order) ? trains : undefined }));
  changes.dispatchEvent(new Event('change'));
}

export function openOrders(signal) {
  const element = h('div.actions', { id: 'orders' });
  const reopen = id => {
    const dialog = openDialog('.drawer', t('order.title'));
    put(dialog.body, orderPanel({ id }, dialog.signal));
  };
  const draw = () => put(element, Object.entries(remembered()).map(([id, trains]) => button('.chip', () => reopen(id), t('order.open', trains))));
  changes.addEventListener('change', draw, { signal });
  return draw();
}

function timeLeft(order) {
  const seconds = Math.max(Math.floor((Date.parse(order.expires_at) - nodeNow()) / 1000), 0);
  return t('order.payWithin', Math.floor(seconds / 60), seconds % 60);
}

/** orderPanel follows an order until it ends. Given only an id, it starts empty. */
export function orderPanel(first, signal, passengers = []) {
  const panel = h('div.stack', { id: 'order', tabindex: -1 }), ended = new AbortController(), path = `v1/orders/${first.id}`;
  const headline = h('strong', { role: 'status' }), detail = h('span'), verdict = h('div', headline, detail);
  const notice = h('div'), tickets = h('ul.tickets'), actions = h('div.spread.checkout');
  const step = (name, classes, label) => h(`button${classes}`, {
    id: name, onclick: () => attempt(panel, notice, async () => show(await call(`${path}/${name}`, { role: 'sales', body: {} }))),
  }, label);
  let shown;

  function show(order) {
    if (shown && stage(order) < stage(shown)) return;
    const { status } = order, explain = {
      held: () => timeLeft(order), queued: () => t('order.place', order.place ?? 1),
      waitlisted: () => t('order.waiting'), paid: () => t(order.reason ? 'problem.failover' : 'order.travel'),
    }[status];
    setText(detail, explain?.() ?? (order.reason ? known('problem', order.reason, order.reason) : ''));
    if (status === shown?.status) return;
    const focused = panel.contains(document.activeElement);
    remember(shown = order);
    panel.dataset.status = status;
    verdict.className = `verdict ${status === 'paid' ? 'good' : isOpen(order) ? 'warn' : 'bad'}`;
    setText(headline, t(`order.${status}`));
    put(tickets, order.tickets.map(ticket => {
      const passenger = passengers[ticket.passenger];
      return ticketCard({ ...ticket, name: passenger?.name }, status === 'paid' && passenger && button('.to-gate', () => takeToGate(passenger, ticket), t('order.toGate')));
    }));
    put(actions, isOpen(order) && step('cancel', '', t('order.cancel')), status === 'held' && step('pay', '.primary', `${t('order.pay')} ${money(order.total)}`));
    if (focused) panel.focus();
    if (!isOpen(order)) ended.abort();
  }

  const live = new Live(panel, AbortSignal.any([signal, ended.signal]), show, problem => { if (problem.status === 404) remember({ id: first.id }); });
  put(panel, live.notice, verdict, tickets, notice, actions, h('small', t('order.number'), ' ', h('code', first.id)));
  if (first.status) show(first);
  live.poll(path, everyMs, 'sales');
  return panel;
}
