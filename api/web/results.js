// What the lists of trains and of journeys share.
import { h, setText } from './dom.js';
import { day } from './format.js';
import { searchedPlace } from './places.js';

/** resultsHeading always names the places that were searched, whatever the form's fields hold by now. */
export function resultsHeading(query, title) {
  const places = h('span.searched'), count = h('span.found', title);
  let latest = 0;
  const set = async (found, rides) => {
    setText(count, `${day(query.date)} · ${found}`);
    const turn = ++latest;
    const names = await Promise.all(['from', 'to'].map(end => searchedPlace(query[end], rides.map(ride => ride[`${end}_name`]))));
    if (turn === latest) setText(places, names.join(' → '));
  };
  return { element: h('h2', places, ' ', count), set };
}
