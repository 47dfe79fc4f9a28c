// Calls to the node that served the page.
import { h } from './dom.js';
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

/** problemNotice says what went wrong in the page's own words. */
export const problemNotice = (problem, ...more) =>
  h('div.notice.bad', { role: 'alert' }, h('strong', known('problem', problem.code, t('problem.other'))), more);

/** problemDetail is the node's account of a problem. It names fields and partitions, so only operators see it. */
export const problemDetail = problem => problem?.detail && h('span.detail', { lang: 'en' }, problem.detail);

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

// A write whose outcome is unknown keeps its body and idempotency key, so pressing again cannot do it twice.
const unsettled = new Map();

export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** writesEnded counts the writes that have ended. A read during which it rose may be out of date. */
export let writesEnded = 0;

/**
 * call returns a reply's JSON. It POSTs if there is a body, and asks for a key if the role has no good one.
 * `intent` is the part of the body that makes two writes the same. `key` replaces a new idempotency key.
 */
export async function call(path, { role, body, intent = body, key = randomKey(), method = body ? 'POST' : 'GET' } = {}) {
  if (!body) return send(path, role, { method, headers: {} });
  const write = path + JSON.stringify(intent);
  if (!unsettled.has(write)) {
    unsettled.set(write, { method, body: JSON.stringify(body), headers: { 'Content-Type': 'application/json', 'Idempotency-Key': key } });
  }
  try {
    const reply = await send(path, role, unsettled.get(write));
    unsettled.delete(write);
    return reply;
  } catch (problem) {
    if (!problem.passing && problem.code !== 'no_key') unsettled.delete(write);
    throw problem;
  } finally {
    writesEnded++;
  }
}

async function send(path, role, options) {
  for (let refused = false; ; refused = true) {
    if (role) {
      const key = (!refused && storedKey(role)) || await askForKey(role, refused);
      if (!key) throw new Problem({ status: 401, code: 'no_key' });
      options.headers.Authorization = `Bearer ${key}`;
    }
    try {
      return await (await request(path, { ...options, signal: AbortSignal.timeout(patienceMs) })).json();
    } catch (error) {
      const problem = asProblem(error);
      if (!role || (problem.status !== 401 && problem.status !== 403)) throw problem;
    }
  }
}
