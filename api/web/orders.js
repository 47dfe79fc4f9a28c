// Lists of this tab's orders: the unfinished ones above the search, and all of them in a view of their own.
import { problemNotice } from './api.js';
import { button, drafted, everySecond, field, form, h, keyedList, put, redrawn, setText } from './dom.js';
import { dayAndClock } from './format.js';
import { storedKey } from './keys.js';
import { Live } from './live.js';
import { namedOrderPath, openOrder, orderDetail, orderState, orderTone } from './order.js';
import { forget, orderChanges, remembered } from './remembered.js';
import { leaves, rideTags } from './ride.js';
import { t } from './words.js';

const unfinishedEveryMs = 2000, finishedEveryMs = 10_000;

function orderLine({ id, unfinished }, signal) {
  const what = h('div', t('order.title')), state = h('span.tag', { role: 'status' }), detail = h('small');
  const element = h('li.card.order-line', what, h('div.progress', state, detail), button('.open', () => openOrder(id), t('order.view')));
  const showWhat = redrawn(what, ({ legs = [], passengers = [] }) => [
    legs.map(leg => [h('p', h('strong', leg.train), ` ${dayAndClock(leaves(leg))} · ${leg.from_name} → ${leg.to_name}`), rideTags(leg)]),
    h('small', passengers.map(passenger => passenger.name).join(' · ')),
  ]);
  let shown;
  const show = order => {
    shown = order;
    showWhat({ legs: order.legs, passengers: order.passengers });
    state.className = `tag ${orderTone(order)}`;
    setText(state, t(`order.${orderState(order)}`));
    setText(detail, orderDetail(order));
  };
  const explain = problem => {
    if (problem.status === 404) forget(id);
    return problemNotice(problem);
  };
  const live = new Live(element, signal, show, { explain });
  element.append(live.notice);
  everySecond(signal, () => shown && setText(detail, orderDetail(shown)));
  // A list must not ask for a key by itself. Opening the order does.
  if (storedKey('sales')) live.poll(namedOrderPath(id), unfinished ? unfinishedEveryMs : finishedEveryMs, 'sales');
  return element;
}

function orderList(wanted, signal) {
  const list = h('ul.stack', { id: 'orders' }), lines = new Map();
  const keyOf = order => `${order.id} ${order.unfinished}`;
  const showLines = keyedList(list, keyOf, order => {
    lines.set(keyOf(order), new AbortController());
    return { element: orderLine(order, AbortSignal.any([signal, lines.get(keyOf(order)).signal])), update: () => {} };
  });
  const draw = () => {
    const orders = remembered().filter(wanted);
    showLines(orders);
    for (const [key, line] of lines) if (!orders.some(order => keyOf(order) === key)) line.abort();
  };
  orderChanges.addEventListener('change', draw, { signal });
  draw();
  return list;
}

export const unfinishedOrders = signal => orderList(order => order.unfinished, signal);

export function ordersView(main, signal) {
  const number = drafted('order number', h('input', { id: 'order-number', required: true, pattern: '.*\\S.*', autocomplete: 'off', spellcheck: 'false' }));
  put(main, h('h1', t('view.orders')),
    form('.card.padded.finder', () => openOrder(number.value.trim()), field(t('orders.number'), number), h('button.primary', t('orders.find'))),
    orderList(() => true, signal), h('p.muted', t('orders.kept')));
}
