// The operator's view of /v1/status.
import { lagChart, lagText } from './chart.js';
import { controlCard } from './control.js';
import { h, meter, put, redrawn, setText } from './dom.js';
import { bytes } from './format.js';
import { Live } from './live.js';
import { known, t } from './words.js';

const everyMs = 1000;

function share(part, whole, text) {
  const bar = meter();
  bar.set(part / whole);
  return h('div.gauge', h('span', text), bar.element);
}

/** A table's columns are {word: cell}. Its frame stays, and with it focus and the scroll position. */
function table(id, columns) {
  const rows = h('tbody'), title = t(`operator.${id}`);
  const element = h('section.card', { id }, h('header', h('h2', title)), h('div.scroll', { tabindex: 0, role: 'group', 'aria-label': title },
    h('table.data', h('thead', h('tr', Object.keys(columns).map(word => h('th', { scope: 'col' }, t(`column.${word}`))))), rows)));
  let shown;
  const set = (items, status) => {
    if (shown === (shown = JSON.stringify(items))) return;
    put(rows, items.map(item => h('tr', Object.values(columns).map(cell => h('td', cell(item, status))))));
  };
  return { element, set };
}

const nodeColumns = {
  node: node => h('code', node.address),
  state: node => h('span.tag', { 'data-status': node.state }, known('node', node.state, node.state)),
  partitions: (node, status) => share(node.partitions, status.partitions, `${node.partitions} / ${status.partitions}`),
  copies: node => node.copies,
  http: node => h('code', node.http || '–'),
};

// A database that does not answer has no epoch, and its other figures are then zeros that mean nothing.
const answers = source => source.epoch > 0 && source.retained_wal_bytes != null;

const sourceColumns = {
  source: s => [`${s.source} · `, h('code', s.database), s.fault && h('p.bad.fault', { lang: 'en' }, s.fault)],
  lag: s => (s.position ? `${lagText(s.lag_seconds)} · ${answers(s) ? bytes(s.lag_bytes) : '–'}` : '–'),
  covered: (s, { partitions }) => {
    const whole = partitions - s.missing_partitions - s.short_partitions;
    return share(whole, partitions, whole === partitions ? `${whole} / ${partitions}` : t('operator.short', s.short_partitions, s.missing_partitions));
  },
  listener: s => h('code', s.leader || '–'),
  epoch: s => (answers(s) ? s.epoch : '–'),
  wal: s => (answers(s) ? bytes(s.retained_wal_bytes) : '–'),
};

const tiles = {
  serving: ({ nodes }) => `${nodes.filter(node => node.state === 'serving').length} / ${nodes.length}`,
  partitions: status => status.partitions,
  worstLag: ({ sources }) => (sources.every(s => s.position) ? lagText(Math.max(...sources.map(s => s.lag_seconds))) : '–'),
  wal: ({ sources }) => (sources.every(answers) ? bytes(sources.reduce((sum, s) => sum + s.retained_wal_bytes, 0)) : '–'),
};

const troubleNotice = ({ severity, what, action }) =>
  h(`li.notice.${severity === 'fault' ? 'bad' : 'warn'}`, { lang: 'en' }, h('strong.detail', what), h('span.detail', action));

export function operatorView(main, signal) {
  const panel = h('div.stack', { id: 'operator' }), chart = lagChart(), nodes = table('nodes', nodeColumns), sources = table('sources', sourceColumns);
  const health = h('strong', { role: 'status' }), detail = h('span', { lang: 'en' }), verdict = h('div', health, detail), figures = h('dl.tiles');
  const troubles = h('ul.stack', { id: 'troubles' }), showTroubles = redrawn(troubles, list => list.map(troubleNotice));
  const content = h('div.stack.counts', { hidden: true }, verdict, troubles, figures,
    h('section.card', h('header', h('h2', t('operator.lag'))), chart.element), nodes.element, sources.element);
  const live = new Live(panel, signal, status => {
    content.hidden = false;
    verdict.className = `verdict ${status.healthy ? 'good' : 'bad'}`;
    setText(health, t(status.healthy ? 'operator.healthy' : 'operator.unhealthy'));
    setText(detail, status.healthy ? status.verdict.replace(/^healthy: /, '') : '');
    showTroubles(status.troubles ?? []);
    put(figures, Object.entries(tiles).map(([word, value]) => h('div.card', h('dt', t(`column.${word}`)), h('dd', value(status)))));
    chart.add(status.sources);
    nodes.set(status.nodes, status);
    sources.set(status.sources, status);
  }, { technical: true });
  put(main, put(panel, h('div.spread', h('h1', t('view.operator')), live.badge), controlCard(), live.notice, content));
  live.poll('v1/status', everyMs, 'ops');
}
