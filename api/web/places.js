// Stations and cities: their names, and the field that completes them.
import { call, withQuery } from './api.js';
import { h, put, setText } from './dom.js';
import { language, t } from './words.js';

const typingPauseMs = 80, retryMs = 5000;

export const findPlaces = (q, limit = 8) => call(withQuery('v1/stations', { q, limit })).then(reply => reply.stations, () => []);

const described = new Map();

/** describe resolves to the place with an id, if a search for `text` finds it. */
function describe(id, text) {
  if (!described.has(id)) {
    described.set(id, findPlaces(text, 100).then(places => {
      if (!places.length) setTimeout(() => described.delete(id), retryMs); // the search may have failed
      return places.find(place => place.id === id);
    }));
  }
  return described.get(id);
}

const needsSpelling = name => language === 'en' && /\p{Script=Han}/u.test(name);

const spelling = place => (place?.pinyin && needsSpelling(place.name) ? place.pinyin[0].toUpperCase() + place.pinyin.slice(1) : '');

/** stationName adds pinyin to a Chinese name, for a reader of English. */
export function stationName(id, name) {
  if (!needsSpelling(name)) return h('span.station', name);
  const element = h('span.station', h('span', { lang: 'zh' }, name));
  describe(id, name).then(place => element.append(' ', h('small', spelling(place))));
  return element;
}

const hintFor = place => [spelling(place), place.kind === 'city' ? t('place.city') : place.code].filter(Boolean).join(' · ');

/**
 * searchedPlace names what a query's text stands for: the place with that id, or else the stations that
 * the node's answer has for it. A code or a spelling may mean another place than its writer thinks.
 */
export async function searchedPlace(text, stationNames) {
  const place = await describe(text, text);
  return place?.name ?? ([...new Set(stationNames)].join(' / ') || text);
}

// What each field holds, by its id. It outlives the field, which a change of view or language makes again.
const contents = new Map();

/** PlaceField is an ARIA combobox. Its value is the id of the chosen place, or else the typed text. */
export class PlaceField {
  #content;
  #options = [];
  #active = -1;
  #timer;
  #hint = h('span.hint');

  constructor(id, label, { stationsOnly = false, onchoose = () => {} } = {}) {
    Object.assign(this, { stationsOnly, onchoose });
    this.list = h('ul.options', { id: `${id}-options`, role: 'listbox', 'aria-label': label, hidden: true, onmousedown: event => event.preventDefault() });
    this.input = h('input', {
      id, role: 'combobox', 'aria-autocomplete': 'list', 'aria-controls': this.list.id, 'aria-expanded': 'false', required: true,
      autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', placeholder: t(stationsOnly ? 'place.station' : 'place.any'),
      oninput: event => this.#typed(event.isComposing), oncompositionend: () => this.#typed(false),
      onkeydown: event => this.#key(event), onblur: () => this.#offer([]), onfocus: () => this.input.select(),
    });
    this.element = h('div.field.place', h('label', { for: id }, label), this.input, this.#hint, this.list);
    if (!contents.has(id)) contents.set(id, { place: null, text: '', followed: '' });
    this.#content = contents.get(id);
    this.input.value = this.#content.text;
    if (this.#content.place) this.#take(this.#content.place);
  }

  get value() { return this.#content.place?.id || this.input.value.trim(); }

  /** set shows an id, or any text, by the place's name. */
  async set(id, name = id) {
    if (id === this.#content.place?.id) return this.#offer([]);
    this.#take({ id, name });
    const place = id && await describe(id, name);
    if (place && this.#content.place?.id === id) this.#take(place);
  }

  /** follow shows what the address asks for, if that has changed. Otherwise text that has been typed stays. */
  follow(id) {
    if (id !== this.#content.followed) this.set(id);
    this.#content.followed = id;
  }

  /** settle turns typed text into its first suggestion, if it has one, and resolves to the field's value. */
  async settle() {
    const { place, text } = this.#content;
    if (place || !text.trim()) return this.value;
    const [first] = await this.#suggestions();
    if (first && !this.#content.place && this.#content.text === text) this.#take(first);
    return this.value;
  }

  async #suggestions() {
    const places = await findPlaces(this.input.value);
    return places.filter(place => !this.stationsOnly || place.kind === 'station');
  }

  #take(place) {
    Object.assign(this.#content, { place, text: place.name });
    this.input.value = place.name;
    setText(this.#hint, hintFor(place));
    this.#offer([]);
  }

  #typed(composing) {
    Object.assign(this.#content, { place: null, text: this.input.value });
    setText(this.#hint, '');
    if (composing) return this.#offer([]); // a pinyin keyboard is showing its own list
    this.#activate(-1);
    clearTimeout(this.#timer);
    const timer = this.#timer = setTimeout(async () => {
      const places = await this.#suggestions();
      if (timer === this.#timer) this.#offer(places);
    }, typingPauseMs);
  }

  #offer(places) {
    this.#timer = clearTimeout(this.#timer);
    this.#options = places;
    put(this.list, places.map((place, i) =>
      h('li', { id: `${this.list.id}-${i}`, role: 'option', onclick: () => this.#choose(place) }, h('span', place.name), h('small', hintFor(place)))));
    this.list.hidden = !places.length;
    this.input.ariaExpanded = String(places.length > 0);
    this.#activate(-1);
  }

  #activate(index) {
    this.#active = index;
    [...this.list.children].forEach((option, i) => { option.ariaSelected = String(i === index); });
    if (index < 0) this.input.removeAttribute('aria-activedescendant');
    else this.input.setAttribute('aria-activedescendant', this.list.children[index].id);
  }

  #choose(place) {
    this.#take(place);
    this.onchoose();
  }

  #key(event) {
    const count = this.#options.length;
    if (event.isComposing || !count) return; // a pinyin keyboard has its own use for these keys
    if (event.key === 'ArrowDown') this.#activate((this.#active + 1) % count);
    else if (event.key === 'ArrowUp') this.#activate((Math.max(this.#active, 0) + count - 1) % count);
    else if (event.key === 'Enter' && this.#active >= 0) this.#choose(this.#options[this.#active]);
    else if (event.key === 'Escape') this.#offer([]);
    else return;
    event.preventDefault();
  }
}
