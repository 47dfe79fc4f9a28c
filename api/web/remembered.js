// The orders that this tab has placed or looked up. Storage holds their ids alone, never a passenger.
const slot = 'seatgrid.orders';

/** orderChanges has a 'change' event whenever the list changes. */
export const orderChanges = new EventTarget();

export const isOpen = order => ['queued', 'waitlisted', 'held'].includes(order.status);

/** remembered returns {id, unfinished} for each order, newest first. An order is unfinished until the traveller has seen it end. */
export function remembered() {
  const orders = JSON.parse(sessionStorage.getItem(slot));
  return Array.isArray(orders) ? orders : [];
}

function store(orders) {
  if (JSON.stringify(orders) === sessionStorage.getItem(slot)) return;
  sessionStorage.setItem(slot, JSON.stringify(orders));
  orderChanges.dispatchEvent(new Event('change'));
}

/** remember notes an order that the traveller has in front of them. */
export function remember(order) {
  const entry = { id: order.id, unfinished: isOpen(order) }, orders = remembered();
  store(orders.some(({ id }) => id === order.id) ? orders.map(other => (other.id === order.id ? entry : other)) : [entry, ...orders]);
}

export const forget = id => store(remembered().filter(order => order.id !== id));
