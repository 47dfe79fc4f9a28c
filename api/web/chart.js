// Each source's lag over the last minutes, as this tab has seen it.
import { h, put, svg } from './dom.js';
import { t } from './words.js';

const shortestMs = 30_000, longestMs = 300_000, gapMs = 5000, width = 1000, height = 100, colours = 4;

// The samples outlive the view, so that looking elsewhere only leaves a gap in the line.
let samples = [];

export const lagText = seconds => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${Number(seconds.toFixed(1))} s`);

/** ceiling rounds up to 1, 2 or 5 times a power of ten. */
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * [1, 2, 5, 10].find(step => step * power >= n);
}

export function lagChart() {
  const element = h('figure.chart');
  const add = sources => {
    const now = Date.now();
    // A source with no position has no copy, and so no lag to speak of.
    samples = [...samples.filter(sample => now - sample.at < longestMs), { at: now, lags: sources.map(s => (s.position ? s.lag_seconds : null)) }];
    const peak = Math.max(...samples.flatMap(sample => sample.lags)), top = ceiling(Math.max(peak, 0.1));
    const spanMs = Math.max(Math.ceil((now - samples[0].at) / shortestMs), 1) * shortestMs;
    const line = i => samples.map(({ at, lags }, n) => {
      if (lags[i] == null) return '';
      const joined = samples[n - 1]?.lags[i] != null && at - samples[n - 1].at < gapMs;
      return `${joined ? 'L' : 'M'}${width * (1 - (now - at) / spanMs)} ${height * (1 - lags[i] / top)}h0`;
    }).join('');
    put(element,
      h('div.y', { 'aria-hidden': 'true' }, [top, top / 2, 0].map(seconds => h('span', lagText(seconds)))),
      svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': t('operator.peak', lagText(peak)) },
        svg('path', { class: 'rules', d: [0, height / 2, height].map(y => `M0 ${y}H${width}`).join('') }),
        sources.map((_, i) => svg('path', { class: `line series-${i % colours}`, d: line(i) }))),
      h('figcaption', h('span', t('live.age', spanMs / 1000)),
        h('span.actions', sources.map((s, i) => h(`span.legend.series-${i % colours}`, t('operator.source', s.source)))), h('span', t('operator.now'))));
  };
  return { element, add };
}
