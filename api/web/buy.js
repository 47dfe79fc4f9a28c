// Placing an order for the legs of a ride or journey.
import { call, problemNotice } from './api.js';
import { openDialog } from './dialog.js';
import { form, h, put, redrawn, setText } from './dom.js';
import { className, day, dayAndClock, money } from './format.js';
import { Live } from './live.js';
import { orderPanel } from './order.js';
import { partyFields } from './party.js';
import { attempt } from './presses.js';
import { forget, remember } from './remembered.js';
import { disruption, orderLeg, rideLine, rideOn, runPath, seatCount, whyNotOnSale, withoutCounts } from './ride.js';
import { t } from './words.js';

const everyMs = 1000;

/** legSummary keeps `ride`, with its times, count and fare, as the leg's run now has it. It calls onchange after each reading. */
function legSummary(leg, signal, onchange) {
  const element = h('div.summary'), line = h('div', rideLine(leg)), count = seatCount(), price = h('span');
  const summary = { element, ride: { ...leg, remaining: null, fares: {} } }, showLine = redrawn(line, rideLine);
  const live = new Live(element, signal, run => {
    const ride = rideOn(run, leg), left = ride.remaining[leg.class] ?? 0;
    summary.ride = ride;
    showLine(withoutCounts(ride));
    count.set(left, whyNotOnSale(ride) ? '–' : left);
    setText(price, money(ride.fares[leg.class]));
    onchange();
  });
  put(element, h('div.spread', h('strong', `${leg.train} · ${day(leg.departs)}`), live.badge), live.notice, line,
    h('div.spread.counts', h('span', className(leg.class), ' ', price), h('span', h('small', t('buy.left')), ' ', count.element)));
  live.poll(runPath(leg), everyMs);
  return summary;
}

/** blameOverlap finds the passenger who has a ticket for the time of one of the rides, and reports whether there is one. */
async function blameOverlap(people, rides) {
  const overlaps = ticket => !disruption(ticket) &&
    rides.some(ride => Date.parse(ticket.departs) < Date.parse(ride.arrives) && Date.parse(ride.departs) < Date.parse(ticket.arrives));
  for (const person of people) {
    const { id_type, id_number, name } = person.get();
    const found = await call('v1/tickets/lookup?consistent=true', { role: 'sales', body: { id_type, id_number } }).catch(() => null);
    const ticket = found?.tickets.find(overlaps);
    if (!ticket) continue;
    person.blame(t('buy.overlap', name, ticket.train, dayAndClock(ticket.departs)));
    return true;
  }
  return false;
}

/** blameField shows a refusal that names a passenger's field beside that field, and reports whether it is one. */
function blameField(people, { detail }) {
  const indexes = [...detail.matchAll(/passengers\[(\d+)\]/g)].map(match => Number(match[1]));
  const person = people[Math.max(...indexes)];
  if (!person) return false;
  if (indexes.length > 1) person.blame(t('buy.twice'));
  else if (detail.includes('].name')) person.blame(t('buy.badName'), 'name');
  else person.blame(t('buy.badNumber'));
  return true;
}

/** openPurchase takes named rides with a class each. */
export function openPurchase(legs, size = 1) {
  const { body, signal } = openDialog('.drawer', t('buy.title'));
  const notice = h('div'), total = h('strong.fare'), payers = h('small'), submit = h('button.primary', { id: 'place' }), short = h('p.notice.warn', { hidden: true });
  const summaries = legs.map(leg => legSummary(leg, signal, update)), party = partyFields(update), { people } = party;
  const rides = () => summaries.map(summary => summary.ride);
  // While an order's fate is unknown, the seats that seem to be gone may be its own.
  let waitlist = false, unanswered = false;

  function update() {
    const closed = !unanswered && rides().map(whyNotOnSale).find(Boolean);
    const tooFew = !unanswered && !closed && rides().some(ride => ride.remaining && (ride.remaining[ride.class] ?? 0) < people.length);
    waitlist = tooFew && legs.length === 1;
    short.hidden = !tooFew && !closed;
    setText(short, closed || t(waitlist ? 'buy.waitlistNote' : 'problem.sold_out'));
    submit.disabled = Boolean(closed);
    setText(submit, t(unanswered ? 'buy.again' : waitlist ? 'buy.waitlist' : 'buy.hold'));
    setText(total, money(people.length * rides().reduce((sum, ride) => sum + ride.fares[ride.class], 0)));
    setText(payers, total.textContent && t('journey.for', people.length));
  }

  async function explainRejection(order) {
    forget(order.id);
    const blamed = order.reason === 'overlapping_ride' && await blameOverlap(people, rides());
    if (!blamed) put(notice, problemNotice({ code: order.reason }));
  }

  function showOrder(order, passengers) {
    const left = new AbortController();
    const showForm = () => {
      left.abort();
      panel.remove();
      for (const element of [ordering, details]) element.hidden = false;
    };
    const panel = orderPanel(order, AbortSignal.any([signal, left.signal]), {
      passengers,
      onrejected: rejected => {
        showForm();
        explainRejection(rejected);
      },
      oncorrect: passenger => {
        showForm();
        people[passenger].blame(t('gate.mistyped'));
      },
    });
    for (const element of [ordering, details]) element.hidden = true;
    body.append(panel);
    panel.focus();
  }

  async function place() {
    const passengers = people.map(person => person.get()), intent = { legs: rides().map(orderLeg), passengers };
    const order = await call('v1/orders?wait=5s', { role: 'sales', body: { ...intent, waitlist }, intent });
    unanswered = false;
    update();
    if (order.status === 'rejected') return explainRejection(order);
    remember(order);
    if (!signal.aborted) showOrder(order, passengers);
  }

  function explain(problem) {
    unanswered = problem.passing;
    update();
    return !blameField(people, problem) && problemNotice(problem);
  }

  const ordering = h('div.stack', summaries.map(summary => summary.element));
  const details = form('.stack.purchase', () => attempt(details, notice, place, explain),
    party.element, h('div.stack.checkout', short, notice, h('div.spread', h('div.price', total, payers), submit)));
  party.fill(size);
  put(body, ordering, details);
}
