// A passenger's document. It stays in memory and in request bodies: the fields have no name, so
// that no form can put them in an address, and the browser is told not to remember them.
import { field, h, select } from './dom.js';
import { t } from './words.js';

export const maxPassengers = 9;

const below = n => Math.floor(Math.random() * n);

const pick = letters => letters[below(letters.length)];

/** madeUpPassenger has a resident ID with a right check digit, from region 99, which does not exist. */
export function madeUpPassenger() {
  const born = new Date(Date.UTC(1960, 0, 1 + below(15_000))).toISOString().slice(0, 10).replaceAll('-', '');
  const digits = `999${100 + below(900)}${born}${100 + below(900)}`;
  const sum = [...digits].reduce((total, digit) => (total + Number(digit)) * 2 % 11, 0);
  return { id_type: 'resident', id_number: digits + '10X98765432'[sum], name: pick('王李张刘陈杨') + pick('晓文子思') + pick('明华宁远') };
}

const privateInput = (classes, attributes) =>
  h(`input${classes}`, { required: true, autocomplete: 'off', spellcheck: 'false', ...attributes });

export function passengerFields({ named }) {
  const types = select(['resident', 'passport'].map(type => [type, t(`document.${type}`)]), 'resident');
  const number = privateInput('.id-number', { autocapitalize: 'characters' }), name = privateInput('.name');
  return {
    element: h('div.passenger', named && field(t('passenger.name'), name), field(t('passenger.type'), types), field(t('passenger.number'), number)),
    valid: () => number.reportValidity(),
    get: () => ({ id_type: types.value, id_number: number.value, ...(named && { name: name.value.trim() }) }),
    set: passenger => { [types.value, number.value, name.value] = [passenger.id_type, passenger.id_number, passenger.name]; },
  };
}
