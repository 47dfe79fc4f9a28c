// The passengers of a new order.
import { button, field, h, select, setText } from './dom.js';
import { madeUpPassenger, maxPassengers, mistyped, passengerFields } from './passenger.js';
import { t } from './words.js';

const wishes = ['window', 'aisle', 'lower', 'middle', 'upper'];

function personFields(onremove) {
  const fields = passengerFields({ named: true }), legend = h('legend'), warning = h('p.notice.warn', { role: 'alert', hidden: true });
  const wish = select([['', t('wish.any')], ...wishes.map(name => [name, t(`wish.${name}`)])], '');
  const remove = button('.plain', onremove, t('buy.remove'));
  const warn = text => {
    setText(warning, text);
    warning.hidden = !text;
  };
  const check = () => warn(mistyped(fields.get()) ? t('gate.mistyped') : '');
  const madeUp = () => {
    fields.set(madeUpPassenger());
    check();
  };
  fields.element.append(field(t('wish'), wish));
  return {
    legend, remove,
    element: h('fieldset', { oninput: check }, legend, fields.element, warning, h('div.spread', button('.plain.made-up', madeUp, t('buy.madeUp')), remove)),
    get: () => ({ ...fields.get(), ...(wish.value && { wish: wish.value }) }),
    /** blame says what is wrong with this passenger, and puts the caret in their 'name' or 'number'. */
    blame: (text, part = 'number') => {
      warn(text);
      fields[part].focus();
    },
  };
}

/** partyFields starts empty. `fill` adds passengers, and onchange hears of each that comes or goes. */
export function partyFields(onchange) {
  const people = [], list = h('div.stack'), more = button('.plain', () => add().element.querySelector('input').focus(), t('buy.add'));
  const changed = () => {
    people.forEach((person, i) => {
      setText(person.legend, t('buy.passenger', i + 1));
      person.remove.hidden = people.length === 1;
    });
    more.hidden = people.length === maxPassengers;
    onchange();
  };
  function add() {
    const person = personFields(() => {
      people.splice(people.indexOf(person), 1);
      person.element.remove();
      changed();
      more.focus();
    });
    people.push(person);
    list.append(person.element);
    changed();
    return person;
  }
  return { element: h('div', list, more), people, fill: size => Array.from({ length: size }, add) };
}
