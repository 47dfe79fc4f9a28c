// The direct trains of a search that are cancelled or not stopping. Availability leaves them out, but people look for them.
import { withQuery } from './api.js';
import { boardRide } from './board.js';
import { h, redrawn, setText } from './dom.js';
import { Live } from './live.js';
import { rideLine } from './ride.js';
import { trainButton } from './run.js';
import { t } from './words.js';

const everyMs = 3000, mostShownOpen = 3;

export function cancelledTrains(query, signal) {
  const list = h('ol.rows'), summary = h('summary'), element = h('details.cancelled', { hidden: true }, summary, list);
  const show = redrawn(list, rides => {
    element.hidden = rides.length === 0;
    element.open = rides.length <= mostShownOpen;
    setText(summary, `${t('trains.cancelled')} (${rides.length})`);
    return rides.map(ride => h('li.row', trainButton(ride), rideLine(ride)));
  });
  // The list of trains around it says how fresh the page is.
  new Live(element, signal, answer => show(answer.departures.map(row => boardRide(row, answer.stations)))).poll(withQuery('v1/cancellations', query), everyMs);
  return element;
}
