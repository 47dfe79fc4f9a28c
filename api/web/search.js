// The search form and the strip of days, above a list of trains or journeys.
import { problemNotice } from './api.js';
import { button, field, form, h, icon, put, select } from './dom.js';
import { className, day } from './format.js';
import { journeysPanel } from './journeys.js';
import { unfinishedOrders } from './orders.js';
import { PlaceField, findPlaces } from './places.js';
import { isDate, searchQuery } from './query.js';
import { localNow, openDays, railway } from './railway.js';
import { amend, go, link, route } from './route.js';
import { trainsPanel } from './trains.js';
import { t } from './words.js';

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

/** refusal says which part of a query the node has refused, and offers what it may have meant. */
function refusal(query, problem) {
  const offer = (part, values, label = value => value) =>
    values.length > 0 && h('span.actions', values.map(value => button('', () => go({ [part]: value }), label(value))));
  if (problem.code.endsWith('_place')) {
    const end = problem.detail.includes(JSON.stringify(query.from)) ? 'from' : 'to';
    return problemNotice(problem, h('span', `${t(`search.${end}`)}: ${query[end]}`), offer(end, problem.candidates));
  }
  if (query.class && !railway.classes.includes(query.class)) return problemNotice({ code: 'unknown_class' }, offer('class', railway.classes, className));
  return problemNotice(isDate(query.date) ? problem : { code: 'not_a_date' });
}

export function searchView(main, signal) {
  const settled = () => Promise.all([from.settle(), to.settle()]);
  const submit = changes => settled().then(() => go({ from: from.value, to: to.value, ...changes }));
  const swap = () => settled().then(() => go({ from: to.value, to: from.value }));
  const onchoose = () => { if (from.value && to.value) submit(); };
  const from = new PlaceField('from', t('search.from'), { onchoose }), to = new PlaceField('to', t('search.to'), { onchoose });
  const classes = select([['', t('search.anyClass')], ...railway.classes.map(name => [name, className(name)])], '',
    { id: 'class', onchange: () => submit({ class: classes.value }) });
  const days = dayStrip(date => submit({ date })), results = h('div');
  const tabs = ['trains', 'journeys'].map(name => link({ show: name === 'trains' ? '' : name }, { id: `show-${name}` }, t(`show.${name}`)));
  put(main,
    h('h1.unseen', t('view.search')),
    unfinishedOrders(signal),
    h('section.card', { role: 'search' },
      form('.query', () => submit(),
        from.element,
        h('button.swap', { id: 'swap', type: 'button', 'aria-label': t('search.swap'), onclick: swap }, icon('M4 8h15l-4-4M20 16H5l4 4')),
        to.element, field(t('search.class'), classes), h('button.primary', t('search.go'))),
      days.element),
    h('nav.tabs', { 'aria-label': t('show') }, tabs),
    results);

  let current = new AbortController();
  function follow() {
    const query = searchQuery(), journeys = route().show === 'journeys';
    from.follow(query.from);
    to.follow(query.to);
    classes.value = railway.classes.includes(query.class) ? query.class : '';
    days.set(query.date);
    tabs.forEach((tab, i) => { tab.ariaCurrent = journeys === (i === 1) ? 'page' : null; });
    current.abort();
    current = new AbortController();
    if (!query.from || !query.to) return put(results, h('p.card.empty', t('search.prompt')));
    amend({ date: query.date, class: query.class });
    const focused = results.contains(document.activeElement) && document.activeElement.id;
    const panel = journeys ? journeysPanel : trainsPanel;
    put(results, panel(query, AbortSignal.any([signal, current.signal]), problem => refusal(query, problem)));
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
