// What /v1/timetable says: the open days, the classes, the currency and the railway's clock.
import { call } from './api.js';

export const railway = {};
let loadedAt = 0;

export async function loadRailway() {
  const { version } = railway;
  Object.assign(railway, await call('v1/timetable'));
  loadedAt = Date.now();
  if (version && version !== railway.version) dispatchEvent(new Event('timetable'));
}

/** railwayNow is the railway's clock, in Unix milliseconds. */
export const railwayNow = () => Date.parse(railway.now) + Date.now() - loadedAt;

/** localNow is the railway's clock as its stations show it, as in 2027-01-10T09:00:00. */
export const localNow = () => new Date(Date.parse(`${railway.now.slice(0, 19)}Z`) + Date.now() - loadedAt).toISOString().slice(0, 19);

export const addDays = (date, days) => new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);

export function openDays() {
  const days = [];
  for (let day = railway.first_day; day <= railway.last_day; day = addDays(day, 1)) days.push(day);
  return days;
}
