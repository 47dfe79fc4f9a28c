// The search form and the strip of days, above a list of trains or journeys.
import { button, field, form, h, icon, put, select } from './dom.js';
import { className, clock, day } from './format.js';
import { journeysPanel } from './journeys.js';
import { openOrders } from './order.js';
import { PlaceField, findPlaces } from './places.js';
import { addDays, localNow, openDays, railway } from './railway.js';
import { amend, go, link, route } from './route.js';
import { trainsPanel } from './trains.js';
import { t } from './words.js';

const lastUsefulHour = '17:00';

/** firstDay is today, unless most of today's trains have left. */
function firstDay() {
  const late = localNow().startsWith(railway.first_day) && clock(localNow()) >= lastUsefulHour;
  return late && railway.first_day < railway.last_day ? addDays(railway.first_day, 1) : railway.first_day;
}

/** firstQuery is China's busiest line, on a network that has it. */
async function firstQuery() {
  const [[from], [to]] = await Promise.all(['北京', '上海'].map(name => findPlaces(name, 1)));
  return from && to && { from: from.id, to: to.id };
}

function dayStrip(choose) {
  const element = h('div.days', { role: 'radiogroup', 'aria-label': t('search.day'), onchange: event => choose(event.target.value) });
  const set = chosen => {
    const days = openDays();
    if (element.dataset.days !== String(days)) {
      element.dataset.days = days;
      put(element, days.map(date => h('label',
        h('input', { type: 'radio', name: 'date', value: date }),
        h('small', localNow().startsWith(date) ? t('today') : day(date, { weekday: 'short' })),
        h('span', day(date, { month: 'short', day: 'numeric' })))));
    }
    for (const input of element.querySelectorAll('input')) {
      input.checked = input.value === chosen;
      if (input.checked) element.scrollLeft = input.parentElement.offsetLeft - (element.clientWidth - input.parentElement.offsetWidth) / 2;
    }
  };
  return { element, set };
}

/** suggestions offers the places that the node proposes for a name that it does not know. */
function suggestions(query, problem) {
  const end = problem.detail.includes(JSON.stringify(query.from)) ? 'from' : 'to';
  return problem.candidates.length > 0 && h('span.actions', problem.candidates.map(place => button('', () => go({ [end]: place }), place)));
}

export function searchView(main, signal) {
  const submit = changes => go({ from: from.value, to: to.value, ...changes });
  const onchoose = () => { if (from.value && to.value) submit(); };
  const from = new PlaceField('from', t('search.from'), { onchoose }), to = new PlaceField('to', t('search.to'), { onchoose });
  const classes = select([['', t('search.anyClass')], ...railway.classes.map(name => [name, className(name)])], '',
    { id: 'class', onchange: () => submit({ class: classes.value }) });
  const days = dayStrip(date => submit({ date })), results = h('div');
  const tabs = ['trains', 'journeys'].map(name => link({ show: name === 'trains' ? '' : name }, { id: `show-${name}` }, t(`show.${name}`)));
  put(main,
    h('h1.unseen', t('view.search')),
    openOrders(signal),
    h('section.card', { role: 'search' },
      form('.query', () => submit(),
        from.element,
        h('button.swap', { id: 'swap', type: 'button', 'aria-label': t('search.swap'), onclick: () => go({ from: to.value, to: from.value }) },
          icon('M4 8h15l-4-4M20 16H5l4 4')),
        to.element, field(t('search.class'), classes), h('button.primary', t('search.go'))),
      days.element),
    h('nav.tabs', { 'aria-label': t('show') }, tabs),
    results);

  let current = new AbortController();
  function follow() {
    const { from: origin = '', to: destination = '', date = firstDay(), class: seatClass = '', show, seats } = route();
    const query = { from: origin, to: destination, date, class: seatClass }, journeys = show === 'journeys';
    from.set(origin);
    to.set(destination);
    classes.value = seatClass;
    days.set(date);
    tabs.forEach((tab, i) => { tab.ariaCurrent = journeys === (i === 1) ? 'page' : null; });
    current.abort();
    current = new AbortController();
    if (!origin || !destination) return put(results, h('p.card.empty', t('search.prompt')));
    amend({ date });
    const focused = results.contains(document.activeElement) && document.activeElement.id;
    const panel = journeys ? journeysPanel : trainsPanel;
    put(results, panel({ ...query, seats: journeys && (seats ?? '1') }, AbortSignal.any([signal, current.signal]), problem => suggestions(query, problem)));
    if (focused) document.getElementById(focused)?.focus();
  }

  if (!route().from && !route().to) {
    firstQuery().then(query => {
      if (!query || signal.aborted || from.value || to.value) return;
      amend(query);
      follow();
    });
  }
  return follow;
}
