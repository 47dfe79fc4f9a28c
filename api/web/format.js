// Times, money and sizes. A time is cut from its text, which is in its station's own offset.
import { railway } from './railway.js';
import { known, locale, t } from './words.js';

export const clock = time => time.slice(11, 16);

export const dateOf = time => time.slice(0, 10);

export const daysBetween = (from, to) => (Date.parse(dateOf(to)) - Date.parse(dateOf(from))) / 86_400_000;

export const day = (time, parts = { weekday: 'short', month: 'short', day: 'numeric' }) =>
  new Date(dateOf(time)).toLocaleDateString(locale(), { ...parts, timeZone: 'UTC' });

export const dayAndClock = time => `${day(time)} ${clock(time)}`;

export const minutesBetween = (from, to) => Math.round((Date.parse(to) - Date.parse(from)) / 60_000);

export function duration(from, to) {
  const minutes = minutesBetween(from, to);
  return minutes < 60 ? t('minutes', minutes) : t('hours', Math.floor(minutes / 60), String(minutes % 60).padStart(2, '0'));
}

/** money is empty for a ride that has no fare. A plan's currency is free text. */
export function money(amount) {
  if (!Number.isFinite(amount)) return '';
  const { currency } = railway, digits = { minimumFractionDigits: 2, trailingZeroDisplay: 'stripIfInteger' };
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toLocaleString(locale(), digits)} ${currency}`.trim();
  return amount.toLocaleString(locale(), { ...digits, style: 'currency', currency, currencyDisplay: 'narrowSymbol' });
}

export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${Number((n / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export const className = name => known('class', name, name);
