// Sorting and filtering a list of direct rides.
import { field, h, redrawn, select } from './dom.js';
import { clock } from './format.js';
import { leaves, reaches } from './ride.js';
import { amend, route } from './route.js';
import { t } from './words.js';

const hoursInPeriod = 6;

const orders = {
  departs: ride => Date.parse(leaves(ride)),
  arrives: ride => Date.parse(reaches(ride)),
  duration: ride => Date.parse(reaches(ride)) - Date.parse(leaves(ride)),
};

function period(ride) {
  const first = Math.floor(parseInt(clock(leaves(ride)), 10) / hoursInPeriod) * hoursInPeriod;
  return [first, first + hoursInPeriod].map(hour => `${String(hour).padStart(2, '0')}:00`).join('–');
}

// Each filter gives a ride's value. A train's kind is the letters before its number, such as G or TGV.
const filters = {
  period,
  board: ride => ride.from_name,
  alight: ride => ride.to_name,
  kind: ride => ride.train.match(/^\p{L}+/u)?.[0] ?? '0–9',
};

/** rideFilters offers only the filters that tell some rides apart. Its choices are kept in the address. */
export function rideFilters(onchange) {
  const element = h('div.filters');
  const control = (name, options) => field(t(`filter.${name}`), select(options, route()[name], {
    id: `filter-${name}`,
    onchange: event => {
      amend({ [name]: event.target.value });
      onchange();
    },
  }));
  const showControls = redrawn(element, offered => offered && [
    control('sort', Object.keys(orders).map(name => [name, t(`sort.${name}`)])),
    offered.map(([name, values]) => control(name, [['', t('filter.any')], ...values.map(value => [value, value])])),
  ]);
  const apply = rides => {
    const chosen = route();
    const offered = Object.entries(filters).map(([name, valueOf]) => [name, [...new Set(rides.map(valueOf))].sort()]).filter(([, values]) => values.length > 1);
    showControls(rides.length > 1 && offered);
    // A choice from an earlier search, which this one does not offer, must not hide trains unseen.
    const inForce = offered.filter(([name, values]) => values.includes(chosen[name]));
    const rank = Object.hasOwn(orders, chosen.sort) ? orders[chosen.sort] : orders.departs;
    return rides.filter(ride => inForce.every(([name]) => filters[name](ride) === chosen[name])).sort((a, b) => rank(a) - rank(b));
  };
  return { element, apply };
}
