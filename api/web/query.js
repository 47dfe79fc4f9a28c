// The search that an address asks for, read as the API reads it.
import { clock } from './format.js';
import { maxPassengers } from './passenger.js';
import { addDays, localNow, railway } from './railway.js';
import { route } from './route.js';
import { spellings } from './words.js';

const lastUsefulHour = '17:00';

const yearFirst = /^(?:(\d{4})(\d\d)(\d\d)|(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?)(?:[ T]0?0:00(?::00)?)?$/;

/** firstDay is today, unless most of today's trains have left. */
function firstDay() {
  const late = localNow().startsWith(railway.first_day) && clock(localNow()) >= lastUsefulHour;
  return late && railway.first_day < railway.last_day ? addDays(railway.first_day, 1) : railway.first_day;
}

export const isDate = text => !Number.isNaN(Date.parse(text)) && addDays(text, 0) === text;

/** readDate returns text that is not a date as it is, for the node to refuse. */
function readDate(text) {
  const parts = text.normalize('NFKC').match(yearFirst)?.slice(1).filter(Boolean);
  return parts ? parts.map(part => part.padStart(2, '0')).join('-') : text || firstDay();
}

/** readClass also takes the name that the page shows for a class. */
function readClass(text) {
  const matches = name => [name, ...spellings(`class.${name}`)].some(spelling => spelling.toLowerCase() === text.toLowerCase());
  return railway.classes.find(matches) ?? text;
}

export function searchQuery() {
  const given = name => route()[name]?.trim() ?? '';
  return { from: given('from'), to: given('to'), date: readDate(given('date')), class: readClass(given('class')) };
}

export const partySize = () => Math.min(Math.max(parseInt(route().seats, 10) || 1, 1), maxPassengers);
