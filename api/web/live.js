// Keeping an answer current, by a stream or by asking again, and saying how current it is.
import { Problem, asProblem, call, nodeNow, problemDetail, problemNotice, request, writesEnded } from './api.js';
import { button, everySecond, h, put, setText } from './dom.js';
import { t } from './words.js';

// A quiet stream speaks every 10 s, and a node stops answering at 15 s of lag.
const staleAfterMs = 15_000, silentAfterMs = 25_000, longestRetryMs = 8000;

const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

export async function visible() {
  while (document.hidden) await new Promise(resolve => document.addEventListener('visibilitychange', resolve, { once: true }));
}

/** readAfterWrites asks again if a write of this page overtook the reply, which could undo it on the screen. */
async function readAfterWrites(path, role) {
  for (;;) {
    const before = writesEnded, reply = await call(path, { role });
    if (before === writesEnded) return reply;
  }
}

/**
 * Live feeds `show` until the signal aborts. It keeps `data-state` on the panel, a badge and a notice
 * up to date: connecting, live, stale, offline or refused. `explain` may word a refusal, and
 * `technical` adds the node's own account of a failure.
 */
export class Live {
  #label = h('span', { role: 'status' });
  #age = h('span.age');
  #asOf = 0;
  #problem = null;
  badge = h('span.freshness', this.#label, this.#age);
  notice = h('div.alarm');

  constructor(panel, signal, show, { explain = problemNotice, technical = false } = {}) {
    Object.assign(this, { panel, signal, show, explain, technical });
    everySecond(signal, () => this.#draw());
    this.#draw();
  }

  /** poll asks for a path again and again. */
  async poll(path, everyMs, role) {
    for (; !this.signal.aborted; await sleep(everyMs).then(visible)) {
      const reply = await readAfterWrites(path, role).catch(asProblem);
      if (this.signal.aborted) return;
      if (reply instanceof Problem) {
        this.#failed(reply, () => this.poll(path, everyMs, role));
        if (!reply.passing) return;
      } else {
        this.show(reply);
        this.#heard(reply);
      }
    }
  }

  /** watch follows server-sent events. EventSource would hide the comments, which carry `as_of`. */
  async watch(path) {
    const resume = {};
    let retryMs = 500, newest, frame;
    const handle = ({ event, id, data, comment }) => {
      const value = JSON.parse(data ?? comment);
      if (event === 'problem') return this.#failed(new Problem(value));
      if (id) resume['Last-Event-ID'] = id;
      if (data) newest = value;
      retryMs = 500;
      this.#heard(value);
      // However fast answers come, only the newest is drawn.
      if (data) frame ??= requestAnimationFrame(() => { frame = null; if (!this.signal.aborted) this.show(newest); });
    };
    while (!this.signal.aborted) {
      await visible();
      const ended = await readEvents(path, resume, this.signal, handle).catch(asProblem);
      if (this.signal.aborted || this.#problem?.passing === false) return;
      if (document.hidden) continue;
      this.#failed(ended ?? new Problem());
      if (!this.#problem.passing) return;
      await sleep(retryMs * (0.5 + Math.random()));
      retryMs = Math.min(2 * retryMs, longestRetryMs);
    }
  }

  #heard(reply) {
    this.#asOf = reply.as_of ? Date.parse(reply.as_of) : nodeNow();
    this.#problem = null;
    this.#draw();
  }

  #failed(problem, retry) {
    this.#problem = problem;
    if (!problem.passing) {
      put(this.notice, problem.code === 'no_key' ? problemNotice(problem, button('', retry, t('key.enter'))) : this.explain(problem));
    }
    this.#draw();
  }

  #draw() {
    const problem = this.#problem, ageMs = Math.max(nodeNow() - this.#asOf, 0);
    let state = ageMs > staleAfterMs ? 'stale' : 'live';
    if (problem) state = !problem.passing ? 'refused' : problem.status ? 'stale' : 'offline';
    else if (!this.#asOf) state = 'connecting';
    setText(this.#age, this.#asOf ? t('live.age', Math.floor(ageMs / 1000)) : '');
    if (this.panel.dataset.state === state) return;
    this.panel.dataset.state = state;
    setText(this.#label, t(`live.${state}`));
    if (state === 'refused') return;
    put(this.notice, (state === 'stale' || state === 'offline') &&
      h('p.notice.warn', h('strong', t(`live.${state}.why`)), this.technical && problemDetail(problem)));
  }
}

/**
 * readEvents reads one stream until it ends or falls silent. A hidden tab lets go of its stream,
 * because a browser has only six connections to a host.
 */
async function readEvents(path, headers, outer, handle) {
  const own = new AbortController(), stop = () => own.abort(), signal = AbortSignal.any([outer, own.signal]);
  document.addEventListener('visibilitychange', stop, { signal });
  addEventListener('offline', stop, { signal });
  let silence = setTimeout(stop, silentAfterMs), pending = '';
  try {
    const reader = (await request(path, { headers, signal })).body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk; !(chunk = await reader.read()).done;) {
      clearTimeout(silence);
      silence = setTimeout(stop, silentAfterMs);
      const events = (pending + chunk.value).split('\n\n');
      pending = events.pop();
      for (const event of events) handle(Object.fromEntries(event.split('\n').map(parseLine)));
    }
  } finally {
    clearTimeout(silence);
    stop();
  }
}

function parseLine(line) {
  const colon = line.indexOf(':');
  return [line.slice(0, colon) || 'comment', line.slice(colon + 2)];
}
