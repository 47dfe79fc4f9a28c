// The frame of the page, and which view fills it.
import { problemNotice } from './api.js';
import { boardView } from './board.js';
import { closeDialogs, dialogTakesStep } from './dialog.js';
import { h, put, setText } from './dom.js';
import { dayAndClock } from './format.js';
import { gateView } from './gate.js';
import { takeKeysFromLink } from './keys.js';
import { visible } from './live.js';
import { operatorView } from './operator.js';
import { ordersView } from './orders.js';
import { ignoreSecondPresses } from './presses.js';
import { loadRailway, localNow, railway } from './railway.js';
import { link, route } from './route.js';
import { searchView } from './search.js';
import { language, switchLanguage, t } from './words.js';

const railwayEveryMs = 5000, railwayRetryMs = 2000;

// A view fills an element until its signal aborts. It may return a function to follow the route with.
const views = new Map([['search', searchView], ['board', boardView], ['orders', ordersView], ['gate', gateView], ['operator', operatorView]]);
const main = document.getElementById('main'), now = h('time.now');
let shown = null;

function drawHeader(current) {
  const header = document.getElementById('top'), focused = header.contains(document.activeElement) && document.activeElement.id;
  const other = language === 'en' ? { lang: 'zh', name: '中文' } : { lang: 'en', name: 'English' };
  put(header,
    h('a.skip', { href: '#main', onclick: event => { event.preventDefault(); main.focus(); } }, t('skip')),
    h('span.brand', h('img', { src: 'assets/icon.svg', alt: '' }), 'seatgrid'),
    h('nav', { 'aria-label': t('views') }, [...views.keys()].map(name =>
      link({ view: name === 'search' ? '' : name }, { id: `view-${name}`, 'aria-current': name === current && 'page' }, t(`view.${name}`)))),
    now,
    h('button.plain', { id: 'language', lang: other.lang, onclick: () => { switchLanguage(other.lang); draw(); } }, other.name));
  if (focused) document.getElementById(focused).focus();
  drawClock();
}

function drawClock() {
  if (!railway.now) return;
  now.title = t('clock', railway.zone);
  setText(now, dayAndClock(localNow()));
}

function draw() {
  takeKeysFromLink();
  const name = views.has(route().view) ? route().view : 'search';
  // The operator's view is needed most when there is no timetable.
  const ready = Boolean(railway.now) || name === 'operator', key = `${name} ${language} ${ready}`;
  if (shown?.key !== key) {
    shown?.end.abort();
    closeDialogs();
    document.title = `${t(`view.${name}`)} · seatgrid`;
    drawHeader(name);
    const end = new AbortController();
    put(main);
    shown = { key, end, ready, follow: ready ? views.get(name)(main, end.signal) : null };
  }
  shown.follow?.();
}

async function keepRailway() {
  const before = railway.first_day + railway.last_day, problem = await loadRailway().catch(error => error);
  if (!problem && railway.first_day + railway.last_day !== before) draw();
  if (problem && !shown.ready && !main.firstChild) put(main, problemNotice(problem));
  drawClock();
  await visible();
  setTimeout(keepRailway, problem ? railwayRetryMs : railwayEveryMs);
}

addEventListener('route', draw);
addEventListener('popstate', () => { if (!dialogTakesStep()) draw(); });
ignoreSecondPresses();
setInterval(drawClock, 1000);
draw();
keepRailway();
