// Changing one run: find it, fill in the change, see who is affected, and make it.
import { call, problemDetail, problemNotice, withQuery } from './api.js';
import { controlFields } from './controlfields.js';
import { openDialog } from './dialog.js';
import { drafted, field, form, h, put, setText } from './dom.js';
import { day } from './format.js';
import { storedKey } from './keys.js';
import { attempt } from './presses.js';
import { loadRailway, localNow, railway } from './railway.js';
import { runPath } from './ride.js';
import { known, locale, t } from './words.js';

const ticketLists = ['affected', 'reseated', 'displaced', 'released', 'without_seat'];

const explain = problem => problemNotice(problem, problemDetail(problem));

/** findRun takes a trip's id or, with an ops key, a train's number. */
async function findRun(train, date) {
  try {
    return await call(runPath({ trip_id: train, service_date: date }));
  } catch (problem) {
    if (problem.passing || !storedKey('ops')) throw problem;
    return call(runPath(await call(withQuery('v1/inspect', { train, date }), { role: 'ops' })));
  }
}

/** readRun returns a run as it is now, with what operators have said of it. */
async function readRun({ trip_id, service_date }) {
  const log = await call(withQuery('v1/run-log', { trip_id, service_date }), { role: 'control' });
  return { run: await call(`${runPath({ trip_id, service_date })}?consistent=true`), log };
}

function outcome(result) {
  const lists = ticketLists.map(name => [name, result[`${name}_text`] ?? []]).filter(([name, ids]) => name === 'affected' || ids.length > 0);
  return h(`div.verdict.${result.dry_run ? 'warn' : 'good'}`,
    h('strong', t(result.dry_run ? 'control.dryRun' : 'control.done')),
    lists.map(([name, ids]) => (ids.length
      ? h('details', h('summary', t(`control.${name}`, ids.length)), h('code', { tabindex: 0 }, ids.join(' ')))
      : h('span', t(`control.${name}`, 0)))));
}

function logLine({ at, by, reason, change, override }) {
  const when = new Date(at).toLocaleString(locale(), { dateStyle: 'medium', timeStyle: 'short', timeZone: railway.zone });
  const what = override ? t('gate.override') : Object.keys(change ?? {}).map(name => known('control.changed', name, name)).join(', ');
  return h('li', h('span', reason), h('small', `${when} · ${by} · ${what}`));
}

function openControl(first) {
  const { body } = openDialog('.drawer', `${first.run.train} · ${day(first.run.service_date)}`);
  const said = h('div.stack'), log = h('div'), result = h('div', { id: 'outcome', role: 'status' }), notice = h('div');
  const reason = h('input', { id: 'reason', required: true, pattern: '.*\\S.*', maxlength: 200, autocomplete: 'off' });
  const preview = h('button', { id: 'preview' }, t('control.preview'));
  const apply = h('button.primary', { id: 'apply', type: 'button', disabled: true, onclick: () => editor.reportValidity() && send(false) }, t('control.apply'));
  let fields;

  function show(current) {
    fields = controlFields(current.run, current.log);
    put(said, fields.element);
    put(log, current.log.entries.length > 0 && [h('h3', t('control.log')), h('ul.log', current.log.entries.map(logLine))]);
  }

  const send = dryRun => attempt(editor, notice, async () => {
    const changes = fields.changes(), edition = JSON.stringify(changes);
    put(result);
    if (edition === '{}') return setText(result, t('control.same'));
    const reply = await call(withQuery(runPath(first.run), { dry_run: dryRun }), { role: 'control', method: 'PATCH', body: { ...changes, reason: reason.value.trim() } });
    if (dryRun && edition !== JSON.stringify(fields.changes())) return; // the form was edited meanwhile
    put(result, outcome(reply));
    apply.disabled = !dryRun;
    if (dryRun) return;
    reason.value = '';
    preview.focus();
    show(await readRun(first.run));
  }, explain);

  // Only a change whose effect has been shown can be made.
  said.addEventListener('input', () => {
    apply.disabled = true;
    put(result);
  });
  const editor = form('.stack.purchase', () => send(true), said, field(t('control.reason'), reason), log,
    h('div.stack.checkout', result, notice, h('div.halves', preview, apply)));
  show(first);
  put(body, editor);
}

export function controlCard() {
  const train = drafted('control train', h('input', { id: 'control-train', required: true, autocomplete: 'off', spellcheck: 'false' }));
  const date = drafted('control date', h('input', { id: 'control-date', type: 'date', required: true })), notice = h('div');
  const open = () => attempt(card, notice, async () => openControl(await readRun(await findRun(train.value.trim(), date.value))), explain);
  const card = h('section.card.padded.stack', { id: 'control' }, h('h2', t('control.title')),
    form('.finder', open, field(t('control.train'), train), field(t('control.date'), date), h('button.primary', t('control.open'))), notice);
  // This view is drawn before there is a timetable, and even if there is none.
  loadRailway().then(() => { date.value ||= localNow().slice(0, 10); }, () => {});
  return card;
}
