// Placing an order for the legs of a ride or journey.
import { attempt, call } from './api.js';
import { openDialog } from './dialog.js';
import { button, field, form, h, put, select, setText } from './dom.js';
import { className, day, money } from './format.js';
import { Live } from './live.js';
import { orderPanel, remember } from './order.js';
import { madeUpPassenger, maxPassengers, passengerFields } from './passenger.js';
import { rideLine, runPath, seatCount } from './ride.js';
import { findRide } from './run.js';
import { t } from './words.js';

const everyMs = 1000, wishes = ['window', 'aisle', 'lower', 'middle', 'upper'];

/** legSummary keeps a leg's count and fare current, and calls onchange when it has read them. */
function legSummary(leg, signal, onchange) {
  const element = h('div.summary'), count = seatCount(), price = h('span');
  const summary = { element };
  const live = new Live(element, signal, run => {
    const ride = findRide(run, leg.from_stop, leg.to_stop);
    Object.assign(summary, { left: ride?.remaining[leg.class] ?? 0, fare: ride?.fares[leg.class] });
    count.set(summary.left);
    setText(price, money(summary.fare));
    onchange();
  });
  put(element, h('div.spread', h('strong', `${leg.train} · ${day(leg.departs)}`), live.badge), live.notice, rideLine(leg),
    h('div.spread.counts', h('span', className(leg.class), ' ', price), h('span', h('small', t('buy.left')), ' ', count.element)));
  live.poll(runPath(leg), everyMs);
  return summary;
}

function party(size, onchange) {
  const people = [], list = h('div.stack'), more = button('.plain', () => add().element.querySelector('input').focus(), t('buy.add'));
  const changed = () => {
    people.forEach((person, i) => {
      setText(person.legend, t('buy.passenger', i + 1));
      person.remove.hidden = people.length === 1;
    });
    more.hidden = people.length === maxPassengers;
    onchange();
  };
  function add() {
    const fields = passengerFields({ named: true }), legend = h('legend');
    const wish = select([['', t('wish.any')], ...wishes.map(name => [name, t(`wish.${name}`)])], '');
    const remove = button('.plain', () => {
      people.splice(people.indexOf(person), 1);
      person.element.remove();
      changed();
      more.focus();
    }, t('buy.remove'));
    fields.element.append(field(t('wish'), wish));
    const person = {
      legend, remove, get: () => ({ ...fields.get(), ...(wish.value && { wish: wish.value }) }),
      element: h('fieldset', legend, fields.element, h('div.spread', button('.plain.made-up', () => fields.set(madeUpPassenger()), t('buy.madeUp')), remove)),
    };
    people.push(person);
    list.append(person.element);
    changed();
    return person;
  }
  return { element: h('div', list, more), people, fill: () => Array.from({ length: size }, add) };
}

/** openPurchase takes named rides with a class each. */
export function openPurchase(legs, size = 1) {
  const { body, signal } = openDialog('.drawer', t('buy.title'));
  const notice = h('div'), total = h('strong.fare'), submit = h('button.primary', { id: 'place' }), short = h('p.notice.warn', { hidden: true });
  const summaries = legs.map(leg => legSummary(leg, signal, update)), { element, people, fill } = party(size, update);
  let waitlist = false;

  function update() {
    const tooFew = summaries.some(({ left }) => left < people.length);
    waitlist = tooFew && legs.length === 1;
    short.hidden = !tooFew;
    setText(short, t(waitlist ? 'buy.waitlistNote' : 'problem.sold_out'));
    setText(submit, t(waitlist ? 'buy.waitlist' : 'buy.hold'));
    setText(total, money(people.length * summaries.reduce((sum, { fare }) => sum + fare, 0)));
  }

  async function place() {
    const passengers = people.map(person => person.get());
    const order = await call('v1/orders?wait=5s', {
      role: 'sales',
      body: {
        legs: legs.map(leg => ({ trip_id: leg.trip_id, service_date: leg.service_date, from_stop: leg.from_stop, to_stop: leg.to_stop, class: leg.class })),
        passengers, waitlist,
      },
    });
    remember(order, legs.map(leg => leg.train).join(' + '));
    if (signal.aborted) return;
    const panel = orderPanel(order, signal, passengers);
    details.replaceWith(panel);
    panel.focus();
  }

  const details = form('.stack', () => attempt(details, notice, place), element, short, notice, h('div.spread.checkout', total, submit));
  fill();
  put(body, summaries.map(summary => summary.element), details);
}
