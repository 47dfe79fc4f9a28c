// Calls to the node that served the page.
import { h, put } from './dom.js';
import { askForKey, storedKey } from './keys.js';
import { known, t } from './words.js';

const patienceMs = 20_000;

/** Problem is a problem document. Status 0 means that the node did not answer. */
export class Problem extends Error {
  constructor({ status = 0, code = 'offline', detail = '', candidates = [] } = {}) {
    super(detail);
    Object.assign(this, { status, code, detail, candidates });
  }

  /** A passing problem may be gone at the next try. */
  get passing() { return this.status === 0 || this.status === 429 || this.status >= 500; }
}

export const asProblem = error => (error instanceof Problem ? error : new Problem());

export function problemNotice(problem, ...more) {
  return h('div.notice.bad', { role: 'alert' },
    h('strong', known('problem', problem.code, t('problem.other'))),
    problem.detail && h('span.detail', { lang: 'en' }, problem.detail), more);
}

export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

let skewMs = 0;

/** nodeNow is the node's wall clock, so that an answer's age does not depend on this device's. */
export const nodeNow = () => Date.now() + skewMs;

/** request is fetch that throws a Problem for a refusal. */
export async function request(path, options) {
  const response = await fetch(path, { cache: 'no-store', ...options });
  // The header drops the fraction of its second, so only a clear difference counts.
  const skew = Date.parse(response.headers.get('Date')) + 500 - Date.now();
  skewMs = Math.abs(skew) > 1500 ? skew : 0;
  if (!response.ok) throw new Problem(await response.json());
  return response;
}

// A write whose outcome is unknown keeps its idempotency key, so pressing again cannot do it twice.
const unsettled = new Map();

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** call returns a reply's JSON. It POSTs if there is a body, and asks for a key if the role has no good one. */
export async function call(path, { role, body } = {}) {
  const text = JSON.stringify(body), write = path + text, headers = {};
  if (body) {
    if (!unsettled.has(write)) unsettled.set(write, randomKey());
    Object.assign(headers, { 'Content-Type': 'application/json', 'Idempotency-Key': unsettled.get(write) });
  }
  for (let refused = false; ; refused = true) {
    if (role) {
      const key = (!refused && storedKey(role)) || await askForKey(role, refused);
      if (!key) throw new Problem({ status: 401, code: 'no_key' });
      headers.Authorization = `Bearer ${key}`;
    }
    try {
      const response = await request(path, { method: body ? 'POST' : 'GET', headers, body: text, signal: AbortSignal.timeout(patienceMs) });
      const reply = await response.json();
      unsettled.delete(write);
      return reply;
    } catch (error) {
      const problem = asProblem(error);
      if (role && (problem.status === 401 || problem.status === 403)) continue;
      if (!problem.passing) unsettled.delete(write);
      throw problem;
    }
  }
}

/** attempt runs one action of a panel at a time, and shows a refusal in `notice`. */
export async function attempt(panel, notice, action) {
  if (panel.ariaBusy) return;
  panel.ariaBusy = 'true';
  put(notice);
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    put(notice, problemNotice(error));
  } finally {
    panel.ariaBusy = null;
  }
}
