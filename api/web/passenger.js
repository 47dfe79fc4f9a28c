// A passenger's document. It stays in memory and in request bodies: the fields have no name, so
// that no form can put them in an address, and the browser is told not to remember them.
import { drafted, field, h, select } from './dom.js';
import { t } from './words.js';

export const maxPassengers = 9;

const below = n => Math.floor(Math.random() * n);

const pick = letters => letters[below(letters.length)];

const checkDigit = digits => '10X98765432'[[...digits].reduce((total, digit) => (total + Number(digit)) * 2 % 11, 0)];

/** mistyped reports whether a resident ID of full length fails its check digit. */
export function mistyped({ id_type, id_number }) {
  const number = id_number.normalize('NFKC').replace(/\s/g, '').toUpperCase();
  return id_type === 'resident' && number.length === 18 && checkDigit(number.slice(0, 17)) !== number[17];
}

/** madeUpPassenger has a resident ID with a right check digit, from region 99, which does not exist. */
export function madeUpPassenger() {
  const born = new Date(Date.UTC(1960, 0, 1 + below(15_000))).toISOString().slice(0, 10).replaceAll('-', '');
  const digits = `999${100 + below(900)}${born}${100 + below(900)}`;
  return { id_type: 'resident', id_number: digits + checkDigit(digits), name: pick('王李张刘陈杨') + pick('晓文子思') + pick('明华宁远') };
}

const privateInput = (classes, attributes) =>
  h(`input${classes}`, { required: true, autocomplete: 'off', spellcheck: 'false', ...attributes });

/** passengerFields keeps what is typed under the name `draft`, if it is given one. */
export function passengerFields({ named, draft }) {
  const types = select(['resident', 'passport'].map(type => [type, t(`document.${type}`)]), 'resident');
  const number = privateInput('.id-number', { autocapitalize: 'characters' }), name = privateInput('.name');
  if (draft) {
    drafted(`${draft} type`, types);
    drafted(`${draft} number`, number);
  }
  return {
    name, number,
    element: h('div.passenger', named && field(t('passenger.name'), name), field(t('passenger.type'), types), field(t('passenger.number'), number)),
    valid: () => number.reportValidity(),
    get: () => ({ id_type: types.value, id_number: number.value, ...(named && { name: name.value.trim() }) }),
    set: passenger => { [types.value, number.value, name.value] = [passenger.id_type, passenger.id_number, passenger.name]; },
  };
}
