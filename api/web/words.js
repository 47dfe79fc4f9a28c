// Which language the page speaks: the one chosen here before, else the browser's.
import { phrases } from './phrases.js';

const languages = ['en', 'zh'], slot = 'seatgrid.language';

export let language;

export const locale = () => (language === 'zh' ? 'zh-CN' : 'en-GB');

function speak(...wanted) {
  language = wanted.map(tag => tag?.slice(0, 2)).find(tag => languages.includes(tag)) ?? 'en';
  document.documentElement.lang = locale();
}

export function switchLanguage(to) {
  localStorage.setItem(slot, to);
  speak(to);
}

export function t(key, ...values) {
  const phrase = phrases[key][languages.indexOf(language)];
  return typeof phrase === 'function' ? phrase(...values) : phrase.replace(/\{(\d)\}/g, (_, i) => values[i]);
}

/** known translates a word from the node, if the page has a phrase for it. */
export const known = (group, word, otherwise) => (`${group}.${word}` in phrases ? t(`${group}.${word}`) : otherwise);

/** spellings lists a phrase in every language. */
export const spellings = key => phrases[key] ?? [];

speak(localStorage.getItem(slot), ...navigator.languages);
